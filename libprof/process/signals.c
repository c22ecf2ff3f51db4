#include "libprof/process/signals.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>

#include "libprof/probes/patching.h"
#include "libprof/probes/roll_call.h"
#include "libprof/process/description.h"
#include "libprof/process/lifecycle.h"
#include "libprof/process/thread.h"
#include "libprof/process/workspace.h"
#include "libprof/sources/sample.h"
#include "libprof/support/interpose.h"

/* Older C libraries do not name it. */
#ifndef AT_MINSIGSTKSZ
#define AT_MINSIGSTKSZ 51
#endif

/* Those whose default action ends the process. */
#define FATAL_SIGNALS                                                                              \
	(~(SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGSTOP) | \
	   SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU) | SIGNAL_BIT(SIGURG) |  \
	   SIGNAL_BIT(SIGWINCH)))
/* What our handler needs above the kernel's frame, before it moves to the workspace. */
#define HANDLER_FRAME_SIZE 2048
#define AMPLE_SIGNAL_STACK_SIZE (24 * 1024UL)

_Atomic int sample_signal;
thread_local volatile struct signal_counts signal_counts;

static struct sigaction program_actions[NSIG];
static atomic_bool is_initialized, has_tiny_signal_stack;

DEFINE_NEXT(sigaction);

