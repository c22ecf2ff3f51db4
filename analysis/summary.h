/* What a database says about its run as a whole, apart from the samples. */
#pragma once

#include "attrib/database.h"

/* Fewer samples than this rank nothing. */
#define MIN_SAMPLES_TO_RANK 25

struct summary {
	const struct process_info *main; /* the process that used the most CPU time */
	uint64_t ranks, processes, threads;
	bool has_ranks;
	bool has_time; /* false for an imported recording */
	double cpu_seconds; /* user and kernel */
	double user_seconds, handler_seconds;
	double missing_cpu_seconds; /* that the job used and no profile holds; NAN if unknown */
	double paused_seconds; /* by the wall clock, of the process that paused the longest */
	uint64_t lost_samples;
	bool is_complete;
	GPtrArray *warnings; /* interned strings */
};

void summary_init(struct summary *summary, const struct database *database);
void summary_destroy(struct summary *summary);

/* The first word of its command. Interned. */
const char *program_name(const struct process_info *process);
