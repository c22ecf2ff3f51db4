#include "libprof/support/proc_maps.h"

#include <string.h>

#include "libprof/support/private_descriptors.h"
#include "libprof/support/sys.h"
#include "libprof/support/text.h"

#define FIELDS_BEFORE_NAME 4

bool proc_maps_take_range(const char **line, uintptr_t *start, uintptr_t *end)
{
	const char *rest = *line;

	*start = text_take_number(&rest, 16);
	if (*rest++ != '-')
		return false;
	*end = text_take_number(&rest, 16);
	*line = rest;
	return true;
}

struct reading {
	const char *path;
	line_taker *take;
	void *context;
	bool is_done;
};

static void read_file(void *argument)
{
	struct reading *reading = argument;
	char text[PATH_MAX + 256];
	int fd = sys_open(reading->path, O_RDONLY);
	size_t used = 0;

	if (fd < 0)
		return;
	for (long got;
	     !reading->is_done && (got = sys(read, fd, text + used, sizeof(text) - used)) > 0;) {
		char *line = text, *end = text + used + got;

		for (char *newline;
		     !reading->is_done && (newline = memchr(line, '\n', (size_t)(end - line)));
		     line = newline + 1) {
			*newline = '\0';
			reading->is_done = reading->take(reading->context, line);
		}
		used = (size_t)(end - line);
		memmove(text, line, used);
	}
	sys(close, fd);
}

bool proc_maps_read(const char *path, line_taker *take, void *context)
{
	struct reading reading = {path, take, context, false};

	with_private_descriptors(read_file, &reading);
	return reading.is_done;
}

struct search {
	uintptr_t address;
	struct kernel_mapping *mapping;
};

static bool take_if_found(void *context, const char *line)
{
	const struct search *search = context;
	struct kernel_mapping *mapping = search->mapping;

	if (!proc_maps_take_range(&line, &mapping->start, &mapping->end) ||
	    search->address < mapping->start || search->address >= mapping->end)
		return false;

	for (int field = 0; field < FIELDS_BEFORE_NAME; field++) {
		line += strspn(line, " ");
		line += strcspn(line, " ");
	}
	mapping->name[0] = '\0';
	text_append(mapping->name, sizeof(mapping->name), line + strspn(line, " "));
	return true;
}

bool proc_maps_find(uintptr_t address, struct kernel_mapping *mapping)
{
	return proc_maps_read("/proc/thread-self/maps", take_if_found,
			      &(struct search){address, mapping});
}
