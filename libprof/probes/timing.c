/* The gates save only the integer registers, so this is built to use no others. */
#include "libprof/probes/timing.h"

#include "libprof/probes/sites.h"
#include "libprof/process/thread.h"
#include "libprof/timeline/timeline.h"

#define GATE_SEARCH_STEPS 64
/* A longer chain of tail calls may be a loop that never returns. */
#define MAX_TAIL_CALLS 8
/* One exception may come by many times, so each looks at only so many calls. */
#define JUMP_SEARCH_CALLS 64

struct probe_cost probe_cost;
thread_local struct probe_figures *this_threads_figures;

/*
 * 0 if there is no room for another, or if the caller is generated code: a runtime such as the JVM
 * finds its own frames by their return addresses.
 */
ALWAYS_INLINE uintptr_t gate_for(uintptr_t return_address)
{
	size_t gate = return_address * 0x9e3779b97f4a7c15ULL >> (64 - GATE_BITS);

	for (int step = 0; step < GATE_SEARCH_STEPS; step++) {
		uintptr_t found = atomic_load_explicit(&gate_returns[gate], memory_order_relaxed);

		if (UNLIKELY(!found) && !module_at(return_address))
			return 0;
		if (UNLIKELY(!found) &&
		    atomic_compare_exchange_strong(&gate_returns[gate], &found, return_address))
			found = return_address;
		if (LIKELY(found == return_address))
			return (uintptr_t)gates + gate * GATE_BYTES;
		gate = (gate + 1) % (1 << GATE_BITS);
	}
	return 0;
}

int64_t timing_now(const struct thread_probes *probes)
{
	return (int64_t)cpu_ticks() - probes->overhead_ticks;
}

/* The thread, marked as busy; nullptr if this call cannot be timed. */
ALWAYS_INLINE struct thread *begin(void)
{
	struct thread *thread = this_thread;

	if (UNLIKELY(!this_threads_figures || !thread || thread->probes.is_busy ||
		     thread->in_workspace))
		return nullptr;
	thread->probes.is_busy = true;
	atomic_signal_fence(memory_order_seq_cst);
	return thread;
}

ALWAYS_INLINE void finish(struct thread *thread)
{
	atomic_signal_fence(memory_order_seq_cst);
	thread->probes.is_busy = false;
}

ALWAYS_INLINE void count(uint32_t number)
{
	struct probe_figures *figures = this_threads_figures;

	if (LIKELY(figures))
		cpu_increment(&figures[number].calls);
	else
		__atomic_fetch_add(&site_by_number(number)->shared_calls, 1, __ATOMIC_RELAXED);
}

void timing_count(uint32_t number)
{
	count(number);
}

static __attribute__((noinline)) void trace(struct thread *thread, uint32_t number, int64_t time,
					    bool is_entry)
{
	/* Number 0 is the probe that measures their cost. */
	uint32_t object = number ? site_by_number(number)->object->entry.id : 0;
	uint64_t ticks = (uint64_t)(time + thread->probes.overhead_ticks);

	if (object && is_entry)
		timeline_enter(thread, object, ticks);
	else if (object)
		timeline_exit(thread, object, ticks);
}

ALWAYS_INLINE void open_call(struct thread *thread, uint32_t number, const uintptr_t *slot,
			     bool is_hooked)
{
	struct thread_probes *probes = &thread->probes;
	struct open_call *call = &probes->calls[probes->depth];

	probes->figures[number].timed += (1 << OPEN_BITS) + 1;
	*call = (struct open_call){slot, number, is_hooked,
				   (int64_t)cpu_ticks() - probes->overhead_ticks, 0};
	__atomic_store_n(&probes->depth, probes->depth + 1, __ATOMIC_RELEASE);
	if (timeline_is_on())
		trace(thread, number, call->start, true);
	probes->overhead_ticks += probe_cost.inner_ticks;
}

ALWAYS_INLINE void close_call(struct thread *thread, int64_t end)
{
	struct thread_probes *probes = &thread->probes;
	struct open_call *call = &probes->calls[--probes->depth];
	struct probe_figures *figures = &probes->figures[call->number];
	int64_t ticks = end - call->start;

	figures->self_ticks += ticks - call->inner_ticks;
	if (--figures->timed % (1 << OPEN_BITS) == 0)
		figures->total_ticks += ticks;
	if (probes->depth)
		call[-1].inner_ticks += ticks;
	if (timeline_is_on())
		trace(thread, call->number, end, false);
}

/* Ends the calls above `depth`, none of which has returned. */
static __attribute__((noinline)) void abandon(struct thread *thread, uint32_t depth)
{
	struct thread_probes *probes = &thread->probes;
	int64_t end = probes->jump_time ? probes->jump_time : timing_now(probes);

	while (probes->depth > depth)
		close_call(thread, end);
	probes->jump_time = 0;
}

/* The first call that follows a jump overwrites the return address of the one that was left. */
uint32_t timing_live_depth(const struct thread *thread)
{
	const struct thread_probes *probes = &thread->probes;
	uint32_t depth = probes->depth;

	for (uint32_t i = depth - MIN(depth, (uint32_t)JUMP_SEARCH_CALLS);
	     RETURN_SLOT_BYTES && probes->jump_time && i < depth; i++) {
		const struct open_call *call = &probes->calls[i];

		if (!call->is_hooked && thread_stack_holds(thread, (uintptr_t)call->slot) &&
		    !address_is_gate(*call->slot))
			return i;
	}
	return depth;
}

