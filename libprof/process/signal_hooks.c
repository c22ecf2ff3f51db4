/* The C library's functions for signals do not call each other, so each has a wrapper. */
#include "libprof/process/signal_hooks.h"

#include <errno.h>
#include <pthread.h>

#include "libprof/process/signals.h"
#include "libprof/process/thread.h"
#include "libprof/process/workspace.h"
#include "libprof/support/interpose.h"

DEFINE_NEXT(pthread_sigmask);
DEFINE_NEXT(sigaltstack);

void signal_hooks_init(void)
{
	NEXT_RESOLVE(pthread_sigmask);
	NEXT_RESOLVE(sigaltstack);
}

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	return signals_set_action(number, action, old);
}

static sighandler_t set_handler(int number, sighandler_t handler, int flags)
{
	struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, old;

	if (handler == SIG_ERR || sigaddset(&action.sa_mask, number) != 0) {
		errno = EINVAL;
		return SIG_ERR;
	}
	if (flags & SA_NODEFER)
		sigemptyset(&action.sa_mask);
	return signals_set_action(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

static _Atomic uint64_t interrupting_signals;

EXPORT sighandler_t signal(int number, sighandler_t handler)
{
	bool interrupts = number > 0 && number < NSIG && interrupting_signals & SIGNAL_BIT(number);

	return set_handler(number, handler, interrupts ? 0 : SA_RESTART);
}

EXPORT typeof(signal) bsd_signal __attribute__((alias("signal"), nothrow, leaf));
EXPORT typeof(signal) ssignal __attribute__((alias("signal")));

EXPORT int siginterrupt(int number, int interrupt)
{
	struct sigaction action;

	if (signals_set_action(number, nullptr, &action) != 0)
		return -1;
	if (interrupt)
		interrupting_signals |= SIGNAL_BIT(number);
	else
		interrupting_signals &= ~SIGNAL_BIT(number);
	action.sa_flags = interrupt ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
	return signals_set_action(number, &action, nullptr);
}

EXPORT sighandler_t sysv_signal(int number, sighandler_t handler)
{
	return set_handler(number, handler, (int)(SA_RESETHAND | SA_NODEFER));
}

/* What signal() means in a program compiled for strict ISO C. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler)
{
	return sysv_signal(number, handler);
}

EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
	/* The C library does not let a program block the two signals that it keeps for itself. */
	const uint64_t reserved = SIGNAL_BIT(__SIGRTMIN) | SIGNAL_BIT(__SIGRTMIN + 1);
	struct thread *thread = this_thread;

	if (!thread || !signal_masks_is_operation(how))
		return NEXT(pthread_sigmask)(how, set, old);

	uint64_t requested = set ? sigset_get_bits(set) & ~reserved : 0, previous;
	signal_masks_change(thread, how, set ? &requested : nullptr, &previous);
	if (old)
		sigset_set_bits(old, previous);
	return 0;
}

EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
	int error = pthread_sigmask(how, set, old);

	if (error)
		errno = error;
	return error ? -1 : 0;
}

static int mask_one(int how, int number, sigset_t *old)
{
	sigset_t set;

	sigemptyset(&set);
	return sigaddset(&set, number) == 0 ? sigprocmask(how, &set, old) : -1;
}

EXPORT int sighold(int number)
{
	return mask_one(SIG_BLOCK, number, nullptr);
}

EXPORT int sigrelse(int number)
{
	return mask_one(SIG_UNBLOCK, number, nullptr);
}

EXPORT int sigignore(int number)
{
	return signals_set_action(number, &(struct sigaction){.sa_handler = SIG_IGN}, nullptr);
}

EXPORT sighandler_t sigset(int number, sighandler_t handler)
{
	struct sigaction action = {.sa_handler = handler}, old;
	bool holds = handler == SIG_HOLD;
	sigset_t mask;

	if (signals_set_action(number, holds ? nullptr : &action, &old) != 0 ||
	    mask_one(holds ? SIG_BLOCK : SIG_UNBLOCK, number, &mask) != 0)
		return SIG_ERR;
	return sigismember(&mask, number) ? SIG_HOLD : old.sa_handler;
}

/* The workspace stands in for "no signal stack". */
EXPORT int sigaltstack(const stack_t *stack, stack_t *old)
{
	struct thread *thread = this_thread;
	size_t size = stack ? stack->ss_size : 0;
	bool disables = stack && stack->ss_flags & SS_DISABLE;
	int result = NEXT(sigaltstack)(stack, old);

	if (result == 0 && stack && !disables)
		signals_note_signal_stack(size);
	if (result != 0 || !thread)
		return result;
	if (old && old->ss_sp == thread->workspace)
		*old = (stack_t){.ss_flags = SS_DISABLE};
	if (disables && sample_signal)
		workspace_install(thread);
	return 0;
}

bool signal_hooks_handle_syscall(long number, long first, long fourth)
{
	bool is_reserved = (int)first == __SIGRTMIN || (int)first == __SIGRTMIN + 1;

	if (!sample_signal || number == SYS_sigaltstack)
		return sample_signal;
	/* Libraries test whether an address is readable by a call with an invalid operation. */
	return fourth == sizeof(uint64_t) && ((number == SYS_rt_sigaction && !is_reserved) ||
					      (number == SYS_rt_sigprocmask && this_thread &&
					       signal_masks_is_operation((int)first)));
}

static int set_kernel_action(int number, const struct kernel_sigaction *action,
			     struct kernel_sigaction *old)
{
	struct sigaction converted = {}, previous;

	if (action) {
		converted.sa_handler = (sighandler_t)action->handler;
		converted.sa_flags = (int)action->flags;
		converted.sa_restorer = (void (*)(void))action->restorer;
		sigset_set_bits(&converted.sa_mask, action->mask);
	}
	if (signals_set_action(number, action ? &converted : nullptr, &previous) != 0)
		return -1;
	if (old)
		*old = (struct kernel_sigaction){
			(void *)previous.sa_handler, (unsigned)previous.sa_flags,
			(void *)previous.sa_restorer, sigset_get_bits(&previous.sa_mask)};
	return 0;
}

long signal_hooks_run_syscall(long number, long a, long b, long c)
{
	if (number == SYS_sigaltstack)
		return sigaltstack((const stack_t *)a, (stack_t *)b);
	if (number == SYS_rt_sigaction)
		return set_kernel_action((int)a, (const void *)b, (void *)c);
	signal_masks_change(this_thread, (int)a, (const uint64_t *)b, (uint64_t *)c);
	return 0;
}
