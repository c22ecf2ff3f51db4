#include "libprof/probes/figures.h"

#include <sys/mman.h>

#include "libprof/probes/notes.h"
#include "libprof/probes/probes.h"
#include "libprof/probes/selection.h"
#include "libprof/process/thread.h"
#include "libprof/sources/sample.h"
#include "libprof/sources/tally.h"
#include "libprof/sources/timebase.h"

#define TABLE_BYTES (MAX_SITES * sizeof(struct probe_figures))
#define CALIBRATION_CALLS 256
#define CALIBRATIONS 8

static struct lock lock;
static bool is_held_by_snapshot, has_cells;

void figures_thread_start(struct thread *thread)
{
	struct thread_probes *probes = &thread->probes;

	if (!probes_are_possible())
		return;
	if (!probes->figures)
		probes->figures =
			pages_alloc(TABLE_BYTES + MAX_OPEN_CALLS * sizeof(struct open_call));
	probes->calls = probes->figures ? (void *)&probes->figures[MAX_SITES] : nullptr;
	probes->is_busy = false;
	this_threads_figures = probes->figures;
}

struct figures_aside figures_set_aside(void)
{
	static void *_Atomic unread;
	struct figures_aside aside = {this_threads_figures,
				      this_thread && this_thread->probes.is_busy};

	this_threads_figures = pages_ensure(&unread, TABLE_BYTES);
	if (this_thread)
		this_thread->probes.is_busy = true;
	return aside;
}

void figures_take_up(struct figures_aside aside)
{
	this_threads_figures = aside.figures;
	if (this_thread)
		this_thread->probes.is_busy = aside.was_busy;
}

static void describe_ended_calls(const struct thread *thread, figure_sink *sink)
{
	for (uint32_t number = 1; number <= sites_last_number(); number++) {
		struct probe_figures figures = thread->probes.figures[number];
		uint64_t timed = figures.timed >> OPEN_BITS;

		if (!figures.calls)
			continue;

		const struct object *object = site_by_number(number)->object;
		sink(thread->number, object, METRIC_CALLS, 0, figures.calls,
		     ticks_to_signed_ns(figures.total_ticks));
		if (!timed)
			continue;
		sink(thread->number, object, METRIC_SELF, 0, timed,
		     ticks_to_signed_ns(figures.self_ticks));
		sink(thread->number, object, METRIC_PROBE_COST, 0, timed,
		     ticks_to_signed_ns((int64_t)timed * probe_cost.whole_ticks));
	}
}

static void describe_open_calls(const struct thread *thread, figure_sink *sink, bool may_read_stack)
{
	/* By number: the last description that has met a call of it, which was its outermost. */
	static uint32_t met_in[MAX_SITES], description;
	const struct thread_probes *probes = &thread->probes;
	uint32_t depth = __atomic_load_n(&probes->depth, __ATOMIC_ACQUIRE);
	uint32_t live = may_read_stack ? timing_live_depth(thread) : depth;
	int64_t now = timing_now(probes), jump_time = probes->jump_time;

	description++;
	for (uint32_t i = 0; i < depth; i++) {
		const struct open_call *call = &probes->calls[i];
		uint32_t number = call->number;
		int64_t ticks = (i < live || !jump_time ? now : jump_time) - call->start;
		int64_t inner = i + 1 < depth ? (i + 1 < live || !jump_time ? now : jump_time) -
							call[1].start
					      : 0;

		if (!number)
			continue;
		if (met_in[number] != description)
			sink(thread->number, site_by_number(number)->object, METRIC_CALLS, 0, 0,
			     ticks_to_signed_ns(ticks));
		met_in[number] = description;
		sink(thread->number, site_by_number(number)->object, METRIC_SELF, 0, 0,
		     ticks_to_signed_ns(ticks - inner - call->inner_ticks));
	}
}

static void add_to_cell(uint32_t thread, const struct object *object, enum metric metric,
			uint64_t detail, uint64_t count, int64_t sum)
{
	struct cell *cell = tally_cell(thread, 0, object, metric, detail);

	if (!cell) {
		sample_count_loss(LOSS_NO_MEMORY);
		return;
	}
	cell->sum += sum;
	cell->count += count;
	has_cells = true;
}

static void clear(struct thread_probes *probes)
{
	sys(madvise, probes->figures, (sites_last_number() + 1UL) * sizeof(struct probe_figures),
	    MADV_DONTNEED);
}

void figures_thread_stop(struct thread *thread)
{
	if (!thread->probes.figures)
		return;
	this_threads_figures = nullptr;
	timing_end_all(thread);

	bool is_locked = lock_try(&lock, PATIENCE_HOOK);
	describe_ended_calls(thread, add_to_cell);
	for (uint32_t number = 1; settings.budget && number <= sites_last_number(); number++) {
		if (thread->probes.figures[number].calls)
			site_by_number(number)->ended_ticks +=
				probe_ticks_spent(&thread->probes.figures[number]);
	}
	clear(&thread->probes);
	if (is_locked)
		lock_release(&lock);
}

static void describe_time_in_states(const struct site *site, figure_sink *sink, uint64_t cpu_ns)
{
	uint64_t counted = stopwatch_read(&site->counted, cpu_ns);
	uint64_t timed = stopwatch_read(&site->timed, cpu_ns);
	uint64_t ns[] = {[PROBE_OFF] = cpu_ns - MIN(counted + timed, cpu_ns),
			 [PROBE_COUNTED] = counted,
			 [PROBE_TIMED] = timed};

	for (size_t state = 0; state < ARRAY_SIZE(ns); state++) {
		if (ns[state])
			sink(0, site->object, METRIC_TIME_IN_STATE, state, 1, (int64_t)ns[state]);
	}
}