/* Whether a new call at `slot` shows that `call` is over. One on another stack shows nothing. */
static bool is_over(const struct thread *thread, const struct open_call *call,
		    const uintptr_t *slot, bool may_share_slot)
{
	bool is_away = thread_stack_holds(thread, (uintptr_t)call->slot) &&
		       !thread_stack_holds(thread, (uintptr_t)slot);

	/* A function's stack pointer moves between its hooks. */
	if (is_away || (call->is_hooked && !thread->probes.jump_time))
		return false;
	return call->slot < slot || (call->slot == slot && !may_share_slot && !call->is_hooked);
}

static __attribute__((noinline)) void tidy_before_call(struct thread *thread, const uintptr_t *slot,
						       bool may_share_slot)
{
	const struct open_call *calls = thread->probes.calls;
	uint32_t depth = timing_live_depth(thread);

	while (depth && is_over(thread, &calls[depth - 1], slot, may_share_slot))
		depth--;
	if (depth >= MAX_TAIL_CALLS && !calls[depth - 1].is_hooked &&
	    calls[depth - MAX_TAIL_CALLS].slot == slot)
		depth--;
	if (depth < thread->probes.depth || thread->probes.jump_time)
		abandon(thread, depth);
}

uintptr_t timing_enter(uint32_t number, const uintptr_t *slot)
{
	struct thread *thread = begin();

	if (LIKELY(thread || !this_thread || !this_thread->in_workspace))
		count(number);
	if (UNLIKELY(!thread))
		return 0;

	struct thread_probes *probes = &thread->probes;
	/* The gate of the caller will end both. */
	bool is_tail_call = address_is_gate(*slot);
	uintptr_t gate = is_tail_call ? 0 : gate_for(*slot);

	if (UNLIKELY(probes->jump_time ||
		     (probes->depth && probes->calls[probes->depth - 1].slot <= slot)))
		tidy_before_call(thread, slot, is_tail_call);
	if (LIKELY((gate || is_tail_call) && probes->depth < MAX_OPEN_CALLS))
		open_call(thread, number, slot, false);
	else
		gate = 0;
	finish(thread);
	return gate;
}

ALWAYS_INLINE bool is_match(const struct open_call *call, const uintptr_t *slot, uint32_t number)
{
	return slot ? call->slot == slot && !call->is_hooked
		    : call->number == number && call->is_hooked;
}

/* Ends the calls inside the one that returns. False if that is not open, as after a suspension. */
static __attribute__((noinline)) bool tidy_before_return(struct thread *thread,
							 const uintptr_t *slot, uint32_t number)
{
	uint32_t depth = thread->probes.depth;

	while (depth && !is_match(&thread->probes.calls[depth - 1], slot, number))
		depth--;
	if (depth)
		abandon(thread, depth);
	return depth;
}

ALWAYS_INLINE void leave(const uintptr_t *slot, uint32_t number)
{
	struct thread *thread = begin();

	if (UNLIKELY(!thread))
		return;

	struct thread_probes *probes = &thread->probes;
	uint64_t ticks = cpu_ticks();
	if (LIKELY(probes->depth && !probes->jump_time &&
		   is_match(&probes->calls[probes->depth - 1], slot, number)) ||
	    tidy_before_return(thread, slot, number)) {
		do {
			close_call(thread, (int64_t)ticks - probes->overhead_ticks);
		} while (slot && probes->depth &&
			 UNLIKELY(is_match(&probes->calls[probes->depth - 1], slot, 0)));
		probes->overhead_ticks += probe_cost.whole_ticks - probe_cost.inner_ticks;
	}
	finish(thread);
}

__attribute__((nonnull)) void timing_exit(const uintptr_t *slot)
{
	leave(slot, 0);
}

void timing_enter_hooked(uint32_t number, const uintptr_t *slot)
{
	struct thread *thread = begin();

	count(number);
	if (!thread)
		return;
	if (thread->probes.jump_time)
		tidy_before_call(thread, slot, true);
	if (thread->probes.depth < MAX_OPEN_CALLS)
		open_call(thread, number, slot, true);
	finish(thread);
}

void timing_exit_hooked(uint32_t number)
{
	leave(nullptr, number);
}

void timing_note_jump(const uintptr_t *slot)
{
	struct thread *thread = begin();

	if (thread && thread->probes.jump_time)
		tidy_before_call(thread, slot, true);
	if (!this_thread || !this_threads_figures)
		return;
	this_thread->probes.jump_time = timing_now(&this_thread->probes);
	/* Also if the jump is out of a handler that interrupted a probe. */
	finish(this_thread);
}

void timing_note_landing(const uintptr_t *slot)
{
	struct thread *thread = begin();

	if (!thread)
		return;
	tidy_before_call(thread, slot, false);
	finish(thread);
}

void timing_leave_gate(uintptr_t *slot)
{
	if (!address_is_gate(*slot))
		return;
	*slot = return_through_gate(*slot);
	timing_exit(slot);
}

void timing_end_all(struct thread *thread)
{
	abandon(thread, 0);
}
