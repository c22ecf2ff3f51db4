/*
 * Latency without a PMU: interprets the instructions that the thread is about to run, on private
 * registers and with no store made, and times some of the accesses before the program gets to
 * them. docs/method.md explains which ones can be trusted.
 *
 * Context: a sample.
 */
#pragma once

#include "libprof/arch/blame.h"
#include "libprof/sources/loops.h"
#include "libprof/sources/pace.h"
#include "libprof/sources/probe.h"
#include "libprof/sources/trace.h"

#define RUNAHEAD_SITES 128
#define RUNAHEAD_RECENT_LINES 16
#define RUNAHEAD_MAX_TIMINGS 12
#define RUNAHEAD_MAX_CALLS 6

/* What one run has seen of one instruction. */
struct access_site {
	uint32_t instruction, run;
	uint32_t last_step;
	uint32_t last_distance;
	bool is_strided;
	int8_t dense_step; /* a steady step as long as the access itself, or 0 */
	uint8_t timings;
	uintptr_t lowest, highest; /* of its addresses */
	struct progression progression; /* of its addresses, or of its condition's distance */
};

/* Where a run is, relative to the sample's stack. */
struct excursion {
	uint8_t returns, call_count;
	const struct instruction *calls[RUNAHEAD_MAX_CALLS];
};

struct timing {
	const struct instruction *instruction;
	struct excursion excursion;
	uintptr_t address;
	int64_t picoseconds;
	bool is_extrapolated;
	int64_t stream_step; /* if it is plainly sequential; otherwise 0 */
};

/* A thread's own. */
struct runahead {
	struct probe probe;
	struct shadow shadow;
	struct loops loops;
	struct access_site sites[RUNAHEAD_SITES];
	uint32_t run;
	uint64_t spent_ns;
	uint64_t untimed_ns; /* of that */

	struct pace pace;

	struct trace trace; /* begun by the caller */
	struct stream_loop stream_loop;
	size_t timing_count;
	struct timing timings[RUNAHEAD_MAX_TIMINGS];
};

struct runahead_request {
	const struct instruction *start;
	bool measure;
	const struct instruction *watched; /* whose next data address is wanted; may be nullptr */
	struct value watched_address;
};

/* For a new thread or a forked child, whose sampled time starts from 0. */
static inline void runahead_reset(struct runahead *state)
{
	state->spent_ns = state->untimed_ns = 0;
	state->pace = (struct pace){};
}

/* Changes `machine`, and leaves its findings in `state`. Comes after probe_begin(). */
void runahead_run(struct runahead *state, struct machine *machine,
		  struct runahead_request *request);

/* The address that the blamed instruction used, if the instructions before it tell. */
struct value runahead_replay(struct runahead *state, const struct machine *machine,
			     const struct blame *blame);
