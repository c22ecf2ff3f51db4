#include "common/proc_files.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* As numbered in proc_pid_stat(5). */
enum stat_field {
	FIELD_NAME = 2,
	FIELD_PARENT = 4,
	FIELD_PROCESS_GROUP = 5,
	FIELD_SESSION = 6,
	FIELD_TERMINAL = 7,
	FIELD_IGNORED_SIGNALS = 33,
};

static int open_file(pid_t pid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

static size_t read_file_start(pid_t pid, const char *name, char *text, size_t size)
{
	int fd = open_file(pid, name);
	ssize_t length = 0;

	if (fd >= 0) {
		length = read(fd, text, size - 1);
		length = MAX(length, 0);
		close(fd);
	}
	text[length] = '\0';
	return (size_t)length;
}

/* `name_end` is the closing parenthesis of the name, which may itself contain spaces. */
static uint64_t parse_field(const char *name_end, enum stat_field field)
{
	const char *separator = name_end;

	for (int index = FIELD_NAME; separator && index < (int)field; index++)
		separator = strchr(separator + 1, ' ');
	return separator ? strtoull(separator, nullptr, 10) : 0;
}

bool proc_read_stat(pid_t pid, struct proc_stat *stat)
{
	char text[768];

	read_file_start(pid, "stat", text, sizeof(text));

	const char *name_start = strchr(text, '('), *name_end = strrchr(text, ')');
	if (!name_start || !name_end)
		return false;
	*stat = (struct proc_stat){
		.parent = (pid_t)parse_field(name_end, FIELD_PARENT),
		.process_group = (pid_t)parse_field(name_end, FIELD_PROCESS_GROUP),
		.session = (pid_t)parse_field(name_end, FIELD_SESSION),
		.has_terminal = parse_field(name_end, FIELD_TERMINAL) != 0,
		.ignored_signals = parse_field(name_end, FIELD_IGNORED_SIGNALS),
	};
	memcpy(stat->name, name_start + 1,
	       MIN((size_t)(name_end - name_start - 1), sizeof(stat->name) - 1));
	return true;
}

size_t proc_read_command_line(pid_t pid, char *text, size_t size)
{
	return read_file_start(pid, "cmdline", text, size);
}

bool proc_lacks_variable(pid_t pid, const char *name, const char *value)
{
	char entry[128], buffer[1024];
	size_t entry_size = (size_t)snprintf(entry, sizeof(entry), "%s=%s", name, value) + 1;
	int fd = entry_size <= sizeof(entry) ? open_file(pid, "environ") : -1;
	size_t matched = 0; /* bytes of `entry`; SIZE_MAX after a mismatch, until the next NUL */
	bool has_entries = false;

	if (fd < 0)
		return false;
	for (ssize_t size;
	     matched != entry_size && (size = read(fd, buffer, sizeof(buffer))) > 0;) {
		has_entries = true;
		for (ssize_t i = 0; i < size && matched != entry_size; i++) {
			if (matched != SIZE_MAX && buffer[i] == entry[matched])
				matched++;
			else
				matched = buffer[i] ? SIZE_MAX : 0;
		}
	}
	close(fd);
	return has_entries && matched != entry_size;
}
