/* What was sampled for something: a variable, a line, a thread. */
#pragma once

#include "analysis/stall/evidence.h"
#include "common/counters.h"

/* The evidence is kept apart, since it is too large for each of a job's threads to have its own. */
struct amounts {
	uint64_t time_samples;
	double cpu_seconds, stall_seconds, wait_seconds;
	double unanalyzed_seconds; /* the part of `cpu_seconds` whose stall is unknown */
	double counters[MAX_COUNTERS]; /* in the order of struct variables */
	/* From amounts_conclude(). */
	uint64_t access_samples;
	double summed_latency_ns;
	double latency_ns; /* the mean; NAN if no access was timed */
};

/* `stall_part` matters only for time samples. */
void amounts_add(struct amounts *amounts, struct evidence *evidence, const struct db_cell *cell,
		 double stall_part);
/* After the last cell. */
void amounts_conclude(struct amounts *amounts, const struct evidence *evidence,
		      const struct process_info *machine);

/* 0 of nothing is 0. */
static inline double share_of(double part, double whole)
{
	return whole > 0 ? part / whole : 0;
}

/* Of `whole`'s stall. Without time samples, of its summed latency; without that, of its samples. */
double amounts_share(const struct amounts *part, const struct amounts *whole);
