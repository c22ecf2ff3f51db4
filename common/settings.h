/*
 * What the user asks of a run. The launcher turns its options into MEMWHERE_* variables and
 * checks them with the parser that the runtime then uses.
 */
#pragma once

#include "profile/format.h"

#define ENV_OUTPUT "MEMWHERE_OUTPUT"
#define ENV_SOURCE "MEMWHERE_SOURCE"
#define ENV_CLOCK "MEMWHERE_CLOCK"
#define ENV_RATE "MEMWHERE_RATE"
#define ENV_RANKS "MEMWHERE_RANKS"
#define ENV_COUNTER "MEMWHERE_COUNTER"
#define ENV_QUIET "MEMWHERE_QUIET"
#define ENV_PROBE "MEMWHERE_PROBE"
#define ENV_COUNT "MEMWHERE_COUNT"
#define ENV_PROBE_FILE "MEMWHERE_PROBE_FILE"
#define ENV_BUDGET "MEMWHERE_BUDGET"
#define ENV_TRACE "MEMWHERE_TRACE"
#define ENV_TRACE_LIMIT "MEMWHERE_TRACE_LIMIT"
#define ENV_COPY_LIMIT "MEMWHERE_COPY_LIMIT"
#define ENV_MPI "MEMWHERE_MPI"
#define ENV_OPENMP "MEMWHERE_OPENMP"
#define ENV_CONTROL "MEMWHERE_CONTROL"
#define ENV_PAUSED "MEMWHERE_PAUSED"

/* A comma may be part of a C++ name. */
#define GLOB_SEPARATOR ";"

#define RATE_DEFAULT 250
#define RATE_MAX 20000
#define TRACE_LIMIT_DEFAULT_MIB 1024
#define COPY_LIMIT_DEFAULT_MIB 512

struct settings {
	const char *output; /* nullptr: name the directory after the program */
	const char *ranks; /* nullptr: every rank */
	const char *counters; /* names, separated by commas; may be nullptr */
	const char *timed_globs, *counted_globs, *probe_file; /* each may be nullptr */
	bool traces, times_mpi, times_openmp, is_controlled, starts_paused;
	enum access_source source;
	enum clock_kind clock;
	unsigned rate;
	double budget; /* for probes, as a fraction of the time; 0 for none */
	uint64_t trace_limit_bytes; /* of one process */
	uint64_t copy_limit_bytes; /* of a job's copies of binaries; 0 disables them */
};

/* Like getenv(), which a program may replace with its own, as bash does. Empty is unset. */
const char *environment_get(const char *name);
/* On unless it is unset or 0. */
bool environment_switch(const char *variable);

#define BUDGET_PROBLEM \
	"--budget takes a percentage in plain digits, above 0 and up to 1000, such as 5 or 2.5%"

/* As a fraction; 0 if the text is no budget. */
double budget_from_text(const char *text);

/* Returns nullptr, or what is wrong. A wrong setting keeps its default. */
const char *settings_read(struct settings *settings);

/* How many of the ranks from `first` to `last` the settings select. */
uint64_t settings_count_ranks(const struct settings *settings, uint64_t first, uint64_t last);
