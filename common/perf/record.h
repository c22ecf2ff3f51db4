/* perf's records, from a ring or from a file. Context: async-signal-safe. */
#pragma once

#include <linux/perf_event.h>
#include <string.h>

#include "base/util.h"

/* A take past the end yields zeros and sets `overrun`. Nothing need be aligned. */
struct byte_cursor {
	const uint8_t *next, *end;
	bool overrun;
};

/* nullptr on an overrun. */
static inline const uint8_t *cursor_skip(struct byte_cursor *cursor, uint64_t count, size_t size)
{
	const uint8_t *start = cursor->next;

	cursor->overrun |= count > (size_t)(cursor->end - start) / size;
	if (cursor->overrun)
		return nullptr;
	cursor->next += count * size;
	return start;
}

/* A little-endian number of up to 8 bytes. */
static inline uint64_t cursor_take(struct byte_cursor *cursor, size_t size)
{
	const uint8_t *bytes = cursor_skip(cursor, size, 1);
	uint64_t value = 0;

	if (bytes)
		memcpy(&value, bytes, size);
	return value;
}

/* The body of a record, after its header. */
struct perf_record {
	uint32_t type;
	uint16_t misc;
	struct byte_cursor body;
};

/* False if the next bytes are no whole record. */
bool perf_record_take(struct byte_cursor *cursor, struct perf_record *record);

/* Fields that the event does not record are 0. */
struct perf_sample {
	uint64_t id, ip, time, address, period, data_source;
	uint64_t event_config; /* perf_event_attr.config of the event that produced it */
	uint32_t pid, tid, weight;
	bool has_weight;
	struct byte_cursor call_chain, raw;
};

/* False if the record is too short for the event's layout. */
bool perf_sample_parse(const struct perf_record *record, const struct perf_event_attr *attributes,
		       struct perf_sample *sample);

/* The samples that a record of loss reports; 0 for any other record. */
uint64_t perf_record_losses(const struct perf_record *record);
