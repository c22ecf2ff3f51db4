#include "libprof/process/thread.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <threads.h>

#include "libprof/control/helper.h"
#include "libprof/objects/named_ranges.h"
#include "libprof/probes/figures.h"
#include "libprof/process/lifecycle.h"
#include "libprof/process/signals.h"
#include "libprof/process/workspace.h"
#include "libprof/sources/sample.h"
#include "libprof/support/interpose.h"
#include "libprof/support/sys.h"
#include "libprof/timeline/timeline.h"

/* Later threads take over the numbers of ended ones, so that a profile cannot grow without end. */
#define MAX_FRESH_NUMBERS 1024
/* The kernel maps nothing within this distance of the main stack's top. */
#define UNLIMITED_STACK_SIZE (1UL << 36)

thread_local struct thread *this_thread;
struct thread *_Atomic all_threads;

static thread_local bool has_ended __attribute__((tls_model("initial-exec")));
static _Atomic uint32_t next_number, next_owner, alive_count;
static atomic_bool has_untracked;
static pthread_key_t end_key;

DEFINE_NEXT(pthread_create);
DEFINE_NEXT(thrd_create);

static struct thread *thread_alloc(void)
{
	/* A guard page, the workspace, then the structure. */
	size_t size = PAGE_BYTES + WORKSPACE_SIZE + sizeof(struct thread);
	/* Threads must leave room for the tables. */
	char *pages =
		pages_within_share(size, 2 * ADDRESS_SPACE_DIVISOR) ? pages_alloc(size) : nullptr;

	if (!pages)
		return nullptr;
	sys(mprotect, pages, PAGE_BYTES, PROT_NONE);

	struct thread *thread = (void *)(pages + PAGE_BYTES + WORKSPACE_SIZE);
	thread->workspace = pages + PAGE_BYTES;
	thread->usage.owner = next_owner++;
	thread->number = next_number++;
	thread->taken = true;
	thread->next = all_threads;
	while (!atomic_compare_exchange_weak(&all_threads, &thread->next, thread))
		continue;
	return thread;
}

static struct thread *thread_take(void)
{
	threads_for_each(thread) {
		if (thread->taken || atomic_exchange(&thread->taken, true))
			continue;
		if (next_number < MAX_FRESH_NUMBERS)
			thread->number = next_number++;
		return thread;
	}
	return thread_alloc();
}

static void thread_release(struct thread *thread)
{
	thread->stack_top = 0;
	thread->sampled_stack.depth = 0;
	thread->origin = (struct origin){};
	thread->in_hook = thread->in_workspace = false;
	thread->taken = false;
}

static void thread_begin(struct thread *thread, uintptr_t stack_top)
{
	thread->stack_bottom = stack_top - MIN(thread->stack_size, stack_top);
	thread->stack_top = stack_top;
	/* A signature reads every word of an entry, which only the same stack is sure to have. */
	if (thread->usage.paths.stack_top != stack_top)
		path_cache_clear(&thread->usage.paths);
	thread->usage.paths.stack_top = stack_top;
	thread->id = (pid_t)sys(gettid);
	thread->random = cpu_ticks();
	runahead_reset(&thread->runahead);
	thread->in_hook = true;
	timeline_thread_start(thread);
	this_thread = thread;
	figures_thread_start(thread);
	pthread_setspecific(end_key, thread);
	workspace_install(thread);
	signal_masks_start_thread(thread);
	thread->hardware = (struct thread_hardware){};
	thread->watchpoint = (struct watchpoint){};
	thread_counters_start(thread);
	clock_start(thread);
	faults_thread_start(thread);
	thread_leave_hook(thread);
}

static void close_events(struct thread *thread)
{
	clock_stop(thread);
	hardware_close(&thread->hardware);
	ring_unmap(&thread->watchpoint.ring);
}

void threads_close_events(void)
{
	threads_for_each(thread)
		close_events(thread);
	faults_close_all();
}

void thread_stop_tracking(void)
{
	if (this_thread)
		workspace_uninstall(this_thread);
	has_ended = true;
	this_thread = nullptr;
}

static void thread_end(void *argument)
{
	struct thread *thread = argument;

	/* The C library ends the process on its last thread, which must be one of the program's. */
	if (thread->stack_size && --alive_count == 0)
		helper_stop();
	figures_thread_stop(thread);
	faults_thread_stop(thread);
	has_ended = true;
	this_thread = nullptr;
	atomic_signal_fence(memory_order_seq_cst);
	close_events(thread);
	timeline_thread_stop(thread);
	thread_counters_stop(thread);
	named_ranges_forget(thread->stack_bottom, thread->stack_top - thread->stack_bottom,
			    PATIENCE_HOOK);
	if (workspace_uninstall(thread))
		thread_release(thread);
}

