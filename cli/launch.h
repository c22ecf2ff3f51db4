/* Starting a program with the runtime preloaded. */
#pragma once

#include "base/error.h"
#include "common/settings.h"

/* The program's file, as a shell would find it; or nullptr. */
char *launch_find_program(const char *name, GError **error);

/* nullptr, or why the loader will ignore the runtime in this program. */
const char *launch_why_unprofiled(const char *path);

/* Adds the runtime to this process's LD_PRELOAD. */
bool launch_preload_runtime(const char *program, const struct settings *settings, GError **error);

/*
 * Ignores SIGXFSZ and SIGPIPE, so that a failed write cannot kill this process. launch_exec()
 * gives the program the original dispositions.
 */
void launch_ignore_write_signals(void);

/* Returns only if the program cannot be started, with errno set. */
void launch_exec(const char *path, char **arguments);

/*
 * Calls `start` in a child, which gets this process's signals and dies with it. Returns the
 * child's wait status, or -1 with errno set. Signals stay blocked, so that a late one cannot
 * replace the child's status.
 */
int launch_and_wait(int (*start)(void *), void *argument);
/* The same, but leaves the signals as they were, for this process and its next child. */
int launch_and_go_on(int (*start)(void *), void *argument);

/* Of a wait status, to follow the program's name. */
const char *launch_describe_end(int status);

/* Ends this process as the wait status says that the child did. */
[[noreturn]] void launch_exit_like(int status);
