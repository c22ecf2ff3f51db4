/*
 * Classifies an instruction's successive addresses by the rules of docs/patterns.md. It keeps no
 * state. Context: any.
 */
#pragma once

#include "libprof/sources/coverage.h"
#include "profile/format.h"

struct access_pattern {
	enum metric metric; /* METRIC_SEQUENTIAL, _STRIDED, _RANDOM, _CHASE or _IN_PLACE */
	int64_t stride; /* in bytes; 0 if it is not constant */
	struct coverage coverage;
};

/*
 * Sets `pattern` from `trace`, and returns false if the trace is inconclusive.
 *
 * A trace with only one or two steps stores its first in `previous_step`, so that the next trace
 * of the same instruction can confirm the stride. Its initial value is 0.
 */
bool classify_access_pattern(const struct trace *trace, _Atomic int64_t *previous_step,
			     struct access_pattern *pattern);
