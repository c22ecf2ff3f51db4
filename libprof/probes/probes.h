/* Function probes: see docs/probes.md. */
#pragma once

#include "libprof/process/lifecycle.h"
#include "profile/probe_state.h"

struct probe_outcome {
	uint64_t matched, changed, refused;
	/* Of the first function that was refused; the name lasts. */
	const char *refused_function;
	enum probe_state refusal;
};

/* Then each thread has a table. Context: async-signal-safe. */
static inline bool probes_are_possible(void)
{
	return settings.timed_globs || settings.counted_globs || settings.probe_file ||
	       settings.is_controlled;
}

/* Inserts those of the settings. Context: start-up. */
void probes_init(void);

/*
 * `wanted` is PROBE_OFF, PROBE_COUNTED or PROBE_TIMED. The glob also holds for libraries that are
 * loaded later. Context: an ordinary thread, tracked or not.
 */
struct probe_outcome probes_change(enum probe_state wanted, const char *glob);

struct site;

/* For its cost, unless a change is under way. Context: async-signal-safe. */
void probes_take_out(struct site *site);

/* Those that are in place. Context: async-signal-safe. */
uint64_t probes_count(void);

void probes_after_fork(void);
