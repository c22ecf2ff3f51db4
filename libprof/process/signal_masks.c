#include "libprof/process/signal_masks.h"

#include "libprof/process/lifecycle.h"
#include "libprof/process/signals.h"
#include "libprof/process/thread.h"
#include "libprof/process/workspace.h"

/*
 * The sample signal's bit, if the program has blocked it. A mask that has lost other bits since
 * was replaced behind our back, as by siglongjmp() or a raw system call.
 */
static uint64_t get_emulated_mask(const struct thread_signals *signals, uint64_t kernel_mask)
{
	return signals->blocks_sample_signal && !(signals->kernel_mask & ~kernel_mask)
		       ? get_signal_bit(signals->sample_signal)
		       : 0;
}

/* Records that the program's mask is `mask`, and returns the kernel's. */
static uint64_t emulate_mask(struct thread_signals *signals, uint64_t mask)
{
	uint64_t sample_bit = get_signal_bit(signals->sample_signal);

	signals->blocks_sample_signal = mask & sample_bit;
	signals->kernel_mask = mask & ~(sample_bit | SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP));
	return signals->kernel_mask;
}

/* Returns the kernel's new mask. */
static uint64_t adopt_sample_signal(struct thread_signals *signals, uint64_t kernel_mask)
{
	uint64_t mask = kernel_mask | get_emulated_mask(signals, kernel_mask);

	signals->sample_signal = sample_signal;
	return emulate_mask(signals, mask);
}

void signal_masks_start_thread(struct thread *thread)
{
	uint64_t mask = sys_signal_mask(SIG_BLOCK, 0);
	uint64_t new_mask = adopt_sample_signal(&thread->signals, mask);

	thread->signals.hidden_mask = 0;
	if (new_mask != mask)
		sys_signal_mask(SIG_SETMASK, new_mask);
}

/* One of ours that stayed pending could reach sigwait(), or merge with one of the program's. */
static void discard_pending_sample(int number)
{
	const uint64_t set = SIGNAL_BIT(number);
	siginfo_t info = {};

	if (sys(rt_sigtimedwait, &set, &info, &(struct timespec){}, sizeof(set)) == number &&
	    !clock_sent(&info, true))
		signals_resend(&info, info.si_code == SI_TKILL);
}

struct migration {
	struct thread *thread;
	uint64_t kernel_mask;
};

static void migrate(void *argument)
{
	struct migration *migration = argument;
	struct thread *thread = migration->thread;
	int old_signal = thread->signals.sample_signal;

	clock_stop(thread);
	hardware_close(&thread->hardware);
	faults_silence(thread);
	discard_pending_sample(old_signal);
	migration->kernel_mask = adopt_sample_signal(&thread->signals, migration->kernel_mask);
	if (!thread->signals.sample_signal)
		return;
	clock_restart(thread);
	hardware_allow_reopening(&thread->hardware);
	faults_restore_signal(thread);
}

static bool needs_migration(const struct thread *thread)
{
	return thread && UNLIKELY(thread->signals.sample_signal != sample_signal) &&
	       thread->signals.sample_signal;
}

void signal_masks_migrate(void)
{
	struct thread *thread = this_thread;

	if (!needs_migration(thread))
		return;

	struct migration migration = {thread, sys_signal_mask(SIG_BLOCK, ~FAULT_SIGNALS)};
	/* Once the runtime has stopped, there are no timers to move. */
	if (!sample_signal)
		migration.kernel_mask =
			adopt_sample_signal(&thread->signals, migration.kernel_mask);
	else if (needs_migration(thread) && lifecycle_owns_process())
		workspace_call(thread, migrate, &migration);
	sys_signal_mask(SIG_SETMASK, migration.kernel_mask);
}

void signal_masks_migrate_context(struct thread *thread, ucontext_t *context)
{
	if (!needs_migration(thread) || !lifecycle_owns_process())
		return;

	struct migration migration = {thread, sigset_get_bits(&context->uc_sigmask)};
	workspace_call(thread, migrate, &migration);
	sigset_set_bits(&context->uc_sigmask, migration.kernel_mask);
}

bool signal_masks_is_blocked(const struct thread *thread, int number, const ucontext_t *context)
{
	uint64_t mask = sigset_get_bits(&context->uc_sigmask);

	/* With the bit in `mask`, sigsuspend() or its kin has let the signal in. */
	return get_emulated_mask(&thread->signals, mask) & SIGNAL_BIT(number) & ~mask;
}

void signal_masks_defer(struct thread *thread, siginfo_t *info, ucontext_t *context)
{
	signal_masks_migrate_context(thread, context);
	/* The program may wait for it, and must then get none of ours. */
	if (info->si_signo == thread->signals.sample_signal) {
		clock_pause(thread);
		hardware_close(&thread->hardware);
	}
	sigaddset(&context->uc_sigmask, info->si_signo);
	signals_resend(info, info->si_code == SI_TKILL);
}

void signal_masks_leave_handler(struct thread *thread, const struct thread_signals *saved,
				ucontext_t *context)
{
	struct thread_signals restored = *saved;

	if (saved->sample_signal != thread->signals.sample_signal) {
		uint64_t mask =
			adopt_sample_signal(&restored, sigset_get_bits(&context->uc_sigmask));

		sigset_set_bits(&context->uc_sigmask, mask);
	}
	thread->signals = restored;
}

void signal_masks_change(struct thread *thread, int how, const uint64_t *set, uint64_t *old)
{
	signal_masks_migrate();

	struct thread_signals *signals = &thread->signals, previous = *signals;
	uint64_t sample_bit = get_signal_bit(signals->sample_signal), requested = set ? *set : 0;
	uint64_t passed = how == SIG_UNBLOCK ? requested : requested & ~sample_bit, kernel_mask = 0;

	/* First, since a pending signal arrives as soon as the kernel's mask changes. */
	if (set && (how == SIG_SETMASK || requested & sample_bit)) {
		signals->blocks_sample_signal = requested & sample_bit && how != SIG_UNBLOCK;
		signals->kernel_mask = 0;
	}
	cpu_syscall(SYS_rt_sigprocmask, how, set ? (long)&passed : 0, (long)&kernel_mask,
		    sizeof(passed), 0, 0);

	uint64_t mask =
		(kernel_mask & ~previous.hidden_mask) | get_emulated_mask(&previous, kernel_mask);
	if (old)
		*old = mask;
	if (!set)
		return;
	/* The bit that the kernel sets for a running handler is not ours to emulate. */
	mask = (kernel_mask & ~sample_bit) | get_emulated_mask(&previous, kernel_mask);
	if (how == SIG_SETMASK)
		mask = requested;
	else
		mask = how == SIG_BLOCK ? mask | requested : mask & ~requested;
	emulate_mask(signals, mask);
	if (!signals->blocks_sample_signal)
		clock_resume(thread);
}

void signal_masks_around_exec(bool is_before)
{
	const struct thread *thread = this_thread;

	if (thread && thread->signals.blocks_sample_signal)
		sys_signal_mask(is_before ? SIG_BLOCK : SIG_UNBLOCK,
				get_emulated_mask(&thread->signals, sys_signal_mask(SIG_BLOCK, 0)));
}

void signal_masks_restore_by_jump(struct thread *thread)
{
	/* With other signals blocked too, get_emulated_mask() notices the change by itself. */
	if (!thread->signals.kernel_mask && thread->signals.blocks_sample_signal)
		thread->signals.blocks_sample_signal = false;
}
