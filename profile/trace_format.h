/*
 * A process's trace, as docs/tracing.md specifies it: a file header, then chunks that threads
 * append as their buffers fill. Each chunk decodes without the others.
 */
#pragma once

#include "profile/format.h"

/* In the place of the profile's. */
#define TRACE_SUFFIX ".mwt"
#define TRACE_VERSION 1
#define TRACE_CHUNK_MAX_SIZE (256 * 1024UL)
/* As the thread of an empty chunk: all events up to its time have been written. */
#define TRACE_ALL_THREADS UINT32_MAX

/* The three clocks, read at one moment. */
struct trace_clocks {
	uint64_t ticks, monotonic_ns, realtime_ns;
};

struct trace_chunk_header {
	uint32_t checksum; /* CRC-32 of the rest of the header and the events */
	uint32_t size; /* of the events */
	uint32_t thread;
	uint32_t follows_gap; /* events of this thread were dropped just before */
	struct trace_clocks clocks;
};

/*
 * An item is a varint of its kind and a value. The timed kinds, up to TRACE_THREAD_END, are
 * followed by a signed varint of the ticks since the one before. Their value is the signed
 * difference of their object from the one before.
 */
enum trace_item {
	TRACE_NOTHING = 0, /* never stored */
	TRACE_ENTER = 1,
	TRACE_EXIT = 2,
	TRACE_SEND = 3,
	TRACE_RECEIVE = 4,
	TRACE_THREAD_END = 5,
	/* Of the thread's next message, which may be in its next chunk. */
	TRACE_ENVELOPE = 6, /* the peer's rank << 32 | the tag */
	TRACE_BYTES = 7,
};

#define TRACE_ITEM_BITS 3
#define TRACE_ITEM_MASK ((1U << TRACE_ITEM_BITS) - 1)
