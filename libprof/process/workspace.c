#include "libprof/process/workspace.h"

#include <errno.h>
#include <string.h>

#include "libprof/process/signals.h"
#include "libprof/process/thread.h"
#include "libprof/sources/sample.h"
#include "libprof/support/proc_maps.h"
#include "libprof/support/text.h"

/* What a sample needs, with a fault's signal frame on top. */
#define ROOM_NEEDED (56 * 1024UL)

/* About a second. */
#define THREAD_WAIT_TICKS (1ULL << 31)

static const stack_t no_signal_stack = {.ss_flags = SS_DISABLE};
static atomic_bool is_closed;

void workspace_install(struct thread *thread)
{
	stack_t ours = {.ss_sp = thread->workspace, .ss_size = WORKSPACE_SIZE}, old = {};

	if (!is_closed && sys(sigaltstack, &ours, &old) == 0 && !(old.ss_flags & SS_DISABLE)) {
		sys(sigaltstack, &old, 0);
		signals_note_signal_stack(old.ss_size);
	}
}

bool workspace_uninstall(struct thread *thread)
{
	stack_t current = {};

	sys(sigaltstack, 0, &current);
	return current.ss_sp != thread->workspace || sys(sigaltstack, &no_signal_stack, 0) == 0;
}

struct call {
	struct thread *thread;
	void (*function)(void *);
	void *argument;
	bool unblock_faults;
	bool leave_signal_stack;
};

static void run(void *argument)
{
	const struct call *call = argument;
	stack_t programs;

	/* We came from the program's signal stack, so a fault's frame must not start at its top. */
	if (call->leave_signal_stack)
		sys(sigaltstack, &no_signal_stack, &programs);
	if (call->unblock_faults)
		sys_signal_mask(SIG_UNBLOCK, FAULT_SIGNALS);
	if (cpu_mark_escape(call->thread->escape) == 0)
		call->function(call->argument);
	if (call->unblock_faults)
		sys_signal_mask(SIG_BLOCK, FAULT_SIGNALS);
	if (call->leave_signal_stack)
		sys(sigaltstack, &programs, 0);
}

void workspace_abandon(struct thread *thread)
{
	sample_count_loss(LOSS_FAULT);
	cpu_escape(thread->escape);
}

static bool enter(struct thread *thread, const stack_t *signal_stack, struct call *call)
{
	uintptr_t room = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)thread->workspace;
	int saved_errno = errno;

	if (thread->in_workspace || room < ROOM_NEEDED)
		return false;

	call->leave_signal_stack =
		signal_stack->ss_size && signal_stack->ss_sp != thread->workspace;
	thread->in_workspace = true;
	atomic_thread_fence(memory_order_seq_cst);
	if (is_closed) {
		thread->in_workspace = false;
		return false;
	}
	if (room < WORKSPACE_SIZE)
		run(call);
	else
		cpu_call_on_stack(run, call, thread->workspace + WORKSPACE_SIZE);
	thread->in_workspace = false;
	signals_send_deferred(thread);
	errno = saved_errno;
	return true;
}

bool workspace_call(struct thread *thread, void (*function)(void *), void *argument)
{
	uint64_t mask = sys_signal_mask(SIG_BLOCK, ~FAULT_SIGNALS);
	stack_t signal_stack = {};

	sys(sigaltstack, 0, &signal_stack);

	bool called =
		enter(thread, &signal_stack,
		      &(struct call){thread, function, argument, mask & FAULT_SIGNALS, false});
	sys_signal_mask(SIG_SETMASK, mask);
	return called;
}

void workspace_call_anyhow(void (*function)(void *), void *argument)
{
	struct thread *thread = this_thread;

	if (thread && workspace_call(thread, function, argument))
		return;

	uint64_t mask = sys_signal_mask(SIG_BLOCK, ~0ULL);
	function(argument);
	sys_signal_mask(SIG_SETMASK, mask);
}

bool workspace_call_in_handler(struct thread *thread, const ucontext_t *context,
			       void (*function)(void *), void *argument)
{
	bool are_blocked = *(const uint64_t *)&context->uc_sigmask & FAULT_SIGNALS;

	return enter(thread, &context->uc_stack,
		     &(struct call){thread, function, argument, are_blocked, false});
}

void workspace_wait_for_other_threads(void)
{
	uint64_t start = cpu_ticks();

	threads_for_each(thread) {
		while (thread != this_thread &&
		       (__atomic_load_n(&thread->in_workspace, __ATOMIC_SEQ_CST) ||
			__atomic_load_n(&thread->in_hook, __ATOMIC_SEQ_CST)) &&
		       cpu_ticks() - start < THREAD_WAIT_TICKS)
			sys_sleep(1000);
	}
}

static bool parse_handler_mask(void *is_in_handler, const char *line)
{
	const char prefix[] = "SigBlk:\t", *digits = line + strlen(prefix);

	if (strncmp(line, prefix, strlen(prefix)) != 0)
		return false;
	*(bool *)is_in_handler = (text_take_number(&digits, 16) | SIGNAL_BIT(SIGKILL) |
				  SIGNAL_BIT(SIGSTOP)) == ~FAULT_SIGNALS;
	return true;
}

/* From the signal's delivery to its sigreturn, the kernel shows the handler's mask. */
static bool is_in_sample_handler(const struct thread *thread)
{
	char path[64] = "/proc/self/task/";
	bool is_in_handler = false;

	text_append_number(path, sizeof(path), (uint64_t)thread->id);
	text_append(path, sizeof(path), "/status");
	proc_maps_read(path, parse_handler_mask, &is_in_handler);
	return is_in_handler;
}

void workspace_wait_for_handlers(void)
{
	uint64_t start = cpu_ticks(), mask = sys_signal_mask(SIG_BLOCK, ~0ULL);

	threads_for_each(thread) {
		while (thread != this_thread && thread->taken && is_in_sample_handler(thread) &&
		       cpu_ticks() - start < THREAD_WAIT_TICKS)
			sys_sleep(1000);
	}
	sys_signal_mask(SIG_SETMASK, mask);
}

void workspace_close(void)
{
	is_closed = true;
	workspace_wait_for_other_threads();
}

bool workspace_is_closed(void)
{
	return is_closed;
}
