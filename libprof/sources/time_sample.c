#include "libprof/sources/time_sample.h"

#include "common/port.h"
#include "libprof/arch/probe_stub.h"
#include "libprof/process/lifecycle.h"
#include "libprof/process/thread.h"
#include "libprof/sources/pages.h"
#include "libprof/sources/pattern.h"
#include "libprof/sources/sharing.h"
#include "libprof/sources/timebase.h"
#include "libprof/unwind/paths.h"

/* The part of a thread's time that run-ahead may take, and its extra part while evidence is new. */
#define RUNAHEAD_SHARE_DIVISOR 600
#define EARLY_SHARE_DIVISOR 300
#define EARLY_NS NS_PER_SECOND
#define RUNAHEAD_CREDIT_NS NS_PER_MS
/* A longer run was preempted, and would use up the time of all that follow. */
#define MAX_RUN_NS (NS_PER_MS / 4)
/* The part of that time which may go to looks at patterns, ahead of their turn. */
#define LOOK_SHARE_DIVISOR 6
/* Beside a PMU, which has its own cost, runs only observe patterns and get less time. */
#define COST_FACTOR_BESIDE_PMU 4

/* More than the nearest caches of any processor hold. */
#define UNCACHED_BYTES (4L << 20)

static uint32_t extend(uint32_t path, const struct instruction *instruction, uintptr_t offset)
{
	return path_extend(path, cached(instruction)->module, instruction->address + offset);
}

/* After another task's turn, what is usually at hand reads as slowly as what never is. */
static bool is_timing_fair(const struct sample *sample, const struct object *object)
{
	return !sample->thread->clock.is_cold || (object && object->live_bytes >= UNCACHED_BYTES);
}

static void count_timing(const struct sample *sample, const struct timing *timing)
{
	const struct excursion *excursion = &timing->excursion;
	struct location location = sample_locate(sample, value_known(timing->address), false);
	uint32_t path = sample->caller_path;

	/* An extrapolated address that lies in nothing is one that the program will never use. */
	if ((!location.object && timing->is_extrapolated) ||
	    excursion->returns >= sample->stack->depth || !is_timing_fair(sample, location.object))
		return;
	if (excursion->returns)
		path = path_of_stack(sample->stack, 1 + excursion->returns);
	for (size_t i = 0; i < excursion->call_count; i++)
		path = extend(path, excursion->calls[i], excursion->calls[i]->length - 1U);
	path = extend(path, timing->instruction, 0);
	sample_count(sample, path,
		     location_or_unknown(pattern_used_part(timing->instruction, location)),
		     METRIC_LATENCY + latency_bin(timing->picoseconds), timing->picoseconds);
	pattern_count_stream(sample, timing->instruction, timing->stream_step, path, location);
}

static void count_pace(const struct sample *sample)
{
	struct runahead *state = &sample->thread->runahead;
	const struct instruction *back_edge = state->stream_loop.back_edge;
	const struct location nowhere = {};
	uint64_t actual_ns, least_ns;

	if (!pace_measure(&state->pace, &state->stream_loop, sample->thread->clock.sampled_ns,
			  &actual_ns, &least_ns))
		return;

	uint32_t path = extend(sample->caller_path, back_edge, 0);
	sample_count(sample, path, nowhere, METRIC_LOOP_BYTES,
		     (int64_t)back_edge->address - back_edge->immediate);
	sample_count(sample, path, nowhere, METRIC_LOOP_ACTUAL, (int64_t)actual_ns);
	sample_count(sample, path, nowhere, METRIC_LOOP_LEAST, (int64_t)least_ns);
}

static bool may_run_ahead(const struct thread *thread)
{
	uint64_t sampled_ns = thread->clock.sampled_ns;
	uint64_t allowed_ns = RUNAHEAD_CREDIT_NS + sampled_ns / RUNAHEAD_SHARE_DIVISOR +
			      MIN(sampled_ns, EARLY_NS) / EARLY_SHARE_DIVISOR;

	/* A pace takes two samples in a row, before the loop can start over. */
	return settings.source != SOURCE_NONE &&
	       (thread->runahead.spent_ns <= allowed_ns || thread->runahead.pace.is_waiting);
}

static bool may_look(const struct thread *thread)
{
	return thread->runahead.untimed_ns < thread->runahead.spent_ns / LOOK_SHARE_DIVISOR;
}

static void run_ahead(const struct sample *sample, struct machine machine,
		      struct runahead_request *request)
{
	struct runahead *state = &sample->thread->runahead;
	uint64_t start = cpu_ticks();

	runahead_run(state, &machine, request);
	for (size_t i = 0; i < state->timing_count; i++)
		count_timing(sample, &state->timings[i]);
	if (request->measure) {
		pages_note_timings(sample);
		count_pace(sample);
	}
	if (!request->measure && !state->trace.instruction)
		return;

	uint64_t cost_ns = MIN(ticks_to_ns(cpu_ticks() - start), MAX_RUN_NS) *
			   (sample->thread->hardware.is_open ? COST_FACTOR_BESIDE_PMU : 1);
	state->spent_ns += cost_ns;
	if (!request->measure)
		state->untimed_ns += cost_ns;
}

