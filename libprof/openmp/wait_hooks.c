#include "libprof/openmp/wait_hooks.h"

#include <string.h>

#include "libprof/arch/import_thunks.h"
#include "libprof/openmp/activity.h"
#include "libprof/openmp/binding.h"
#include "libprof/sources/sample.h"
#include "libprof/timeline/timeline.h"

/* GOMP_taskloop() has 11, and GOMP_doacross_wait() one for each loop of a nest. */
#define MAX_ARGUMENTS 14
#define NO_TASK (-1)
/* The argument of GOMP_taskloop(), and the flag in it which says not to wait for the tasks. */
#define TASKLOOP_FLAGS 5
#define TASKLOOP_NO_GROUP (1 << 11)

/* clang-format off */
#define GNU_WAIT(name, version, construct) {#name, version, CONSTRUCT_##construct, NO_TASK}
/* clang-format on */
#define LLVM_WAIT(name, construct) GNU_WAIT(name, LLVM_VERSION, construct)

static const struct call {
	const char *name, *version;
	enum construct construct; /* that it waits in */
	int task_argument; /* which is the function of a new task */
} calls[] = {
	GNU_WAIT(GOMP_barrier, "GOMP_1.0", BARRIER),
	GNU_WAIT(GOMP_barrier_cancel, "GOMP_4.0", BARRIER),
	GNU_WAIT(GOMP_loop_end, "GOMP_1.0", BARRIER),
	GNU_WAIT(GOMP_loop_end_cancel, "GOMP_4.0", BARRIER),
	GNU_WAIT(GOMP_sections_end, "GOMP_1.0", BARRIER),
	GNU_WAIT(GOMP_sections_end_cancel, "GOMP_4.0", BARRIER),
	GNU_WAIT(GOMP_single_copy_start, "GOMP_1.0", BARRIER),
	GNU_WAIT(GOMP_single_copy_end, "GOMP_1.0", BARRIER),
	LLVM_WAIT(__kmpc_barrier, BARRIER),
	LLVM_WAIT(__kmpc_cancel_barrier, BARRIER),
	LLVM_WAIT(__kmpc_copyprivate, BARRIER),

	GNU_WAIT(GOMP_workshare_task_reduction_unregister, "GOMP_5.0", REDUCTION),
	LLVM_WAIT(__kmpc_reduce, REDUCTION),
	LLVM_WAIT(__kmpc_reduce_nowait, REDUCTION),
	LLVM_WAIT(__kmpc_end_reduce, REDUCTION),

	GNU_WAIT(GOMP_taskgroup_end, "GOMP_4.0", TASKWAIT),
	GNU_WAIT(GOMP_taskwait, "GOMP_2.0", TASKWAIT),
	GNU_WAIT(GOMP_taskwait_depend, "GOMP_5.0", TASKWAIT),
	LLVM_WAIT(__kmpc_end_taskgroup, TASKWAIT),
	LLVM_WAIT(__kmpc_omp_taskwait, TASKWAIT),
	LLVM_WAIT(__kmpc_omp_taskwait_deps_51, TASKWAIT),
	LLVM_WAIT(__kmpc_omp_wait_deps, TASKWAIT),

	GNU_WAIT(GOMP_critical_start, "GOMP_1.0", CRITICAL),
	GNU_WAIT(GOMP_critical_name_start, "GOMP_1.0", CRITICAL),
	LLVM_WAIT(__kmpc_critical, CRITICAL),
	LLVM_WAIT(__kmpc_critical_with_hint, CRITICAL),
	GNU_WAIT(GOMP_atomic_start, "GOMP_1.0", ATOMIC),

	GNU_WAIT(omp_set_lock, "OMP_3.0", LOCK),
	GNU_WAIT(omp_set_lock_, "OMP_3.0", LOCK),
	GNU_WAIT(omp_set_nest_lock, "OMP_3.0", LOCK),
	GNU_WAIT(omp_set_nest_lock_, "OMP_3.0", LOCK),

	GNU_WAIT(GOMP_ordered_start, "GOMP_1.0", ORDERED),
	GNU_WAIT(GOMP_doacross_wait, "GOMP_4.5", ORDERED),
	GNU_WAIT(GOMP_doacross_ull_wait, "GOMP_4.5", ORDERED),
	LLVM_WAIT(__kmpc_ordered, ORDERED),
	LLVM_WAIT(__kmpc_doacross_wait, ORDERED),
	/* An iteration that skips its ordered section waits for its turn in these. */
	GNU_WAIT(GOMP_loop_ordered_dynamic_next, "GOMP_1.0", ORDERED),
	GNU_WAIT(GOMP_loop_ordered_guided_next, "GOMP_1.0", ORDERED),
	GNU_WAIT(GOMP_loop_ordered_runtime_next, "GOMP_1.0", ORDERED),
	GNU_WAIT(GOMP_loop_ordered_static_next, "GOMP_1.0", ORDERED),
	GNU_WAIT(GOMP_loop_ull_ordered_dynamic_next, "GOMP_2.0", ORDERED),
	GNU_WAIT(GOMP_loop_ull_ordered_guided_next, "GOMP_2.0", ORDERED),
	GNU_WAIT(GOMP_loop_ull_ordered_runtime_next, "GOMP_2.0", ORDERED),
	GNU_WAIT(GOMP_loop_ull_ordered_static_next, "GOMP_2.0", ORDERED),
	LLVM_WAIT(__kmpc_dispatch_fini_4, ORDERED),
	LLVM_WAIT(__kmpc_dispatch_fini_4u, ORDERED),
	LLVM_WAIT(__kmpc_dispatch_fini_8, ORDERED),
	LLVM_WAIT(__kmpc_dispatch_fini_8u, ORDERED),

	{"GOMP_task", "GOMP_2.0", CONSTRUCT_NONE, 0},
	{"GOMP_taskloop", "GOMP_4.5", CONSTRUCT_TASKWAIT, 0},
	{"GOMP_taskloop_ull", "GOMP_4.5", CONSTRUCT_TASKWAIT, 0},
	{"__kmpc_omp_task_alloc", LLVM_VERSION, CONSTRUCT_NONE, 5},
	{"__kmpc_omp_target_task_alloc", LLVM_VERSION, CONSTRUCT_NONE, 5},
};

