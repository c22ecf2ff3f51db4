/* The job's side of the files in common/control.h. Context: the helper thread. */
#pragma once

#include "libprof/control/messages.h"

struct folder {
	int fd;
	struct stat status;
};

/* Makes it if need be. Fails if anyone else could have written there. */
bool folder_open(struct folder *folder, const char *measurement_directory);

void folder_note_node(const struct folder *folder, const struct control_node *node);

/* False if there is no such command yet. A damaged one has no text. */
bool folder_read_command(const struct folder *folder, uint64_t number, struct order *order);

bool folder_awaits_answers(const struct folder *folder, const struct ticket *ticket);

/* False if the sender no longer waits. */
bool folder_append_answers(const struct folder *folder, const struct control_node *node,
			   const struct ticket *ticket, const char *lines, size_t size);
