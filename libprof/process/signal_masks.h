/*
 * A thread's signal mask as the program sees it. The kernel's never blocks the sample signal, so
 * that threads which block everything are sampled too. Context: async-signal-safe, on the thread.
 */
#pragma once

#include <signal.h>
#include <stdint.h>

struct thread_signals {
	int sample_signal; /* that this thread's timers and events send; 0 for none */
	bool blocks_sample_signal; /* as far as the program knows */
	uint64_t kernel_mask; /* when blocks_sample_signal was set */
	uint64_t hidden_mask; /* blocked by the runtime while a handler is on a signal stack */
};

struct thread;

/* Unblocks the sample signal. `thread->signals` is a copy of its creator's, or zero. */
void signal_masks_start_thread(struct thread *thread);

static inline bool signal_masks_is_operation(int how)
{
	return how == SIG_BLOCK || how == SIG_UNBLOCK || how == SIG_SETMASK;
}

/* As the rt_sigprocmask system call, for the program. `set` and `old` may be nullptr. */
void signal_masks_change(struct thread *thread, int how, const uint64_t *set, uint64_t *old);

/*
 * If `sample_signal` has changed, moves the calling thread's timers and events to the new signal,
 * and gives the old one back to the program. In a handler, the mask to update is `context`'s.
 */
void signal_masks_migrate(void);
void signal_masks_migrate_context(struct thread *thread, ucontext_t *context);

/* Whether signal `number` has arrived only because the runtime keeps it unblocked. */
bool signal_masks_is_blocked(const struct thread *thread, int number, const ucontext_t *context);
/* Makes such a signal pending, as it would have been. */
void signal_masks_defer(struct thread *thread, siginfo_t *info, ucontext_t *context);

/* A handler returns to `context`. `saved` is `thread->signals` from before it ran. */
void signal_masks_leave_handler(struct thread *thread, const struct thread_signals *saved,
				ucontext_t *context);

/* A new image inherits the kernel's mask, which must then be the program's. */
void signal_masks_around_exec(bool is_before);

/* siglongjmp() is about to restore a saved mask. */
void signal_masks_restore_by_jump(struct thread *thread);
