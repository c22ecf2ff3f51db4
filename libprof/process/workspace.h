/*
 * A stack of our own, on which the runtime does all that is deep or may fault. The program's
 * stacks may be tiny. In the workspace, all signals but faults are blocked, and guarded reads work.
 *
 * It doubles as the thread's signal stack until the program sets its own.
 */
#pragma once

#include "libprof/support/sys.h"

#define WORKSPACE_SIZE (128 * 1024UL)
#define FAULT_SIGNALS (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS))

struct thread;

/* Context: the owning thread, as it starts and ends. False if the workspace is still in use. */
void workspace_install(struct thread *thread);
bool workspace_uninstall(struct thread *thread);

/*
 * Each returns false, without calling `function`, if the workspace has no room.
 * Context: async-signal-safe, on the owning thread.
 */
bool workspace_call(struct thread *thread, void (*function)(void *), void *argument);
/* For the sample handler, whose mask is right already and whose return restores it all. */
bool workspace_call_in_handler(struct thread *thread, const ucontext_t *context,
			       void (*function)(void *), void *argument);

/* Where there is no workspace or no room in it, on the caller's stack with signals blocked. */
void workspace_call_anyhow(void (*function)(void *), void *argument);

/* After a fault of the runtime's own: gives up the call, so that the program lives. */
[[noreturn]] void workspace_abandon(struct thread *thread);

/* Returns when each other thread has been outside the runtime, or after about a second. */
void workspace_wait_for_other_threads(void);

/* The same for the whole of the sample handler, whose return is a system call too. */
void workspace_wait_for_handlers(void);

/* Refuses every later call, on all threads, and waits for those that are under way. */
void workspace_close(void);
bool workspace_is_closed(void);
