#include "libprof/sources/pattern_classifier.h"

/* An access under a condition skips some elements. */
#define MAX_STEP_MULTIPLE 4
#define MAX_INTERLEAVED 9
/* A shorter contiguous run is one record, and ends before the prefetcher starts. */
#define SHORT_RUN_BYTES (8 * LINE_BYTES)
/* Runs that lie closer than this many of their lengths are one stream. */
#define RUN_SPACING 4
#define SMALL_STEP_BYTES (2 * LINE_BYTES)
#define MIN_STEP_COUNT 3

/* Some of a trace's visits, and the steps between them. */
struct step_sequence {
	size_t count;
	struct step {
		int64_t bytes;
		uint8_t from, to;
		bool is_dependent; /* on what the visit before it loaded */
	} steps[TRACE_VISITS];
};

static struct step get_step_between(const struct trace *trace, size_t from, size_t to)
{
	const struct visit *visits = trace->visits;

	return (struct step){(int64_t)(visits[to].address - visits[from].address), (uint8_t)from,
			     (uint8_t)to, visits[to].depth > visits[from].depth};
}

static void collect_nonzero_steps(struct step_sequence *sequence, const struct trace *trace)
{
	sequence->count = 0;
	for (size_t i = 1; i < trace->visit_count; i++) {
		struct step step = get_step_between(trace, i - 1, i);

		if (step.bytes && !trace->visits[i].follows_skip)
			sequence->steps[sequence->count++] = step;
	}
}

/* If an inner loop covers only one small record, keeps the steps between records. */
static void join_short_runs(struct step_sequence *sequence, const struct trace *trace)
{
	struct step_sequence joined;
	size_t start = 0, jumps = 0;

	joined.count = 0;
	for (size_t i = 0; i < sequence->count; i++) {
		struct step step = sequence->steps[i];

		if (magnitude(step.bytes) <= LINE_BYTES)
			continue;

		uint64_t run_bytes = magnitude(get_step_between(trace, start, step.from).bytes);
		if (run_bytes >= SHORT_RUN_BYTES ||
		    (run_bytes >= SMALL_STEP_BYTES &&
		     magnitude(step.bytes) < RUN_SPACING * run_bytes))
			return;
		if (jumps++)
			joined.steps[joined.count++] = get_step_between(trace, start, step.to);
		start = step.to;
	}
	/* An extended run meets few records; the steps within them are not its pattern. */
	if (joined.count >= 2 ? 2 * jumps <= sequence->count + 1
			      : trace->is_long && jumps && 2 * jumps <= sequence->count)
		*sequence = joined;
}

/* Returns the step that most others equal or are a small multiple of, or nullptr. */
static const struct step *find_dominant_step(const struct step_sequence *sequence,
					     int64_t previous_step)
{
	const struct step *best = nullptr;
	size_t max_count = 1, agreeing = 0;

	for (size_t i = 0; i + max_count <= sequence->count; i++) {
		int64_t bytes = sequence->steps[i].bytes;
		/* A loop with a long body shows only a step or two in each run. */
		size_t equal = sequence->count < MIN_STEP_COUNT && bytes == previous_step;

		for (size_t j = i; j < sequence->count; j++)
			equal += sequence->steps[j].bytes == bytes;
		if (bytes && equal > max_count) {
			max_count = equal;
			best = &sequence->steps[i];
		}
	}
	for (size_t i = 0; best && i < sequence->count; i++) {
		int64_t bytes = sequence->steps[i].bytes;

		if (bytes == best->bytes) {
			agreeing++;
		} else if ((bytes < 0) == (best->bytes < 0)) {
			uint64_t small = MIN(magnitude(bytes), magnitude(best->bytes));
			uint64_t large = MAX(magnitude(bytes), magnitude(best->bytes));

			agreeing +=
				small && large % small == 0 && large / small <= MAX_STEP_MULTIPLE;
		}
	}
	return 3 * agreeing >= 2 * sequence->count || sequence->count < MIN_STEP_COUNT ? best
										       : nullptr;
}

/* Returns the step of streams that one instruction accesses in turn, or a step of 0 bytes. */
static struct step find_interleaved_step(const struct step_sequence *sequence,
					 const struct trace *trace)
{
	for (size_t lag = 2; lag <= MAX_INTERLEAVED && lag + MIN_STEP_COUNT <= sequence->count;
	     lag++) {
		struct step step =
			get_step_between(trace, sequence->steps[0].from, sequence->steps[lag].from);
		size_t i = 1;

		while (i + lag < sequence->count && get_step_between(trace, sequence->steps[i].from,
								     sequence->steps[i + lag].from)
								    .bytes == step.bytes)
			i++;
		if (i > MIN_STEP_COUNT || i + lag == sequence->count)
			return step;
	}
	return (struct step){};
}