static void check_line_kept(const struct sample *sample, uint32_t path, struct location location,
			    uintptr_t address)
{
	int64_t picoseconds;

	if (probe_time(&sample->thread->runahead.probe, address, &picoseconds))
		sample_count(sample, path, location,
			     picoseconds < LOST_LINE_PS ? METRIC_LINE_KEPT : METRIC_LINE_LOST,
			     picoseconds);
}

static void count_unanalyzed(const struct sample *sample, uint32_t path, int64_t cpu_ns)
{
	sample_count(sample, path, (struct location){}, METRIC_TIME_UNANALYZED, cpu_ns);
}

static uint32_t count_at_instruction(const struct sample *sample, const struct instruction *at,
				     int64_t cpu_ns)
{
	struct thread *thread = sample->thread;
	struct trace *trace = &thread->runahead.trace;
	bool may_run = may_run_ahead(thread);
	struct runahead_request request = {.start = at,
					   .measure = PORT_MEASURES_LATENCY && may_run &&
						      !thread->hardware.is_open};
	struct value address = {};
	struct location location = {};
	struct machine machine;

	machine_init(&machine, sample->context, thread_random(thread));
	probe_begin(&thread->runahead.probe, thread_random(thread));

	struct blame blame = blame_find(at, sample->stack->frames[0].function, &machine);
	uint32_t path = extend(sample->caller_path, blame.instruction ? blame.instruction : at, 0);

	if (blame.instruction) {
		address = runahead_replay(&thread->runahead, &machine, &blame);
		location = sample_locate(sample, address, true);
		request.watched = location.object ? nullptr : blame.instruction;
	}
	if (address.known && location.object && request.measure && !thread->clock.is_cold &&
	    !blame.instruction->bypasses_caches && !thread_stack_holds(thread, address.bits))
		check_line_kept(sample, path, location, address.bits);
	bool looks_long = !request.measure && (may_run || may_look(thread)) &&
			  pattern_wants_long_look(blame.instruction, location.object);
	may_run = may_run || looks_long ||
		  (may_look(thread) && pattern_wants_look(blame.instruction, location.object));
	trace_begin(trace, may_run ? blame.instruction : nullptr, looks_long);
	if (address.known && location.object && blame.history_length)
		trace_add(trace, &thread->runahead.loops, blame.instruction, address.bits, 0, 0);
	if (request.measure || request.watched || trace->instruction)
		run_ahead(sample, machine, &request);

	struct value likely = address;
	/* The load has overwritten its own address. Its next execution or its base will do. */
	if (blame.instruction && request.watched && !address.known) {
		struct value base = blame_base(&blame, &machine), field = base;

		field.bits += (uint64_t)blame.instruction->displacement;
		location = sample_locate(sample, likely = request.watched_address, true);
		if (location.object)
			address = likely;
		else
			location = sample_locate(sample, likely = field, false);
		if (!location.object)
			location = sample_locate(sample, likely = base, false);
	}
	if (likely.known)
		pages_note_time(sample, location, likely.bits, cpu_ns);
	pattern_count(sample, trace, path, location);
	sample_count(sample, path,
		     blame.instruction
			     ? location_or_unknown(pattern_used_part(blame.instruction, location))
			     : location,
		     METRIC_TIME, cpu_ns);
	if (blame.is_unanalyzed)
		count_unanalyzed(sample, path, cpu_ns);
	if (address.known)
		sharing_check(sample,
			      &(struct sampled_access){blame.instruction, address.bits, path,
						       location, METRIC_SIDE_SAMPLED});
	else
		sharing_check_next(sample, at);
	return path;
}

uint32_t time_sample_count(struct sample *sample, uint64_t cpu_ns)
{
	const struct frame *leaf = &sample->stack->frames[0];
	const struct instruction *at = nullptr;

	sharing_tend_watch(sample);

	/* Inside the runtime's own hooks, the innermost frame is their caller's. */
	bool is_in_program = sample->stack->depth && leaf->pc == context_pc(sample->context);
	if (is_in_program && leaf->module)
		at = instruction_at(leaf->module, leaf->pc, nullptr);
	sample->caller_path = path_of_stack(sample->stack, at ? 1 : 0);
	if (!at &&
	    (sample->thread->probes.is_busy || address_is_of_gates(context_pc(sample->context)))) {
		sample_count(sample, PATH_ROOT, (struct location){}, METRIC_TIME_IN_PROBES,
			     (int64_t)cpu_ns);
		return sample->caller_path;
	}

	sample_count(sample, PATH_ROOT, (struct location){}, METRIC_TIME_CLASSIFIED,
		     (int64_t)cpu_ns);
	if (at)
		return count_at_instruction(sample, at, (int64_t)cpu_ns);
	sample_count(sample, sample->caller_path, (struct location){}, METRIC_TIME,
		     (int64_t)cpu_ns);
	if (is_in_program)
		count_unanalyzed(sample, sample->caller_path, (int64_t)cpu_ns);
	return sample->caller_path;
}