void figures_describe(figure_sink *sink, uint64_t cpu_ns, uint64_t patience_ns)
{
	if (!probes_are_possible())
		return;
	is_held_by_snapshot = lock_try(&lock, patience_ns);
	sink(0, nullptr, METRIC_PROBE_UNIT_COST, 0, 1,
	     ticks_to_signed_ns(1000 * probe_cost.whole_ticks));
	sink(0, nullptr, METRIC_PROBE_SETUP, 0, 1, probe_cost.setup_ns);
	threads_for_each(thread) {
		if (!thread->probes.figures || !thread->taken)
			continue;
		describe_ended_calls(thread, sink);
		describe_open_calls(thread, sink, is_held_by_snapshot);
	}
	intern_for_each(struct site, site, site_table) {
		if (site->shared_calls)
			sink(0, site->object, METRIC_CALLS, 0, site->shared_calls, 0);
		if (site->past_states & (1U << PROBE_COUNTED | 1U << PROBE_TIMED))
			describe_time_in_states(site, sink, cpu_ns);
		for (unsigned state = 0; state < PROBE_STATE_COUNT; state++) {
			if (site->past_states >> state & 1)
				sink(0, site->object, METRIC_PROBE_STATE, state, 1,
				     site->is_examined ? (int64_t)(site->end - site->start) : 0);
		}
	}
	for (const struct selector *selector = nullptr; (selector = selector_after(selector));) {
		if (selector->object)
			sink(0, selector->object, METRIC_PROBE_MATCHES, PROBE_NOTE_MATCHES, 1,
			     (int64_t)selector->matches);
	}
	for (const struct note *note = nullptr; (note = get_next_probe_note(note));) {
		if (note->object)
			sink(0, note->object, METRIC_PROBE_MATCHES, note->kind, 1,
			     (int64_t)note->count);
	}
}

void figures_release(void)
{
	if (is_held_by_snapshot)
		lock_release(&lock);
	is_held_by_snapshot = false;
}

bool figures_have_calls(void)
{
	for (uint32_t number = 1; number <= sites_last_number(); number++) {
		threads_for_each(thread) {
			if (thread->probes.figures && thread->probes.figures[number].calls)
				return true;
		}
	}
	/* A process that missed its probes may have made calls, and its profile must say so. */
	for (const struct note *note = nullptr; (note = get_next_probe_note(note));) {
		if (note->kind == PROBE_NOTE_UNREADABLE || note->kind == PROBE_NOTE_UNRESOLVED ||
		    note->kind == PROBE_NOTE_SANDBOXED)
			return true;
	}
	return has_cells;
}

struct stub_plan figures_plan(struct site *site)
{
	static uint64_t unused_counter;
	uint32_t number = site ? site->entry.id : 0;

	return (struct stub_plan){
		.number = number,
		.handler = site && site->own_handler ? site->own_handler : stub_timing_handler,
		.table_slot = (intptr_t)((uintptr_t)&this_threads_figures - cpu_thread_pointer()),
		.counter_offset = (uint32_t)(number * sizeof(struct probe_figures) +
					     offsetof(struct probe_figures, calls)),
		.shared_counter = site ? &site->shared_calls : &unused_counter,
	};
}

static int64_t ticks_of_calls(uintptr_t entry)
{
	uint64_t start = cpu_ticks();

	for (int i = 0; i < CALIBRATION_CALLS; i++)
		((void (*)(void))entry)();
	return (int64_t)(cpu_ticks() - start);
}

void figures_calibrate(void)
{
	struct probe_figures *figures = this_threads_figures;
	uint8_t *stub = figures ? stub_alloc(&(struct module){.start = (uintptr_t)runtime_start,
							      .end = (uintptr_t)runtime_end},
					     nullptr)
				: nullptr;
	struct stub_plan plan = figures_plan(nullptr);
	int64_t bare = INT64_MAX, timed = INT64_MAX, inner = INT64_MAX;

	if (!stub)
		return;
	stub_make_empty(stub, &plan);
	stubs_seal();
	for (int i = 0; i < CALIBRATIONS; i++) {
		figures->total_ticks = 0;
		bare = MIN(bare, ticks_of_calls(stub_entry((uintptr_t)stub, &(struct prologue){},
							   PROBE_OFF)));
		timed = MIN(timed, ticks_of_calls(stub_entry((uintptr_t)stub, &(struct prologue){},
							     PROBE_TIMED)));
		inner = MIN(inner, figures->total_ticks);
	}
	probe_cost = (struct probe_cost){MAX(inner - bare, 0) / CALIBRATION_CALLS,
					 MAX(timed - bare, 0) / CALIBRATION_CALLS, 0};
}

/* The child's counts start from nothing, and the calls that it is in from now. */
void figures_after_fork(void)
{
	lock_release(&lock);
	has_cells = false;
	intern_for_each(struct site, site, site_table) {
		site->shared_calls = site->ended_ticks = 0;
		stopwatch_after_fork(&site->counted);
		stopwatch_after_fork(&site->timed);
	}
	threads_for_each(thread) {
		struct thread_probes *probes = &thread->probes;

		if (probes->figures)
			clear(probes);
		if (thread != this_thread)
			probes->depth = 0;
		for (uint32_t i = 0; probes->figures && i < probes->depth; i++) {
			probes->figures[probes->calls[i].number].timed++;
			probes->calls[i].start = timing_now(probes);
			probes->calls[i].inner_ticks = 0;
		}
	}
}