/* Two for each call: under its own version, and under libomp's. */
static struct entry_point entries[2 * ARRAY_SIZE(calls)];

/* What the thunk of its number stands for. Its key is an import's slot, or a task's function. */
struct hook {
	struct interned entry;
	const struct entry_point *import; /* nullptr for a task */
	void *_Atomic target;
	const struct module *_Atomic runtime; /* that holds the target; nullptr until it is known */
	atomic_bool is_bound;
};

typedef long any_call(long, long, long, long, long, long, long, long, long, long, long, long, long,
		      long);
typedef long task_call(long, long);

DEFINE_INTERN_TABLE(hooks, struct hook, 1024, IMPORT_THUNK_COUNT, "OpenMP imports");
/* The function of the task that the thread is in, if any. */
static thread_local uintptr_t running_task;

void wait_hooks_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		const char *name = calls[i].name, *version = calls[i].version;

		entries[2 * i] = (struct entry_point){name, version, nullptr, nullptr};
		entries[2 * i + 1] = (struct entry_point){name, LLVM_VERSION, version, nullptr};
	}
	binding_init(entries, ARRAY_SIZE(entries));
}

const struct entry_point *wait_hooks_find(const char *name, const char *version)
{
	for (const struct entry_point *entry = entries; entry < entries + ARRAY_SIZE(entries);
	     entry++) {
		if (strcmp(name, entry->name) == 0 &&
		    (!version || strcmp(version, entry->version) == 0))
			return entry;
	}
	return nullptr;
}

