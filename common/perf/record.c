#include "common/perf/record.h"

#define WORD sizeof(uint64_t)
/* Later than some kernel headers. */
#define FORMAT_LOST (1U << 4)
#define BRANCH_HARDWARE_INDEX (1U << 17)
#define BRANCH_COUNTERS (1U << 19)

bool perf_record_take(struct byte_cursor *cursor, struct perf_record *record)
{
	record->type = (uint32_t)cursor_take(cursor, sizeof(uint32_t));
	record->misc = (uint16_t)cursor_take(cursor, sizeof(uint16_t));

	uint64_t size = cursor_take(cursor, sizeof(uint16_t)) - sizeof(struct perf_event_header);
	const uint8_t *body = cursor_skip(cursor, size, 1);
	if (body)
		record->body = (struct byte_cursor){body, body + size, false};
	return body != nullptr;
}

static uint64_t take_if(struct byte_cursor *cursor, uint64_t is_present)
{
	return is_present ? cursor_take(cursor, WORD) : 0;
}

/* A count of `count_size` bytes, and so many elements. */
static struct byte_cursor take_array(struct byte_cursor *cursor, size_t count_size,
				     size_t element_size)
{
	const uint8_t *start = cursor_skip(cursor, cursor_take(cursor, count_size), element_size);

	return (struct byte_cursor){start, start ? cursor->next : nullptr, false};
}

static void skip_counter_values(struct byte_cursor *cursor, uint64_t format)
{
	uint64_t count = format & PERF_FORMAT_GROUP ? cursor_take(cursor, WORD) : 1;

	take_if(cursor, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
	take_if(cursor, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	cursor_skip(cursor, count,
		    WORD * (1 + !!(format & PERF_FORMAT_ID) + !!(format & FORMAT_LOST)));
}

static void skip_machine_state(struct byte_cursor *cursor, const struct perf_event_attr *attributes)
{
	uint64_t type = attributes->sample_type;

	if (type & PERF_SAMPLE_BRANCH_STACK) {
		uint64_t count = cursor_take(cursor, WORD);

		take_if(cursor, attributes->branch_sample_type & BRANCH_HARDWARE_INDEX);
		cursor_skip(cursor, count,
			    WORD * (attributes->branch_sample_type & BRANCH_COUNTERS ? 4 : 3));
	}
	if (take_if(cursor, type & PERF_SAMPLE_REGS_USER))
		cursor_skip(cursor, (uint64_t)__builtin_popcountll(attributes->sample_regs_user),
			    WORD);
	if (type & PERF_SAMPLE_STACK_USER) {
		struct byte_cursor stack = take_array(cursor, WORD, 1);

		take_if(cursor, stack.next != stack.end);
	}
}

bool perf_sample_parse(const struct perf_record *record, const struct perf_event_attr *attributes,
		       struct perf_sample *sample)
{
	struct byte_cursor body = record->body, *cursor = &body;
	uint64_t type = attributes->sample_type;

	*sample = (struct perf_sample){.id = take_if(cursor, type & PERF_SAMPLE_IDENTIFIER)};
	sample->event_config = attributes->config;
	sample->ip = take_if(cursor, type & PERF_SAMPLE_IP);

	uint64_t task = take_if(cursor, type & PERF_SAMPLE_TID);
	sample->pid = (uint32_t)task;
	sample->tid = (uint32_t)(task >> 32);
	sample->time = take_if(cursor, type & PERF_SAMPLE_TIME);
	sample->address = take_if(cursor, type & PERF_SAMPLE_ADDR);
	sample->id |= take_if(cursor, type & PERF_SAMPLE_ID);
	take_if(cursor, type & PERF_SAMPLE_STREAM_ID);
	take_if(cursor, type & PERF_SAMPLE_CPU);
	sample->period = take_if(cursor, type & PERF_SAMPLE_PERIOD);
	if (type & PERF_SAMPLE_READ)
		skip_counter_values(cursor, attributes->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		sample->call_chain = take_array(cursor, WORD, WORD);
	if (type & PERF_SAMPLE_RAW)
		sample->raw = take_array(cursor, sizeof(uint32_t), 1);
	skip_machine_state(cursor, attributes);
	/* Both layouts have the latency of the access in their low half. */
	sample->has_weight = type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT);
	sample->weight = (uint32_t)take_if(cursor, sample->has_weight);
	sample->data_source = take_if(cursor, type & PERF_SAMPLE_DATA_SRC);
	return !cursor->overrun;
}

uint64_t perf_record_losses(const struct perf_record *record)
{
	struct byte_cursor body = record->body;

	take_if(&body, record->type == PERF_RECORD_LOST);
	return take_if(&body, record->type == PERF_RECORD_LOST ||
				      record->type == PERF_RECORD_LOST_SAMPLES);
}
