#include "libprof/sources/pattern.h"

#include "libprof/arch/cpu.h"
#include "libprof/arch/instruction_cache.h"
#include "libprof/sources/pattern_classifier.h"
#include "profile/stride.h"

/* Each has a cell, and an instruction in a triangular loop has a new one all the time. */
#define STRIDES_PER_INSTRUCTION 12
/* Long looks begin after a trace that did not tell, and end with enough that did. */
#define ENOUGH_CLASSIFICATIONS 3
#define MAX_LONG_LOOKS 12

/* Of an instruction on an object. Threads race for it, which costs at most a cell. */
struct history {
	struct interned entry;
	atomic_bool was_sampled, was_followed, was_unclear;
	_Atomic uint8_t classified_count, long_looks, unused_lead;
	_Atomic int64_t last_step;
	_Atomic uint64_t details[STRIDES_PER_INSTRUCTION];
};

DEFINE_INTERN_TABLE(histories, struct history, 4096, 64 * 1024, "accesses with a pattern");

/* 0, for a stride that varies, once the instruction has had its share of them. */
static uint64_t detail_of(struct history *history, const struct access_pattern *pattern)
{
	uint64_t detail = stride_pack(pattern->stride, pattern->coverage.repeats);

	for (size_t i = 0; detail && i < STRIDES_PER_INSTRUCTION; i++) {
		if (!history->details[i])
			history->details[i] = detail;
		if (history->details[i] == detail)
			return detail;
	}
	return 0;
}

/* An instruction that goes from one variable to another says nothing about either. */
static bool stays_in(const struct sample *sample, const struct trace *trace, struct object *object)
{
	return sample_locate(sample, value_known(trace->visits[1].address), false).object == object;
}

static struct history *history_of(const struct instruction *instruction,
				  const struct object *object)
{
	return object ? intern(&histories, cached(instruction)->entry.id, object->entry.id)
		      : nullptr;
}

struct location pattern_used_part(const struct instruction *instruction, struct location location)
{
	const struct history *history = instruction && instruction->access_width > sizeof(uint64_t)
						? history_of(instruction, location.object)
						: nullptr;

	if (history)
		location.offset += history->unused_lead;
	return location;
}

bool pattern_wants_look(const struct instruction *instruction, const struct object *object)
{
	struct history *history = history_of(instruction, object);

	if (!history || history->was_followed)
		return false;
	return atomic_exchange(&history->was_sampled, true);
}

bool pattern_wants_long_look(const struct instruction *instruction, const struct object *object)
{
	struct history *history =
		object_may_be_large(object) ? history_of(instruction, object) : nullptr;

	return history && history->was_unclear &&
	       history->classified_count < ENOUGH_CLASSIFICATIONS &&
	       history->long_looks < MAX_LONG_LOOKS;
}

/* Threads share the counter, so it is left alone once it has said enough. */
static void count_up_to(_Atomic uint8_t *counter, uint8_t limit)
{
	if (*counter < limit)
		++*counter;
}

void pattern_count_stream(const struct sample *sample, const struct instruction *instruction,
			  int64_t step, uint32_t path, struct location location)
{
	struct history *history = step ? history_of(instruction, location.object) : nullptr;

	if (!history || history->was_followed)
		return;
	history->was_followed = true;
	sample_count_detail(sample, path, location, METRIC_SEQUENTIAL, stride_pack(step, 1),
			    LINE_BYTES);
}

void pattern_count(const struct sample *sample, const struct trace *trace, uint32_t path,
		   struct location location)
{
	struct history *history =
		trace->instruction ? history_of(trace->instruction, location.object) : nullptr;
	struct access_pattern pattern;

	if (!history)
		return;
	if (!history->was_followed)
		history->was_followed = true;
	if (trace->is_long)
		count_up_to(&history->long_looks, MAX_LONG_LOOKS);
	if (trace->instruction->is_bulk) {
		sample_count(sample, path, location, METRIC_SEQUENTIAL, LINE_BYTES);
	} else if (classify_access_pattern(trace, &history->last_step, &pattern) &&
		   (pattern.metric != METRIC_RANDOM || stays_in(sample, trace, location.object))) {
		sample_count_detail(sample, path, location, pattern.metric,
				    detail_of(history, &pattern), pattern.coverage.line_bytes);
		count_up_to(&history->classified_count, ENOUGH_CLASSIFICATIONS);
		if (pattern.coverage.unused_lead != history->unused_lead &&
		    pattern.metric == METRIC_STRIDED)
			history->unused_lead = (uint8_t)pattern.coverage.unused_lead;
	} else if (!history->was_unclear) {
		history->was_unclear = true;
	}
}

void patterns_after_fork(void)
{
	intern_clear(&histories);
}