void *wait_hook_for(const struct entry_point *import, void *const *slot, void *target,
		    bool is_bound)
{
	struct hook *hook = intern(&hooks, (uintptr_t)slot, (uintptr_t)import);

	if (!hook) {
		sample_count_loss(LOSS_NO_MEMORY);
		return nullptr;
	}
	hook->import = import;
	hook->target = target;
	hook->runtime = nullptr;
	hook->is_bound = is_bound;
	return (void *)import_thunks[hook->entry.id];
}

static long hook_for_task(long function)
{
	const struct hook *hook = intern(&hooks, (uint64_t)function, 0);

	if (hook)
		return (long)import_thunks[hook->entry.id];
	sample_count_loss(LOSS_NO_MEMORY);
	return function;
}

static long run_task(uintptr_t function, const long *arguments)
{
	struct construct_timer *waits_at = activity.waits_at;
	bool was_waiting = activity.is_waiting;
	uintptr_t outer_task = running_task;

	activity_work();
	running_task = function;

	long result = ((task_call *)function)(arguments[0], arguments[1]);
	running_task = outer_task;
	if (was_waiting)
		activity_wait(waits_at);
	return result;
}

/* The loader's own stub would put the function in the slot, in place of the hook. */
static void bind(struct hook *hook)
{
	void *function = binding_of(hook->import, hook->entry.key[0]);

	if (function)
		hook->target = function;
	hook->is_bound = true;
}

/* Then it was a tail call, from a body or a task. */
static bool returns_to_a_runtime(struct hook *hook, uintptr_t address)
{
	if (UNLIKELY(!hook->runtime))
		hook->runtime = module_at((uintptr_t)hook->target);

	const struct module *runtime = hook->runtime;
	return address_in_runtime(address) ||
	       (runtime && address >= runtime->start && address < runtime->end);
}

static bool begin_wait(struct hook *hook, enum construct construct, uintptr_t return_address)
{
	struct thread *thread = this_thread;
	uintptr_t site = return_address - 1;
	bool is_timed = openmp_is_timed;

	/* A wait at a barrier may last until timing comes on, and must not pass for work then. */
	if (!(is_timed || (construct == CONSTRUCT_BARRIER && !timeline_is_on())) || !thread ||
	    activity.is_waiting)
		return false;
	if (returns_to_a_runtime(hook, return_address))
		site = running_task ? running_task : thread->origin.body;

	struct construct_timer *timer = construct_timer_at(thread, construct, site);
	if (timer && is_timed)
		construct_timer_add(timer, AMOUNT_CALLS, 1);
	activity_wait(timer);
	return true;
}

static bool may_wait(const struct call *call, const long *arguments)
{
	bool is_taskloop = call->task_argument != NO_TASK;

	return call->construct != CONSTRUCT_NONE &&
	       !(is_taskloop && arguments[TASKLOOP_FLAGS] & TASKLOOP_NO_GROUP);
}

static __attribute__((noinline)) long run_import(struct hook *hook, const long *registers,
						 const struct frame_record *caller)
{
	const struct call *call = &calls[(hook->import - entries) / 2];
	long a[MAX_ARGUMENTS];

	for (size_t i = 0; i < MAX_ARGUMENTS; i++)
		a[i] = thunk_argument(registers, caller, i);
	if (UNLIKELY(!hook->is_bound))
		bind(hook);
	if (call->task_argument != NO_TASK)
		a[call->task_argument] = hook_for_task(a[call->task_argument]);

	bool waits = may_wait(call, a) && begin_wait(hook, call->construct, caller->return_address);
	long result = ((any_call *)hook->target)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7],
						 a[8], a[9], a[10], a[11], a[12], a[13]);
	if (waits)
		activity_work();
	return result;
}

long import_thunk_called(uint32_t number, const long registers[REGISTER_ARGUMENTS],
			 const struct frame_record *caller)
{
	/* Pairs with the store to the import's slot, which the caller has read plainly. */
	atomic_thread_fence(memory_order_acquire);

	struct hook *hook = intern_get(&hooks, number);

	return hook->import ? run_import(hook, registers, caller)
			    : run_task(hook->entry.key[0], registers);
}
