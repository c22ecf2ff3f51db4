/* How long heap blocks live, and how much of the large ones is never touched. */
#pragma once

#include <sys/types.h>

#include "libprof/objects/blocks.h"
#include "libprof/objects/objects.h"

#define FOOTPRINT_LARGE_BYTES (1UL << 20)

/* Counts the time in which any thread runs. It moves only at samples, and so is cheap to read. */
extern _Atomic uint32_t footprint_clock_ms;

/* Context: a sample, for `cpu_ns` of time. */
void footprint_tick(uint64_t cpu_ns);

/* Kilobytes held, times milliseconds, up to now. Context: async-signal-safe. */
static inline uint64_t footprint_held(const struct object *object, int64_t live_bytes,
				      uint32_t milliseconds)
{
	return object->held_kb_ms + (uint64_t)MAX(live_bytes, 0) / 1024 * milliseconds;
}

/* Context: a hook. */
ALWAYS_INLINE void footprint_change(struct object *object, int64_t bytes)
{
	int64_t before =
		atomic_fetch_add_explicit(&object->live_bytes, bytes, memory_order_relaxed);
	uint32_t now_ms = atomic_load_explicit(&footprint_clock_ms, memory_order_relaxed);
	uint32_t then_ms = atomic_load_explicit(&object->changed_at_ms, memory_order_relaxed);

	if (UNLIKELY(now_ms > then_ms) &&
	    atomic_compare_exchange_strong(&object->changed_at_ms, &then_ms, now_ms))
		object->held_kb_ms = footprint_held(object, before, now_ms - then_ms);
}

/* An estimate, for FOOTPRINT_LARGE_BYTES or more; -1 if unmapped. Context: async-signal-safe. */
ssize_t footprint_untouched_bytes(uintptr_t start, size_t size);

struct thread;

/* For blocks from FOOTPRINT_LARGE_BYTES. Context: a hook. */
void footprint_note_block(const struct block *block);
void footprint_check_block(const struct thread *thread, const struct block *block);

/* Checks the large blocks that were never freed. Context: async-signal-safe. */
void footprint_at_exit(const struct thread *thread);

void footprint_after_fork(void);
