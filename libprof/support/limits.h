/* Counts how often a fixed limit has cost data, for the report. Context: async-signal-safe. */
#pragma once

#include <stdatomic.h>

#include "base/util.h"

struct limit {
	const char *description; /* for users, such as "call paths"; nullptr if nothing is lost */
	_Atomic uint64_t hit_count;
	struct limit *next;
};

/* Those that have been reached. */
extern struct limit *_Atomic reached_limits;

ALWAYS_INLINE void limit_count_hit(struct limit *limit)
{
	if (!limit->description || limit->hit_count++)
		return;
	limit->next = reached_limits;
	while (!atomic_compare_exchange_weak(&reached_limits, &limit->next, limit))
		continue;
}

#define COUNT_LIMIT_HIT(description_)                                         \
	do {                                                                  \
		static struct limit limit_ = {.description = (description_)}; \
		limit_count_hit(&limit_);                                     \
	} while (0)

/* Each limit that has been reached, with its count; empty if there is none. One caller at a time.
 */
const char *limits_describe(void);

void limits_after_fork(void);
