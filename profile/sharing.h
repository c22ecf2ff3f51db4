/* The details of the sharing metrics, which docs/sharing.md specifies. */
#pragma once

#include "profile/format.h"

#define SHARING_TAG_BITS 15
#define SHARING_THREADS 1024

/* The detail of METRIC_SHARING_CHECK: what was found on the line that a thread had just used. */
enum check_outcome {
	CHECK_FIRST_LOAD, /* no sample has been there lately */
	CHECK_FIRST_STORE,
	CHECK_NOT_SHARED, /* the last one there was this thread's, or the data is written */
	CHECK_READ_BY_OTHER,
	CHECK_CONTENDED_APART,
	CHECK_CONTENDED_SAME_BYTES,
	CHECK_OUTCOME_COUNT,
};

/* The detail of the METRIC_SIDE_ metrics: one thread's use of a contended line. */
struct line_use {
	unsigned tag; /* alike for all that use the line */
	unsigned thread;
	unsigned position, bytes; /* within the line; at least one byte */
	bool writes;
};

/* Sizes are kept as powers of two. */
static inline uint64_t line_use_pack(struct line_use use)
{
	return (uint64_t)use.tag << 20 | use.thread % SHARING_THREADS << 10 | use.position << 4 |
	       (31U - (unsigned)__builtin_clz(use.bytes)) << 1 | use.writes;
}

static inline struct line_use line_use_unpack(uint64_t detail)
{
	return (struct line_use){(detail >> 20) % (1U << SHARING_TAG_BITS),
				 (detail >> 10) % SHARING_THREADS, (detail >> 4) % 64,
				 1U << (detail >> 1) % 8, detail & 1};
}