static struct coverage compute_step_coverage(const struct trace *trace, struct step step,
					     uint64_t period)
{
	return coverage_of(trace, step.from, 2U * step.to - step.from,
			   trace->visits[step.to].address, period);
}

static struct access_pattern classify_constant_step(const struct trace *trace, struct step step)
{
	const struct instruction *instruction = trace->instruction;
	struct coverage coverage = compute_step_coverage(trace, step, magnitude(step.bytes));
	int64_t stride = step.bytes / coverage.repeats;

	/* Only a gather's first lane is known. The others lie between its successive addresses. */
	if (instruction->lanes > 1) {
		stride = stride % instruction->lanes ? 0 : stride / instruction->lanes;
		coverage.is_whole = magnitude(stride) == instruction->access_width;
		coverage.line_bytes = instruction->access_width * LINE_BYTES /
				      (stride ? MIN(magnitude(stride), LINE_BYTES) : LINE_BYTES);
	}
	return (struct access_pattern){coverage.is_whole ? METRIC_SEQUENTIAL : METRIC_STRIDED,
				       stride, coverage};
}

static struct access_pattern classify_irregular_steps(const struct step_sequence *sequence,
						      const struct trace *trace)
{
	struct access_pattern pattern = {
		METRIC_RANDOM, 0,
		compute_step_coverage(trace, sequence->steps[sequence->count / 2], 0)};
	size_t dependent = 0, up = 0, down = 0;

	for (size_t i = 0; i < sequence->count; i++) {
		const struct step *step = &sequence->steps[i];

		/* A load deepens a chain only once it has been seen to move. */
		dependent += i && step->is_dependent;
		if (magnitude(step->bytes) <= SMALL_STEP_BYTES)
			*(step->bytes > 0 ? &up : &down) += 1;
	}
	if (8 * MAX(up, down) >= 7 * sequence->count)
		pattern.metric = METRIC_SEQUENTIAL;
	else if (2 * dependent >= sequence->count)
		pattern.metric = METRIC_CHASE;
	return pattern;
}

/* A short loop is a stream only if its next pass is seen to go on near where this one ends. */
static bool may_be_one_record(const struct trace *trace, uint64_t step_bytes)
{
	uint64_t iterations = MIN(trace->iterations_left, SHORT_RUN_BYTES) + TRACE_BOUND_VISIT + 1;
	bool has_next_pass = trace->visit_count > iterations;

	for (size_t i = 0; i + TRACE_BOUND_VISIT < trace->visit_count; i++)
		has_next_pass |= trace->visits[i].follows_skip;
	return iterations * step_bytes < SHORT_RUN_BYTES &&
	       (!has_next_pass ||
		magnitude(get_step_between(trace, 0, trace->visit_count - 1).bytes) >
			TRACE_VISITS * SHORT_RUN_BYTES);
}

/* The indexes of a mesh have a few equal steps in a row, which are no stride. */
static bool is_coincidental_stride(const struct step_sequence *sequence, const struct trace *trace,
				   const struct step *step)
{
	size_t others = 0;

	if (!trace->visits[step->to].depth || magnitude(step->bytes) <= LINE_BYTES)
		return false;
	for (size_t i = 0; i < sequence->count; i++)
		others += sequence->steps[i].bytes != step->bytes;
	return sequence->count <= MIN_STEP_COUNT || 4 * others >= sequence->count;
}

bool classify_access_pattern(const struct trace *trace, _Atomic int64_t *previous_step,
			     struct access_pattern *pattern)
{
	struct step_sequence sequence;

	collect_nonzero_steps(&sequence, trace);
	if (!sequence.count) {
		*pattern = (struct access_pattern){.metric = METRIC_IN_PLACE};
		return trace->visit_count > MIN_STEP_COUNT;
	}
	join_short_runs(&sequence, trace);
	if (!sequence.count)
		return false;

	const struct step *dominant = find_dominant_step(&sequence, *previous_step);
	struct step step = dominant ? *dominant : find_interleaved_step(&sequence, trace);

	if (sequence.count < MIN_STEP_COUNT)
		*previous_step = sequence.steps[0].bytes;
	if (dominant ? is_coincidental_stride(&sequence, trace, dominant) : sequence.count < 2)
		return false;
	*pattern = step.bytes ? classify_constant_step(trace, step)
			      : classify_irregular_steps(&sequence, trace);
	return pattern->metric != METRIC_SEQUENTIAL ||
	       !may_be_one_record(trace,
				  MAX(magnitude(step.bytes), trace->instruction->access_width));
}
