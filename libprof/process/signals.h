/*
 * Signal actions. The program sees and sets its own; the kernel has the runtime's handler, which
 * takes samples, saves the profile before a fatal signal, and calls each handler of the program
 * with the stack, mask and flags that it asked for.
 *
 * Samples use a signal whose default action is to ignore it, so one that is pending across exec()
 * or a reset of all handlers kills nothing; and unlike a real-time signal, it has no queue to
 * overflow. That is SIGURG until the program sets a handler for it or receives it while it is
 * blocked. The kernel merges pending instances that are directed at one thread, and runtimes such
 * as Go's rely on each of theirs. Samples then move to SIGWINCH, which is sent to processes and so
 * never merges with a sample.
 */
#pragma once

#include <signal.h>
#include <stddef.h>
#include <stdint.h>

#define FIRST_SAMPLE_SIGNAL SIGURG
#define SECOND_SAMPLE_SIGNAL SIGWINCH

/* 0 while the runtime handles no signals. Each thread follows a change; see signal_masks.h. */
extern _Atomic int sample_signal;

/* The argument of the rt_sigaction system call. */
struct kernel_sigaction {
	void *handler;
	unsigned long flags;
	void *restorer;
	uint64_t mask;
};

/* Deliveries to one thread, by which a blocking call tells who has interrupted it. */
struct signal_counts {
	uint32_t to_program; /* calls of the program's handlers */
	uint32_t spurious_interruptions; /* failures with EINTR that only the runtime has caused */
};

extern thread_local volatile struct signal_counts signal_counts;

struct thread;

/* Context: start-up. */
void signals_init(void);

/* Gives the kernel the program's own actions, for good. Context: async-signal-safe. */
void signals_restore_actions(void);

/* False if the program has replaced our fault handlers behind our back. Context: a sample. */
bool signals_guard_faults(void);

/* The program has set a signal stack of `size` bytes, on some thread. */
void signals_note_signal_stack(size_t size);

/* Makes `info` pending again, for the calling thread or else the process. */
void signals_resend(siginfo_t *info, bool to_this_thread);

/* Passes on what arrived for the program while the thread was in the workspace. */
void signals_send_deferred(struct thread *thread);

/* Gives the kernel what the program believes, since a new image inherits it; and takes it back. */
void signals_around_exec(bool is_before);

/* The program's sigaction() and its kin all come here. Returns 0, or -1 with errno set. */
int signals_set_action(int number, const struct sigaction *action, struct sigaction *old);
