/*
 * The one cursor through which stored bytes are read. A take that runs past the end or out of
 * range yields zero and marks the record malformed, so a decoder checks once, after its last take.
 */
#pragma once

#include <string.h>

#include "profile/format.h"

#define VARINT_MAX_SIZE 10UL

/* Returns how many bytes it takes. */
static inline size_t varint_encode(uint8_t *out, uint64_t value)
{
	size_t length = 0;

	for (; value >= 0x80; value >>= 7)
		out[length++] = (uint8_t)(value | 0x80);
	out[length++] = (uint8_t)value;
	return length;
}

static inline uint64_t zigzag(int64_t value)
{
	return ((uint64_t)value << 1) ^ (uint64_t)(value >> 63);
}

static inline int64_t unzigzag(uint64_t value)
{
	return (int64_t)((value >> 1) ^ -(value & 1));
}

struct record {
	uint64_t kind;
	const uint8_t *next, *end;
	bool malformed;
};

static inline uint64_t record_take(struct record *record)
{
	uint64_t value = 0;

	if (LIKELY(record->next < record->end && *record->next < 0x80))
		return *record->next++;
	for (unsigned shift = 0; shift < 64 && record->next < record->end; shift += 7) {
		uint8_t byte = *record->next++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	record->malformed = true;
	return 0;
}

static inline uint32_t record_take_below(struct record *record, uint32_t limit)
{
	uint64_t value = record_take(record);

	if (value < limit)
		return (uint32_t)value;
	record->malformed = true;
	return 0;
}

static inline int64_t record_take_signed(struct record *record)
{
	return unzigzag(record_take(record));
}

/* The string lives as long as the record. */
static inline const char *record_take_string(struct record *record)
{
	const uint8_t *start = record->next;
	const uint8_t *nul =
		memchr(start, 0, MIN((size_t)(record->end - start), STRING_MAX_SIZE + 1));

	if (!nul) {
		record->malformed = true;
		return "";
	}
	record->next = nul + 1;
	return (const char *)start;
}
