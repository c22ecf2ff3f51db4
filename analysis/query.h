/* The one layer that derives figures from a database's sums. Every view is drawn from it. */
#pragma once

#include "analysis/rows.h"
#include "analysis/stacks.h"
#include "analysis/summary.h"
#include "analysis/time/runtime_time.h"
#include "analysis/time/timers.h"
#include "analysis/variables/variables.h"

enum grouping {
	BY_VARIABLE,
	BY_FIELD,
	BY_LINE,
	BY_FUNCTION,
	BY_PATH,
	BY_SITE,
	BY_THREAD,
	BY_RANK,
	BY_PROBE, /* these are in the order of enum timer_kind */
	BY_MPI,
	BY_REGION,
	GROUPING_COUNT,
};

extern const char *const grouping_names[GROUPING_COUNT + 1];
extern const char *const sort_key_names[SORT_KEY_COUNT + 1];

struct query {
	enum grouping grouping;
	enum sort_key sort;
	const char *variable, *under; /* filters; may be nullptr */
	char *const *wrappers; /* patterns; nullptr, or ending in nullptr */
	bool with_stacks;
	unsigned rows_wanted; /* the answer may lack those after so many; 0 for all */
};

typedef struct answer {
	struct query query;
	struct summary summary;
	struct amounts total; /* under the function asked for, if any; of all variables */
	struct evidence evidence; /* of that total */
	double cpu_seconds; /* that total's, with the kernel's time where it can be counted */
	double kernel_seconds;
	double allocator_seconds; /* of the whole run */
	struct runtime_time runtimes; /* alike */
	const struct place *serial_line; /* alike; may be nullptr */
	double partial_path_share, unknown_share;
	double unanalyzed_share; /* of that total's sampled time; NAN if it was not recorded */
	struct time_axis time_axis;
	struct page_totals pages;
	GPtrArray *variables; /* those that pass the filters, sorted */
	GPtrArray *rows; /* sorted; empty when grouping by variable or by timers */
	guint rows_left_out;
	struct timers timers; /* of the whole run, whatever the filters */
	struct stacks *stacks; /* that pass the filters; nullptr unless the query asks for them */

	GStringChunk *thread_labels; /* too many to intern */
	struct places *places;
	struct variables all_variables;
} Answer;

static inline bool grouping_needs_threads(enum grouping grouping)
{
	return grouping == BY_THREAD || grouping == BY_RANK;
}

static inline bool grouping_is_of_timers(enum grouping grouping)
{
	return grouping >= BY_PROBE;
}

static inline enum timer_kind grouping_timer_kind(enum grouping grouping)
{
	return (enum timer_kind)(grouping - BY_PROBE);
}

/* The database must outlive the answer. */
struct answer *query_run(const struct database *database, const struct query *query,
			 GError **error);
void answer_free(struct answer *answer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Answer, answer_free)

/* Whether the stall may be noticeably higher than the answer says. */
bool answer_has_notable_unanalyzed_time(const struct answer *answer);

/* A copy of `answer->variables`, with the unknown addresses at their rank if they are notable. */
GPtrArray *answer_list_variables_with_unknown(const struct answer *answer);

/* Shares of its access samples; NAN for a level that cannot be told from the one before. */
void variable_levels(const struct answer *answer, const struct variable *variable,
		     double shares[LEVEL_COUNT]);