static bool is_handler(const struct sigaction *action)
{
	return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* Some threads may still have the first one. */
static bool may_be_sample(int number)
{
	return number == FIRST_SAMPLE_SIGNAL || number == sample_signal;
}

/* Whether the runtime needs the signal, even if the program ignores it. */
static bool is_essential(int number)
{
	return SIGNAL_BIT(number) & FAULT_SIGNALS || may_be_sample(number);
}

static bool needs_our_handler(int number)
{
	const struct sigaction *action = &program_actions[number];

	return is_handler(action) || is_essential(number) ||
	       (action->sa_handler == SIG_DFL && SIGNAL_BIT(number) & FATAL_SIGNALS);
}

static void on_signal(int number, siginfo_t *info, void *context);

static int install_action(int number)
{
	const struct sigaction *program = &program_actions[number];
	struct sigaction ours = {.sa_sigaction = on_signal};
	int stack_flag = has_tiny_signal_stack ? 0 : SA_ONSTACK;
	uint64_t mask = ~FAULT_SIGNALS;

	if (!needs_our_handler(number))
		return next_sigaction(number, program, nullptr);
	if (!is_handler(program)) {
		ours.sa_flags = SA_RESTART | stack_flag;
	} else if (number == sample_signal) {
		ours.sa_flags = (program->sa_flags & (SA_RESTART | SA_ONSTACK)) | stack_flag;
	} else {
		ours.sa_flags = (int)(program->sa_flags & ~SA_RESETHAND) |
				(may_be_sample(number) ? stack_flag : 0);
		/* A small signal stack has no room for a sample's frame above the handler's. */
		mask = sigset_get_bits(&program->sa_mask) |
		       (ours.sa_flags & SA_ONSTACK ? get_signal_bit(sample_signal) : 0);
	}
	ours.sa_flags |= SA_SIGINFO;
	sigset_set_bits(&ours.sa_mask, mask);
	return next_sigaction(number, &ours, nullptr);
}

static bool has_our_handler(int number)
{
	struct kernel_sigaction action = {};

	sys(rt_sigaction, number, 0, &action, sizeof(action.mask));
	return action.handler == (void *)on_signal;
}

/* Also adopts the handlers that the program has set without the C library. */
static void install_all_actions(void)
{
	for (int number = 1; number < NSIG; number++) {
		struct sigaction current;

		if (next_sigaction(number, nullptr, &current) != 0)
			continue;
		/* After start-up, another thread may be setting a handler at this moment. */
		if (current.sa_sigaction != on_signal && (!is_initialized || is_handler(&current)))
			program_actions[number] = current;
		if (needs_our_handler(number))
			install_action(number);
	}
}

/* The program has a use for signal `number`, so samples move off it if they can. */
static void release_to_program(int number)
{
	int expected = FIRST_SAMPLE_SIGNAL;

	if (number == expected && lifecycle_owns_process() &&
	    atomic_compare_exchange_strong(&sample_signal, &expected, SECOND_SAMPLE_SIGNAL))
		install_all_actions();
}

void signals_note_signal_stack(size_t size)
{
	const size_t usual_kernel_frame = 4096;

	if (size < MAX(getauxval(AT_MINSIGSTKSZ), usual_kernel_frame) + HANDLER_FRAME_SIZE &&
	    sample_signal && !atomic_exchange(&has_tiny_signal_stack, true))
		install_all_actions();
}

/* With its original information where the kernel allows that. */
void signals_resend(siginfo_t *info, bool to_this_thread)
{
	long process = sys(getpid), thread = sys(gettid);

	if (to_this_thread)
		sys(rt_tgsigqueueinfo, process, thread, info->si_signo, info);
	else if (sys(rt_sigqueueinfo, process, info->si_signo, info) < 0)
		sys(kill, process, info->si_signo);
}

/* The signal comes again, now with its default action, as soon as the handler returns. */
static void take_default_action(int number, siginfo_t *info)
{
	if (SIGNAL_BIT(number) & FATAL_SIGNALS) {
		description_record_fatal_signal(info);
		lifecycle_save(END_SIGNAL);
		sys(rt_sigaction, number, &(struct kernel_sigaction){}, 0, sizeof(uint64_t));
	}
	sys_signal_mask(SIG_BLOCK, SIGNAL_BIT(number));
	signals_resend(info, true);
}

/* The mask that the kernel would have given to the program's handler of signal `number`. */
static uint64_t compute_handler_mask(int number, const struct sigaction *action,
				     const ucontext_t *context)
{
	return sigset_get_bits(&context->uc_sigmask) | sigset_get_bits(&action->sa_mask) |
	       (action->sa_flags & SA_NODEFER ? 0 : SIGNAL_BIT(number));
}

static void call_program_handler(int number, siginfo_t *info, void *argument)
{
	struct sigaction action = program_actions[number];
	ucontext_t *context = argument;
	struct thread *thread = this_thread;
	struct thread_signals saved = thread ? thread->signals : (struct thread_signals){};
	uint64_t mask = compute_handler_mask(number, &action, context);
	uint64_t added = get_signal_bit(sample_signal) & ~mask;
	uintptr_t room = (uintptr_t)&action - (uintptr_t)context->uc_stack.ss_sp;
	/* A handler with SA_NODEFER may jump out or throw, and never restore the mask. */
	bool keeps_samples_blocked =
		stack_holds(&context->uc_stack, (uintptr_t)&action) &&
		!(action.sa_flags & SA_NODEFER && room >= AMPLE_SIGNAL_STACK_SIZE);

	/* Another thread has just changed the action. */
	if (!is_handler(&action)) {
		signals_resend(info, true);
		return;
	}
	if (action.sa_flags & SA_RESETHAND) {
		program_actions[number].sa_handler = SIG_DFL;
		install_action(number);
	}
	if (number == sample_signal)
		sys_signal_mask(SIG_SETMASK, mask);
	else if (added && !keeps_samples_blocked &&
		 (action.sa_flags & SA_ONSTACK || may_be_sample(number)))
		sys_signal_mask(SIG_UNBLOCK, added);
	if (thread)
		thread->signals.hidden_mask = keeps_samples_blocked ? added : 0;
	signal_counts.to_program++;

	/* The handler may unwind or look at its context, and must not find a probe's stub. */
	uintptr_t pc = context_pc(context), shown = stub_copied_from(pc);
	context_set_pc(context, shown);
	/* The kernel too passes all three arguments to either kind of handler. */
	action.sa_sigaction(number, info, context);
	if (context_pc(context) == shown)
		context_set_pc(context, pc);
	if (thread)
		signal_masks_leave_handler(thread, &saved, context);
	/* abort() goes on to kill the process by a route that we do not see. */
	if (number == SIGABRT)
		lifecycle_save(END_SIGNAL);
	patching_steer(context);
}

/*
 * Go's runtime finds the workspace by a raw system call, takes it for a signal stack, and needs it
 * on its own small stacks. It is known by how it preempts threads.
 */
static bool may_have_adopted_workspace(void)
{
	const struct sigaction *action = &program_actions[SIGURG];

	return is_handler(action) && action->sa_flags & SA_ONSTACK;
}

/* Whether the kernel has moved to a signal stack only for our flag, or onto the workspace. */
static bool needs_interrupted_stack(int number, const ucontext_t *context)
{
	const struct thread *thread = this_thread;
	uintptr_t sp = context_frame_register(context, FRAME_SP);

	if (!stack_holds(&context->uc_stack, (uintptr_t)context) ||
	    stack_holds(&context->uc_stack, sp))
		return false;
	if (!(program_actions[number].sa_flags & SA_ONSTACK))
		return true;
	return thread && context->uc_stack.ss_sp == thread->workspace &&
	       (thread_stack_holds(thread, sp) || !may_have_adopted_workspace());
}

/* Copies the kernel's signal frame, which starts at `frame`, and continues on the copy. */
[[noreturn]] static void call_on_interrupted_stack(int number, siginfo_t *info, ucontext_t *context,
						   char *frame, void *restorer)
{
	const uintptr_t alignment = 64;
	uintptr_t top = (uintptr_t)context->uc_stack.ss_sp + context->uc_stack.ss_size;
	uintptr_t sp = context_frame_register(context, FRAME_SP);
	intptr_t offset = (intptr_t)((sp - STACK_RED_ZONE - top) & -alignment);
	ucontext_t *copy = (void *)((char *)context + offset);

	memcpy(frame + offset, frame, top - (uintptr_t)frame);
	context_relocate(copy, offset);
	cpu_enter_signal_handler(number, (void *)((char *)info + offset), copy,
				 call_program_handler, restorer,
				 context_frame_register(context, FRAME_POINTER));
}

/* A call that another pending signal would have interrupted too fails for the program's sake. */
static void count_interruption(int number, const ucontext_t *context)
{
	uint64_t pending = 0;

	if (context_get_syscall_result(context) != -EINTR)
		return;
	sys(rt_sigpending, &pending, sizeof(pending));
	if (!(pending & ~sigset_get_bits(&context->uc_sigmask) & ~SIGNAL_BIT(number)))
		signal_counts.spurious_interruptions++;
}

/* Returns false if the signal is for the program's handler. */
static bool consume_signal(int number, siginfo_t *info, ucontext_t *context)
{
	const struct sigaction *program = &program_actions[number];
	bool is_fault = SIGNAL_BIT(number) & FAULT_SIGNALS && info->si_code > 0;
	struct thread *thread = this_thread;
	bool is_blocked = thread && signal_masks_is_blocked(thread, number, context);

	if (thread && may_be_sample(number))
		signal_masks_migrate_context(thread, context);
	if (may_be_sample(number) && roll_call_answer(info))
		return true;
	if (may_be_sample(number) && clock_sent(info, is_handler(program))) {
		if (thread)
			sample_take(thread, info, context);
	} else if (is_fault && guarded_read_recover(context)) {
		return true;
	} else if (is_fault && thread && thread->in_workspace) {
		workspace_abandon(thread);
	} else if (SIGNAL_BIT(number) & FAULT_SIGNALS && thread && thread->in_workspace) {
		/* Sent by a process, and let in only for the sake of our own faults. */
		thread->deferred_signals[number == SIGBUS] = *info;
	} else if (is_blocked) {
		release_to_program(number);
		signal_masks_defer(thread, info, context);
	} else if (is_handler(program)) {
		return false;
	} else if (!may_be_sample(number) && (program->sa_handler == SIG_DFL || is_fault)) {
		take_default_action(number, info);
	}
	return true;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	char *frame = CALLER_SP;

	if (consume_signal(number, info, context)) {
		count_interruption(number, context);
		patching_steer(context);
	} else if ((frame == context || frame == (void *)info) &&
		   needs_interrupted_stack(number, context)) {
		/* Only if the kernel has called us, and no other handler that passes signals on. */
		call_on_interrupted_stack(number, info, context, frame,
					  __builtin_return_address(0));
	} else {
		call_program_handler(number, info, context);
	}
}

void signals_init(void)
{
	struct sigaction action = {};

	NEXT(sigaction)(FIRST_SAMPLE_SIGNAL, nullptr, &action);
	sample_signal = is_handler(&action) ? SECOND_SAMPLE_SIGNAL : FIRST_SAMPLE_SIGNAL;
	install_all_actions();
	is_initialized = true;
}

void signals_restore_actions(void)
{
	sample_signal = 0;
	signal_masks_migrate();
	for (int number = 1; number < NSIG; number++) {
		if (has_our_handler(number))
			next_sigaction(number, &program_actions[number], nullptr);
	}
}

void signals_send_deferred(struct thread *thread)
{
	for (size_t i = 0; i < ARRAY_SIZE(thread->deferred_signals); i++) {
		siginfo_t *info = &thread->deferred_signals[i];

		if (!info->si_signo)
			continue;
		sys_signal_mask(SIG_BLOCK, FAULT_SIGNALS);
		signals_resend(info, info->si_code == SI_TKILL);
		info->si_signo = 0;
	}
}

void signals_around_exec(bool is_before)
{
	const struct kernel_sigaction ignore = {.handler = (void *)SIG_IGN};

	for (int number = 1; sample_signal && number < NSIG; number++) {
		if (!is_essential(number) || program_actions[number].sa_handler != SIG_IGN)
			continue;
		if (is_before)
			sys(rt_sigaction, number, &ignore, 0, sizeof(uint64_t));
		else
			install_action(number);
	}
	signal_masks_around_exec(is_before);
}

bool signals_guard_faults(void)
{
	return has_our_handler(SIGSEGV) && has_our_handler(SIGBUS);
}

static int replace_action(int number, const struct sigaction *action)
{
	/* A child of vfork() has handlers of its own, but its parent's memory. */
	if (!lifecycle_owns_process() || number == SIGKILL || number == SIGSTOP)
		return next_sigaction(number, action, nullptr);
	if (action->sa_sigaction != on_signal) {
		program_actions[number] = *action;
		program_actions[number].sa_flags |= C_LIBRARY_SIGNAL_FLAGS;
	}

	int result = install_action(number);
	if (is_handler(action))
		release_to_program(number);
	return result;
}

int signals_set_action(int number, const struct sigaction *action, struct sigaction *old)
{
	if (!sample_signal || number < 1 || number >= NSIG)
		return NEXT(sigaction)(number, action, old);

	struct sigaction previous;
	uint64_t mask = sys_signal_mask(SIG_BLOCK, ~0ULL);
	int result = next_sigaction(number, nullptr, &previous);

	if (result == 0 && previous.sa_sigaction == on_signal)
		previous = program_actions[number];
	if (result == 0 && action)
		result = replace_action(number, action);
	sys_signal_mask(SIG_SETMASK, mask);
	signal_masks_migrate();
	if (result == 0 && old)
		*old = previous;
	return result;
}
