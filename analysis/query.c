#include "analysis/query.h"

#include <math.h>

#include "analysis/behaviour/sharing.h"
#include "analysis/places/wrappers.h"
#include "analysis/ranks/spread.h"
#include "analysis/ranks/thread_rows.h"
#include "analysis/support/figures.h"
#include "analysis/tally.h"
#include "analysis/time/allocator_time.h"
#include "analysis/time/serial_line.h"
#include "analysis/time/timer_variables.h"
#include "analysis/variables/lookup.h"

#define NOTABLE_UNANALYZED_SHARE 0.03
/* Of all stall, and of the CPU time. */
#define NOTABLE_UNKNOWN_SHARE 0.1
#define NOTABLE_UNKNOWN_CPU_SHARE 0.03

const char *const grouping_names[GROUPING_COUNT + 1] = {
	"variable", "field", "line",  "function", "path",   "site",
	"thread",   "rank",  "probe", "mpi",	  "region", nullptr,
};
const char *const sort_key_names[SORT_KEY_COUNT + 1] = {"stall", "latency", "faults", "bytes",
							nullptr};

void variable_levels(const struct answer *answer, const struct variable *variable,
		     double shares[LEVEL_COUNT])
{
	evidence_levels(&variable->evidence, answer->summary.main, shares);
	numa_split_levels(&variable->pages.numa, shares);
}

static int variable_order(const void *first, const void *second, void *sort)
{
	const struct variable *a = *(void *const *)first, *b = *(void *const *)second;
	int by_amounts = amounts_order(&a->amounts, &b->amounts, GPOINTER_TO_INT(sort));

	if (GPOINTER_TO_INT(sort) == SORT_FAULTS)
		THEN(COMPARE(b->pages.faults, a->pages.faults));
	if ((GPOINTER_TO_INT(sort) == SORT_BYTES || !by_amounts) && a->bytes != b->bytes)
		return COMPARE(b->bytes, a->bytes);
	return by_amounts;
}

static void list_variables(struct answer *answer, struct filter filter)
{
	const GPtrArray *all = answer->all_variables.all;

	for (guint i = 0; i < all->len; i++) {
		struct variable *variable = all->pdata[i];

		rows_sort(variable->accesses, SORT_STALL);
		rows_sort(variable->fields, SORT_STALL);
		if (filter.variables ? !g_hash_table_contains(filter.variables, variable)
				     : variable->kind == OBJECT_UNKNOWN ||
					       (filter.is_under && !variable->accesses->len))
			continue;
		g_ptr_array_add(answer->variables, variable);
	}
	g_ptr_array_sort_with_data(answer->variables, variable_order,
				   GINT_TO_POINTER(answer->query.sort));
}

GPtrArray *answer_list_variables_with_unknown(const struct answer *answer)
{
	GPtrArray *variables = g_ptr_array_copy(answer->variables, nullptr, nullptr);
	struct variable *unknown = answer->all_variables.unknown;

	if (answer->query.variable || answer->query.sort >= SORT_FAULTS ||
	    answer->unknown_share < NOTABLE_UNKNOWN_SHARE ||
	    unknown->amounts.stall_seconds < NOTABLE_UNKNOWN_CPU_SHARE * answer->cpu_seconds)
		return variables;
	g_ptr_array_add(variables, unknown);
	g_ptr_array_sort_with_data(variables, variable_order, GINT_TO_POINTER(answer->query.sort));
	return variables;
}

bool answer_has_notable_unanalyzed_time(const struct answer *answer)
{
	return answer->total.time_samples >= MIN_SAMPLES_TO_RANK &&
	       answer->unanalyzed_share >= NOTABLE_UNANALYZED_SHARE;
}

static void warn_of_unanalyzed_time(struct answer *answer)
{
	if (answer_has_notable_unanalyzed_time(answer))
		g_ptr_array_add(
			answer->summary.warnings,
			(void *)intern_printf(
				"the stall of %s of the sampled time is unknown: it is in generated code or at instructions that cannot be decoded, such as APX's; `memwhere report --by function` shows where",
				format_percent(answer->unanalyzed_share)));
}

/* Each step may use the results of those before it. */
static void fill_answer(struct answer *answer, const struct database *database,
			struct filter filter)
{
	g_autoptr(StallModel) model =
		stall_model_new(database, &answer->all_variables, answer->summary.main);

	tally_samples(answer, database, model, filter);
	heat_find(answer, database, model, filter.is_under);
	if (grouping_needs_threads(answer->query.grouping))
		rows_add_threads(answer, database, filter.variables);
	rows_sort(answer->rows, answer->query.sort);
	sharing_judge(answer, database, filter.is_under);
	spreads_find(answer, database);
	timer_variables_find(answer, database, model);

