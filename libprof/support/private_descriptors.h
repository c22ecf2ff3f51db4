/*
 * While we hold a descriptor, another thread may close it and open its own file on that number,
 * or count on getting that number itself. So in a program with threads, all that opens a file runs
 * on a passing thread with a descriptor table of its own, while the caller waits.
 */
#pragma once

/* Gives the calling thread an empty table for good. Context: async-signal-safe. */
bool descriptors_leave_table(void);

/*
 * Runs `function` in a new task that shares the caller's memory and stack, with the clone() `flags`
 * besides, until it exits or calls exec(). Returns its id, or -1. Context: as below.
 */
int clone_and_suspend(int (*function)(void *), void *argument, int flags);

/* False also after unshare(CLONE_NEWPID): our child would be the new namespace's init process. */
bool can_create_process(void);
/* As clone_and_suspend(), and waits for the end. With no exit signal, wait() does not see it. */
void run_child_process(int (*function)(void *), void *argument, int flags);

/*
 * `function` shares the caller's stack and thread-locals, but not its thread id.
 * Context: async-signal-safe, with all signals blocked but faults.
 */
void with_private_descriptors(void (*function)(void *), void *argument);
