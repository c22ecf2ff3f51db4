/* Exact counts and times: of probed functions, MPI calls and OpenMP regions. */
#pragma once

#include "analysis/places/call_path.h"
#include "profile/probe_state.h"

#define SMALL_MESSAGE_BITS 10

enum timer_kind {
	TIMER_PROBE,
	TIMER_MPI_CALL,
	TIMER_REGION,
	TIMER_KIND_COUNT,
};

struct timer_variable {
	const struct variable *variable;
	double stall_seconds;
};

/* Summed over ranks and threads. No time is negative, and one that was not measured is NAN. */
struct timer {
	enum timer_kind kind;
	const char *name; /* of the function, routine or construct */
	const struct place *place; /* the function's entry, or the user's line; may be nullptr */
	const struct db_object *object; /* the first of its objects, which keeps its spreads */
	uint64_t calls; /* of a parallel region, how often it was opened */
	double seconds; /* of a parallel region, from fork to join */
	double wait_seconds; /* of an MPI call or a region, over all of its threads */
	struct db_spread *ranks; /* of `seconds`; nullptr with one rank, or without time */
	struct db_spread *threads; /* alike, by their numbers; of a parallel region, of the work */
	GArray *by_thread; /* of a region: struct db_thread_time, by number */
	/* Of the CPU time in which its calls were counted, and timed. Pauses take it above 1. */
	double run_share, timed_share;

	/* Of a probe. */
	uint64_t timed_calls;
	double self_seconds, cost_seconds;
	double ns_in_state[PROBE_TIMED + 1]; /* of CPU time */
	bool was_inserted, was_timed, was_removed, was_over_budget;
	bool has_refused_clone; /* whose calls are missing */
	GArray *variables; /* of struct timer_variable, by falling stall; nullptr for none */

	/* Of an MPI call. */
	uint64_t bytes_sent, bytes_received, messages, small_messages;

	/* Of a region. */
	bool is_parallel;
	double work_seconds;
};

struct refusal {
	const char *function;
	enum probe_state state;
};

struct timers {
	GPtrArray *of_kind[TIMER_KIND_COUNT]; /* by falling time, and then calls */
	/* That of MPI calls and of regions, even if there were none; 0 if they were never timed. */
	double run_shares[TIMER_KIND_COUNT];
	GArray *refusals; /* by reason, and then function */
	GPtrArray *unmatched_globs;
	GPtrArray *unused; /* only to own them */
	struct timer **by_object; /* indexed by the object's number; nullptr for what is no timer */
};

/* An MPI call inside one of the `wrappers` goes by the line that calls that. */
void timers_find(struct timers *timers, const struct database *database, struct places *places,
		 char *const *wrappers, double cpu_seconds);
void timers_destroy(struct timers *timers);

static inline bool timers_exist(const struct timers *timers)
{
	return timers->of_kind[TIMER_PROBE]->len || timers->of_kind[TIMER_MPI_CALL]->len ||
	       timers->of_kind[TIMER_REGION]->len;
}

/* False if all of the function's calls may have gone to a clone that was refused. */
static inline bool timer_has_call_count(const struct timer *timer)
{
	return timer->calls || !timer->has_refused_clone;
}

static inline bool timer_is_partial(const struct timer *timer)
{
	return timer->was_over_budget || timer->has_refused_clone ||
	       ((timer->was_timed || timer->timed_calls) && timer->timed_calls < timer->calls);
}

/* Whether a run's share is to be told. */
static inline bool is_part_of_run(double share)
{
	return share > 0 && share < 0.995;
}

/* The metric whose cells add up to its calls and seconds. */
static inline enum metric timer_metric(const struct timer *timer)
{
	return timer->is_parallel ? METRIC_OPENED : METRIC_CALLS;
}

static inline double timer_seconds(double ns)
{
	return MAX(ns, 0) / NS_PER_SECOND;
}

static inline double thread_work_seconds(const struct db_thread_time *time)
{
	return timer_seconds((double)time->ns - (double)time->wait_ns);
}