	answer->cpu_seconds =
		MAX(answer->total.cpu_seconds, filter.is_under ? 0 : answer->summary.cpu_seconds);
	answer->kernel_seconds = MAX(
		answer->cpu_seconds - MAX(answer->summary.user_seconds, answer->total.cpu_seconds),
		0);
	answer->allocator_seconds = allocator_seconds_of(database, answer->all_variables.waits);
	answer->runtimes = runtime_time_of(database, &answer->summary, answer->all_variables.waits);
	answer->serial_line = serial_line_of(answer, database);
	pages_explain(answer, database);
	list_variables(answer, filter);
	warn_of_unanalyzed_time(answer);
}

static bool check_query(const struct query *query, GError **error)
{
	if (grouping_is_of_timers(query->grouping) &&
	    (query->under || query->variable || query->sort != SORT_STALL))
		return fail(
			error,
			"--by %s lists the whole run by time, so leave out --under, --variable and --sort",
			grouping_names[query->grouping]);
	if (query->sort == SORT_FAULTS && query->grouping != BY_VARIABLE)
		return fail(error,
			    "--sort faults goes with --by variable, which also shows the lines");
	if (query->sort == SORT_BYTES && query->grouping != BY_VARIABLE &&
	    query->grouping != BY_SITE)
		return fail(error,
			    "a %s has no size; --sort bytes goes with --by variable or --by site",
			    grouping_names[query->grouping]);
	if (query->under && grouping_needs_threads(query->grouping))
		return fail(
			error,
			"call paths are summed over ranks and threads, so --under cannot go with --by %s; use --variable, or report one rank's file",
			grouping_names[query->grouping]);
	return true;
}

static bool answer_query(struct answer *answer, const struct database *database, GError **error)
{
	const struct query *query = &answer->query;
	g_autoptr(GHashTable) wanted =
		query->variable ? variables_called(answer->all_variables.all, query->variable)
				: nullptr;
	g_autofree bool *is_under =
		query->under ? frames_under(database->frames.list, answer->places, query->under)
			     : nullptr;

	if (wanted && !g_hash_table_size(wanted))
		return fail(error,
			    "no variable is called %s%s; the report with --sort bytes lists them",
			    query->variable,
			    variable_suggestion(answer->all_variables.all, query->variable));
	if (query->under && !is_under)
		return fail(
			error,
			"no sampled call path goes through %s; --by function lists the functions",
			query->under);

	for (char *const *glob = query->wrappers; glob && *glob; glob++) {
		if (!wrapper_is_on_a_path(database, answer->places, *glob))
			g_ptr_array_add(
				answer->summary.warnings,
				(void *)intern_printf(
					"--wrapper %s matches no function on a call path", *glob));
	}
	fill_answer(answer, database, (struct filter){wanted, is_under});
	if (query->sort == SORT_FAULTS && isnan(answer->pages.unattributed_faults))
		return fail(
			error,
			"this profile has no page-fault samples; sort by stall, latency or bytes");
	return true;
}

struct answer *query_run(const struct database *database, const struct query *query, GError **error)
{
	if (!check_query(query, error))
		return nullptr;

	g_autoptr(Answer) answer = g_new0(struct answer, 1);
	answer->query = *query;
	answer->variables = g_ptr_array_new();
	answer->rows = g_ptr_array_new_with_free_func(g_free);
	answer->thread_labels = g_string_chunk_new(STRING_MAX_SIZE);
	answer->places = places_new();
	answer->stacks = query->with_stacks ? stacks_new(answer->places) : nullptr;
	summary_init(&answer->summary, database);
	if (!answer->summary.has_time && query->sort == SORT_STALL)
		answer->query.sort = SORT_LATENCY;
	variables_find(&answer->all_variables, database, answer->places, query->wrappers);
	timers_find(&answer->timers, database, answer->places, query->wrappers,
		    answer->summary.cpu_seconds);
	return answer_query(answer, database, error) ? g_steal_pointer(&answer) : nullptr;
}

void answer_free(struct answer *answer)
{
	g_clear_pointer(&answer->stacks, stacks_free);
	g_ptr_array_unref(answer->rows);
	g_ptr_array_unref(answer->variables);
	timers_destroy(&answer->timers);
	variables_destroy(&answer->all_variables);
	summary_destroy(&answer->summary);
	places_free(answer->places);
	g_string_chunk_free(answer->thread_labels);
	g_free(answer);
}