void thread_adopt(void)
{
	struct thread *thread = has_ended ? nullptr : thread_take();

	/* One try is enough. */
	has_ended |= !thread;
	if (!thread)
		return;
	/* The size of its stack is unknown, so every read of it is guarded. */
	thread->stack_size = 0;
	thread->signals = (struct thread_signals){};
	thread_begin(thread, cpu_thread_pointer());
}

void thread_stay_untracked(void)
{
	has_ended = true;
	has_untracked = true;
}

bool threads_are_alive(void)
{
	return alive_count > 0;
}

bool threads_init(void)
{
	struct thread *thread = thread_alloc();

	NEXT_RESOLVE(pthread_create);
	NEXT_RESOLVE(thrd_create);
	if (!thread || pthread_key_create(&end_key, thread_end) != 0)
		return false;

	thread->stack_size = MIN(sys_limit(RLIMIT_STACK, 0), UNLIMITED_STACK_SIZE);
	alive_count = 1;
	/* The kernel puts the program's file name at the very top of the stack. */
	thread_begin(thread, getauxval(AT_EXECFN));
	return true;
}

bool threads_have_multiplied(void)
{
	return next_number > 1 || has_untracked;
}

void threads_after_fork(void)
{
	next_number = 0;
	alive_count = this_thread && this_thread->stack_size;
	threads_for_each(thread) {
		clock_forget(thread);
		thread->is_openmp_worker = false;
		thread->hardware = (struct thread_hardware){};
		thread->watchpoint = (struct watchpoint){};
		if (thread != this_thread) {
			thread_release(thread);
			path_cache_clear(&thread->usage.paths);
		}
	}
	if (this_thread) {
		this_thread->number = next_number++;
		this_thread->id = (pid_t)sys(gettid);
		this_thread->random = cpu_ticks();
		runahead_reset(&this_thread->runahead);
	}
}

static void *run_thread(void *argument)
{
	struct thread *thread = argument;
	void *(*routine)(void *) = thread->start_routine;

	/* glibc puts the descriptor at the top of the stack. */
	thread_begin(thread, (uintptr_t)pthread_self());
	return routine(thread->start_argument);
}

static int run_c11_thread(void *argument)
{
	struct thread *thread = argument;
	thrd_start_t routine = (thrd_start_t)(void (*)(void))thread->start_routine;

	thread_begin(thread, (uintptr_t)pthread_self());
	return routine(thread->start_argument);
}

/* nullptr if the new thread is to go untracked. */
static struct thread *prepare_thread(const struct frame_record *caller,
				     const pthread_attr_t *attributes, void *(*routine)(void *),
				     void *argument)
{
	bool is_profiled = lifecycle_start();
	struct thread *thread = is_profiled ? thread_take() : nullptr;
	pthread_attr_t defaults;

	if (is_profiled && !thread) {
		has_untracked = true;
		sample_count_loss(LOSS_NO_CLOCK);
	}

	if (!thread)
		return nullptr;
	pthread_attr_init(&defaults);
	pthread_attr_getstacksize(attributes ? attributes : &defaults, &thread->stack_size);
	pthread_attr_destroy(&defaults);
	/* The descriptor takes its place out of the stack. */
	thread->stack_size -=
		MIN(PAGE_BYTES + cpu_tls_bytes_above_thread(), thread->stack_size - 1);
	thread->start_routine = routine;
	thread->start_argument = argument;
	thread->origin = origin_of_call(caller, (uintptr_t)routine);
	thread->signals = this_thread ? this_thread->signals : (struct thread_signals){};
	alive_count++;

	return thread;
}

static void abandon_thread(struct thread *thread)
{
	alive_count--;
	thread_release(thread);
}

EXPORT int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*routine)(void *),
			  void *argument)
{
	struct thread *thread = prepare_thread(CALLER, attributes, routine, argument);

	if (!thread)
		return NEXT(pthread_create)(id, attributes, routine, argument);

	int error = next_pthread_create(id, attributes, run_thread, thread);
	if (error)
		abandon_thread(thread);
	return error;
}

EXPORT int thrd_create(thrd_t *id, thrd_start_t routine, void *argument)
{
	struct thread *thread = prepare_thread(
		CALLER, nullptr, (void *(*)(void *))(void (*)(void))routine, argument);

	if (!thread)
		return NEXT(thrd_create)(id, routine, argument);

	int result = next_thrd_create(id, run_c11_thread, thread);
	if (result != thrd_success)
		abandon_thread(thread);
	return result;
}
