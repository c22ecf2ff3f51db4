#include "libprof/control/folder.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>

#include "libprof/support/text.h"

#define NAME_SIZE 64

static int open_in(int directory, const char *name, int flags)
{
	return (int)sys(openat, directory, name, flags | O_NOFOLLOW | O_CLOEXEC, 0600);
}

bool folder_open(struct folder *folder, const char *measurement_directory)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/" CONTROL_FOLDER, measurement_directory);
	folder->fd = open_in(AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
	if (folder->fd == -ENOENT) {
		sys(mkdirat, AT_FDCWD, path, 0700);
		folder->fd = open_in(AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
	}
	/* From here on only the descriptor is used, so nobody can swap the folder. */
	return sys(fstat, folder->fd, &folder->status) == 0 &&
	       control_folder_is_private(&folder->status, (uid_t)sys(geteuid));
}

void folder_note_node(const struct folder *folder, const struct control_node *node)
{
	char name[NAME_SIZE];

	snprintf(name, sizeof(name), CONTROL_NODE_PREFIX "%s", node->name);
	sys(close, open_in(folder->fd, name, O_WRONLY | O_CREAT));
}

static int open_command(const struct folder *folder, uint64_t number)
{
	char name[NAME_SIZE] = "";
	/* Opening it makes NFS check whether what it remembers as missing still is. */
	int commands = open_in(folder->fd, CONTROL_COMMANDS, O_RDONLY | O_DIRECTORY);

	if (commands < 0) {
		sys(close, open_in(folder->fd, ".", O_RDONLY | O_DIRECTORY));
		return commands;
	}
	text_append_number(name, sizeof(name), number);

	int fd = open_in(commands, name, O_RDONLY);
	sys(close, commands);
	return fd;
}

bool folder_read_command(const struct folder *folder, uint64_t number, struct order *order)
{
	struct ticket ticket = {.number = number};
	const size_t name_size = sizeof(ticket.reply);
	int fd = open_command(folder, number);

	if (fd < 0)
		return false;

	long size = sys(pread64, fd, ticket.reply, name_size, 0);
	if (size >= 0)
		size = sys(pread64, fd, order->text, sizeof(order->text) - 1, name_size);
	sys(close, fd);
	if (size < 0)
		return false;
	order->text[ticket.reply[name_size - 1] == '\n' ? size : 0] = '\0';
	ticket.reply[name_size - 1] = '\0';
	order->ticket = ticket;
	return true;
}

bool folder_awaits_answers(const struct folder *folder, const struct ticket *ticket)
{
	return sys(faccessat, folder->fd, ticket->reply, F_OK) == 0;
}

bool folder_append_answers(const struct folder *folder, const struct control_node *node,
			   const struct ticket *ticket, const char *lines, size_t size)
{
	int reply = open_in(folder->fd, ticket->reply, O_RDONLY | O_DIRECTORY);

	if (reply < 0)
		return reply != -ENOENT;

	/* Only one node writes here, so appending is safe on NFS. A SIGXFSZ stays blocked. */
	int fd = open_in(reply, node->name, O_WRONLY | O_CREAT | O_APPEND);
	sys(write, fd, lines, size);
	sys(close, fd);
	sys(close, reply);
	return true;
}
