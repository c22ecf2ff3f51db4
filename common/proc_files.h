/* Reads other processes' files in /proc. Nothing here allocates memory. */
#pragma once

#include <sys/types.h>

#include "base/util.h"

struct proc_stat {
	char name[16]; /* as the kernel truncates it */
	pid_t parent, process_group, session;
	bool has_terminal;
	uint64_t ignored_signals; /* bit N - 1 is signal N */
};

/* Returns false if the process does not exist or /proc hides it. */
bool proc_read_stat(pid_t pid, struct proc_stat *stat);

/* Reads the start of the NUL-separated arguments and terminates it. Returns its length. */
size_t proc_read_command_line(pid_t pid, char *text, size_t size);

/* Whether `pid` was started without `name`=`value`. False if its environment is unreadable. */
bool proc_lacks_variable(pid_t pid, const char *name, const char *value);
