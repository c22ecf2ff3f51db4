/*
 * A lock that cannot hang the program: whoever wants it says how long to try, and gives up data
 * on failure. Context: async-signal-safe.
 */
#pragma once

#include <stdatomic.h>

#include "libprof/support/sys.h"

/*
 * A sample never sleeps: at most it retries for about as long as it takes itself. A hook may,
 * since its result lasts for the life of a variable.
 */
#define PATIENCE_NONE 0
#define PATIENCE_SAMPLE 60000
#define PATIENCE_HOOK (200 * NS_PER_MS)

struct lock {
	atomic_bool held;
};

static inline bool lock_try(struct lock *lock, uint64_t patience_ns)
{
	uint64_t deadline = 0;

	while (atomic_exchange_explicit(&lock->held, true, memory_order_acquire)) {
		if (!patience_ns)
			return false;

		uint64_t now = sys_clock_ns(CLOCK_MONOTONIC);
		if (!deadline)
			deadline = now + patience_ns;
		if (!now || now > deadline)
			return false;
		/* Sleep rather than yield, so that a holder of lower priority gets to run. */
		if (patience_ns > PATIENCE_SAMPLE)
			sys_sleep(1000);
	}
	return true;
}

static inline void lock_release(struct lock *lock)
{
	atomic_store_explicit(&lock->held, false, memory_order_release);
}
