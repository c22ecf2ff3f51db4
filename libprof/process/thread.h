/* What the runtime keeps for each thread. The structures are pooled and never unmapped. */
#pragma once

#include "libprof/mpi/timing.h"
#include "libprof/objects/usage.h"
#include "libprof/probes/timing.h"
#include "libprof/process/signal_masks.h"
#include "libprof/sources/clock.h"
#include "libprof/sources/faults.h"
#include "libprof/sources/hardware.h"
#include "libprof/sources/runahead.h"
#include "libprof/sources/thread_counters.h"
#include "libprof/sources/watchpoint.h"
#include "libprof/unwind/origin.h"

struct thread {
	bool in_hook; /* inside the allocator or a mapping call */
	bool in_workspace;
	bool is_openmp_worker; /* or an earlier thread with this record was */
	uintptr_t stack_bottom, stack_top;
	struct thread_probes probes;
	struct origin origin;
	struct thread_usage usage;
	struct timeline *timeline; /* nullptr unless it is traced */

	pid_t id;
	uint32_t number; /* in order of creation; the main thread is 0 */
	uint64_t random;
	struct thread_signals signals;
	struct thread_clock clock;
	struct thread_hardware hardware;
	struct thread_faults faults;
	struct thread_counters counters;
	struct call_stack sampled_stack;
	struct runahead runahead;
	struct watchpoint watchpoint;
	struct thread_mpi mpi;

	char *workspace;
	siginfo_t deferred_signals[2];
	void *escape[CPU_ESCAPE_WORDS];
	void *(*start_routine)(void *);
	void *start_argument;
	size_t stack_size;
	atomic_bool taken;
	struct thread *next;
};

/* Initial-exec, since any other access to TLS may allocate. nullptr on an untracked thread. */
extern thread_local struct thread *this_thread __attribute__((tls_model("initial-exec")));
extern struct thread *_Atomic all_threads;

/* Includes unused structures, whose stacks are empty. Context: async-signal-safe. */
#define threads_for_each(name) \
	for (struct thread * (name) = all_threads; name; (name) = (name)->next)

/* Context: start-up. Tracks the calling thread. */
bool threads_init(void);

/* Tracks a thread that did not start in our pthread_create(), unless it has ended. */
void thread_adopt(void);

/* For a thread of the runtime's own, before it first allocates. */
void thread_stay_untracked(void);

/* Whether the main thread, or one that started in our pthread_create(), has yet to end. */
bool threads_are_alive(void);

/* Whether this process has ever had a second thread. Context: async-signal-safe. */
bool threads_have_multiplied(void);

/* Deletes every thread's timers and events. Context: after workspace_close(). */
void threads_close_events(void);

/* The calling thread's calls pass through the wrappers from now on. */
void thread_stop_tracking(void);

void threads_after_fork(void);

static inline bool thread_stack_holds(const struct thread *thread, uintptr_t address)
{
	return address >= thread->stack_bottom && address < thread->stack_top;
}

/* The calling thread; nullptr if it is untracked or already inside a hook. */
ALWAYS_INLINE struct thread *thread_enter_hook(void)
{
	struct thread *thread = this_thread;

	if (UNLIKELY(!thread || thread->in_hook))
		return nullptr;
	thread->in_hook = true;
	atomic_signal_fence(memory_order_seq_cst);
	return thread;
}

ALWAYS_INLINE void thread_leave_hook(struct thread *thread)
{
	atomic_signal_fence(memory_order_seq_cst);
	thread->in_hook = false;
}

static inline uint64_t thread_random(struct thread *thread)
{
	thread->random += 0x9e3779b97f4a7c15ULL;
	return hash_step(thread->random, thread->random >> 17);
}
