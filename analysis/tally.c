#include "analysis/tally.h"

#include <math.h>

#include "analysis/variables/fields.h"

struct tallying {
	const struct database *database;
	struct answer *answer;
	const struct stall_model *model;
	struct pattern_model *patterns;
	struct row_table *rows;
	GHashTable *wanted; /* the variables asked for; nullptr for all */
	double partial_seconds;
	double sampled_ns, classified_ns; /* of the whole database, whatever the filters */
};

static struct row line_row(const struct place *place)
{
	return (struct row){.label = place->position.line ? place->label : place->position.function,
			    .place = place};
}

/* False if the cell has no row in this grouping. */
static bool find_row(const struct answer *answer, const struct db_cell *cell,
		     const struct variable *variable, struct row *row)
{
	g_autoptr(GPtrArray) path = nullptr;

	switch (answer->query.grouping) {
	case BY_LINE:
		*row = line_row(line_of(answer->places, cell->frame));
		return true;
	case BY_FUNCTION:
		row->place = place_shown_for(answer->places, cell->frame->address);
		row->label = row->place->position.function;
		return true;
	case BY_PATH:
		path = places_on_path(answer->places, cell->frame, 0);
		row->label = path_text(path);
		return true;
	case BY_SITE:
		if (!variable)
			return false;
		row->place = variable->kind == OBJECT_STACK ? nullptr : variable->site;
		row->label = row->place ? row->place->label : variable->name;
		return true;
	default:
		return false;
	}
}

static void tally_fields(struct tallying *tallying, const struct db_cell *cell, double stall_part,
			 struct variable *variable, struct row *access)
{
	struct answer *answer = tallying->answer;
	struct field_part parts[OFFSETS_KEPT];
	size_t count = fields_of_cell(&answer->all_variables, tallying->database, cell, parts);
	bool by_field = answer->query.grouping == BY_FIELD;

	if (count && cell->metric == METRIC_TIME && parts->cell.sum > access->field_weight) {
		access->field = parts->field;
		access->field_weight = parts->cell.sum;
	}
	if (!count && by_field)
		row_table_add(tallying->rows, answer->rows, &(struct row){.label = variable->name},
			      variable, cell, stall_part);
	for (size_t i = 0; i < count; i++) {
		struct row row = {.label = parts[i].field->name, .field = parts[i].field};

		row_table_add(tallying->rows, variable->fields, &row, nullptr, &parts[i].cell,
			      stall_part);
		if (!by_field)
			continue;
		row.label = intern_printf("%s: %s", variable->name, row.label);
		row_table_add(tallying->rows, answer->rows, &row, variable, &parts[i].cell,
			      stall_part);
	}
}

static void tally(struct tallying *tallying, const struct db_cell *cell)
{
	struct answer *answer = tallying->answer;
	struct variable *variable = variable_of(&answer->all_variables, cell);
	double part = stall_model_part(tallying->model, cell);
	double seconds = cell->metric == METRIC_TIME ? (double)cell->sum / NS_PER_SECOND : 0;
	double waited = cell_is_wait(answer->all_variables.waits, cell) ? seconds : 0;
	struct row row = {};

	amounts_add(&answer->total, &answer->evidence, cell, part);
	answer->total.wait_seconds += waited;
	if (seconds > 0 && frame_is_partial(cell->frame))
		tallying->partial_seconds += seconds;
	if (variable)
		amounts_add(&variable->amounts, &variable->evidence, cell, part);
	if (!cell->frame ||
	    (tallying->wanted && !g_hash_table_contains(tallying->wanted, variable)))
		return;

	if (answer->stacks)
		stacks_add(answer->stacks, cell, variable, part);
	if (find_row(answer, cell, variable, &row))
		row_table_add(tallying->rows, answer->rows, &row, variable, cell, part)
			->amounts.wait_seconds += waited;
	if (variable) {
		row = line_row(line_of(answer->places, cell->frame));

		struct row *access = row_table_add(tallying->rows, variable->accesses, &row,
						   nullptr, cell, part);
		tally_fields(tallying, cell, part, variable, access);
		pattern_vote(tallying->patterns, &access->pattern, &access->amounts, cell, part);
		pattern_vote(tallying->patterns, &variable->pattern, &variable->amounts, cell,
			     part);
	}
}

/* In a merge with older profiles, the share is that of the processes which recorded it. */
static double compute_unanalyzed_share(const struct tallying *tallying)
{
	const struct amounts *total = &tallying->answer->total;
	double coverage = fmin(share_of(tallying->classified_ns, tallying->sampled_ns), 1);

	if (coverage <= 0)
		return NAN;
	return CLAMP(share_of(total->unanalyzed_seconds, total->cpu_seconds * coverage), 0, 1);
}

static void conclude(const struct tallying *tallying)
{
	struct answer *answer = tallying->answer;
	const struct process_info *machine = answer->summary.main;

	amounts_conclude(&answer->total, &answer->evidence, machine);
	for (guint i = 0; i < answer->all_variables.all->len; i++) {
		struct variable *variable = answer->all_variables.all->pdata[i];

		amounts_conclude(&variable->amounts, &variable->evidence, machine);
	}
	row_table_conclude(tallying->rows, machine);
	patterns_conclude(tallying->patterns, machine);
	if (answer->stacks)
		stacks_conclude(answer->stacks, machine);
	answer->partial_path_share = share_of(tallying->partial_seconds, answer->total.cpu_seconds);
	answer->unanalyzed_share = compute_unanalyzed_share(tallying);
	answer->unknown_share =
		amounts_share(&answer->all_variables.unknown->amounts, &answer->total);
}

void tally_samples(struct answer *answer, const struct database *database,
		   const struct stall_model *model, struct filter filter)
{
	g_autoptr(PatternModel) patterns = pattern_model_new(database, &answer->all_variables);
	g_autoptr(RowTable) rows = row_table_new(answer->summary.has_time);
	struct tallying tallying = {database, answer, model,
				    patterns, rows,   .wanted = filter.variables};

	for (guint i = 0; i < database->cells.list->len; i++) {
		const struct db_cell *cell = database->cells.list->pdata[i];

		if (cell->metric == METRIC_TIME)
			tallying.sampled_ns += (double)cell->sum;
		if (cell->metric == METRIC_TIME_CLASSIFIED)
			tallying.classified_ns += (double)cell->sum;
		if (!metric_is_of_locality(cell->metric) && !metric_is_of_pages(cell->metric) &&
		    !metric_is_of_timers(cell->metric) &&
		    (!filter.is_under || filter.is_under[NUMBER_OF(cell->frame)]))
			tally(&tallying, cell);
	}
	conclude(&tallying);
}
