/* What one sample has seen of one cache line. */
#pragma once

#include "libprof/objects/locate.h"
#include "profile/sharing.h"

/* Samples of two running threads are no further apart, on the slowest kernel tick. */
#define CLOSE_IN_TIME_NS (25 * NS_PER_MS)

struct line_visit {
	uintptr_t line; /* its first address */
	uint64_t ticks;
	struct location location; /* of the access */
	struct line_use use;
	uint64_t changed; /* a bit for each byte that others changed while the thread stood still */
	bool is_taken; /* others wrote to it meanwhile, with or without a change */
};
