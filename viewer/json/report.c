/* The report for scripts. What was not measured is null. */
#include "viewer/json/report.h"
#include "analysis/behaviour/hot_fields.h"
#include "analysis/variables/allocation_paths.h"
#include "analysis/variables/names.h"
#include "viewer/json/latency.h"
#include "viewer/json/members.h"
#include "viewer/json/pages.h"
#include "viewer/json/pattern.h"
#include "viewer/json/sharing.h"
#include "viewer/json/spread.h"
#include "viewer/json/timers.h"
#include "viewer/json/values.h"
#include "viewer/view.h"

#define MAX_PATHS 16
#define ROWS_AHEAD 4

static json_object *if_timed(const struct answer *answer, double value)
{
	return answer->summary.has_time ? real(value) : nullptr;
}

static json_object *counters_of(const struct answer *answer, const struct amounts *amounts)
{
	json_object *counters = json_object_new_object();

	for (size_t i = 0; i < answer->all_variables.counter_count; i++)
		put(counters, answer->all_variables.counters[i]->name,
		    json_object_new_int64((int64_t)CLAMP(amounts->counters[i], -9e18, 9e18)));
	return counters;
}

static void put_hardware_events(json_object *object, const struct hardware_evidence *evidence)
{
	put(object, "hitm_share", real(hardware_evidence_share(evidence, evidence->hits_modified)));
	put(object, "tlb_miss_share",
	    real(hardware_evidence_share(evidence, evidence->tlb_misses)));
	put(object, "locked_share", real(hardware_evidence_share(evidence, evidence->locked)));
}

static void add_amounts(struct members members, const struct answer *answer,
			const struct amounts *amounts, double share)
{
	bool has_time = answer->summary.has_time;

	member_real(members, "stall_seconds", has_time ? amounts->stall_seconds : NAN);
	member_real(members, "share", share);
	member_real(members, "latency_ns", amounts->latency_ns);
	member_real(members, "cpu_seconds", has_time ? amounts->cpu_seconds : NAN);
	member_count(members, "time_samples", amounts->time_samples);
	member_count(members, "access_samples", amounts->access_samples);
}

static json_object *levels_of(const struct answer *answer, const struct variable *variable)
{
	static const char *const names[LEVEL_COUNT] = {"l1", "l2", "l3", "dram", "remote"};
	json_object *levels = json_object_new_object();
	double shares[LEVEL_COUNT];

	variable_levels(answer, variable, shares);
	for (int level = 0; level < LEVEL_COUNT; level++)
		put(levels, names[level], real(shares[level]));
	return levels;
}

static json_object *accesses_of(const struct answer *answer, const struct variable *variable)
{
	json_object *accesses = json_object_new_array();

	for (guint i = 0; i < variable->accesses->len; i++) {
		const struct row *row = variable->accesses->pdata[i];
		json_object *access = with_place(json_object_new_object(), row->place);

		put(access, "field", row->field ? string(row->field->name) : nullptr);
		add_amounts((struct members){.object = access}, answer, &row->amounts,
			    access_share(variable, row));
		json_put_pattern(access, &row->pattern);
		json_object_array_add(accesses, access);
	}
	return accesses;
}

static json_object *with_field(json_object *object, const char *key, const struct field *field)
{
	put(object, key, field ? string(field->name) : nullptr);
	put(object, "offset", field ? json_object_new_uint64(field->offset) : nullptr);
	put(object, "bytes", field ? positive(field->size) : nullptr);
	return object;
}

static json_object *fields_of(const struct answer *answer, const struct variable *variable)
{
	json_object *fields = json_object_new_array();

	for (guint i = 0; i < variable->fields->len; i++) {
		const struct row *row = variable->fields->pdata[i];
		json_object *field = with_field(json_object_new_object(), "name", row->field);

		put(field, "hot", json_object_new_boolean(field_is_hot(variable, row->field)));
		add_amounts((struct members){.object = field}, answer, &row->amounts,
			    access_share(variable, row));
		json_object_array_add(fields, field);
	}
	return fields;
}

static json_object *layout_of(const struct data_type *type)
{
	json_object *layout = json_object_new_array();

	for (size_t i = 0; type && i < type->field_count; i++)
		json_object_array_add(
			layout, with_field(json_object_new_object(), "name", &type->fields[i]));
	return layout;
}

static json_object *places_of(const GPtrArray *places)
{
	json_object *array = json_object_new_array();

	for (guint i = 0; places && i < places->len; i++)
		json_object_array_add(array,
				      with_place(json_object_new_object(), places->pdata[i]));
	return array;
}

static void put_allocation_paths(json_object *object, const struct answer *answer,
				 const struct variable *variable)
{
	g_autoptr(GArray) paths = allocation_paths_of(variable, answer->places);
	const struct allocation_path *path = (const void *)paths->data;
	json_object *others = json_object_new_array();

	put(object, "allocation_path", places_of(paths->len ? path->places : nullptr));
	for (guint i = 1; i < MIN(paths->len, MAX_PATHS); i++) {
		json_object *other = json_object_new_object();

		put(other, "allocations", json_object_new_uint64(path[i].allocations));
		put(other, "bytes", positive(path[i].bytes));
		put(other, "allocation_path", places_of(path[i].places));
		json_object_array_add(others, other);
	}
	put(object, "other_paths", others);
}

json_object *json_variable(const struct answer *answer, const struct variable *variable)
{
	json_object *object = json_object_new_object();
	bool is_allocated = variable->site && variable->kind != OBJECT_STACK;

	put(object, "name", string(variable->name));
	put(object, "kind", string(object_kind_names[variable->kind]));
	put(object, "type", variable->type ? string(variable_type_text(variable, false)) : nullptr);
	put(object, "element_bytes", variable->type ? positive(variable->type->size) : nullptr);
	put(object, "elements",
	    variable->type ? positive(variable->bytes / variable->type->size) : nullptr);
	put(object, "scope", string(variable_owner(variable)));
	put(object, "language", string(variable_language(variable)));
	put(object, "bytes", positive(variable->bytes));
	put(object, "allocations",
	    is_allocated ? json_object_new_uint64(variable->allocations) : nullptr);
	put(object, "module", variable->module ? string(variable->module->path) : nullptr);
	put(object, "site",
	    variable->site ? with_place(json_object_new_object(), variable->site) : nullptr);
	put_allocation_paths(object, answer, variable);
	add_amounts((struct members){.object = object}, answer, &variable->amounts,
		    amounts_share(&variable->amounts, &answer->total));
	json_pages_put(object, variable);
	put(object, "levels", levels_of(answer, variable));
	put_hardware_events(object, &variable->evidence.hardware);
	json_put_pattern(object, &variable->pattern);
	json_put_heat(object, answer, variable);
	put(object, "rank_spread", json_spread(variable->spread, "rank"));
	json_sharing_put(object, variable);
	put(object, "accesses", accesses_of(answer, variable));
	put(object, "fields", fields_of(answer, variable));
	put(object, "hot_field_lines", real(hot_field_lines(variable)));
	put(object, "layout", layout_of(variable->type));
	put(object, "latency_histogram", json_latency_histogram(&variable->evidence));
	return object;
}

static void add_thread(struct members members, const struct answer *answer, const struct row *row)
{
	member_value(members, "name", string(row->label));
	if (row->process->rank >= 0 || !answer->summary.has_ranks)
		member_count(members, "rank", (uint64_t)MAX(row->process->rank, 0));
	else
		member_value(members, "rank", nullptr);
	if (answer->query.grouping == BY_THREAD) {
		member_count(members, "pid", row->process->pid);
		member_count(members, "thread", row->thread);
	}
}

static void put_times_without_variable(json_object *object, const struct answer *answer,
				       const struct amounts *amounts)
{
	put(object, "wait_seconds", if_timed(answer, amounts->wait_seconds));
	put(object, "unanalyzed_seconds",
	    isnan(answer->unanalyzed_share) ? nullptr : real(amounts->unanalyzed_seconds));
}

static void put_subject(json_object *object, const struct answer *answer, const struct row *row)
{
	enum grouping grouping = answer->query.grouping;

	put(object, "name", string(row->label));
	if (row->place)
		with_place(object, row->place);
	if (grouping == BY_FUNCTION) {
		json_object_object_del(object, "line");
		json_object_object_del(object, "source");
	}
	if (grouping == BY_FIELD)
		with_field(object, "field", row->field);
	else if (grouping == BY_SITE)
		put(object, "bytes", positive(row->bytes));
	else
		put_times_without_variable(object, answer, &row->amounts);
}

/* Only the row of a thread or rank can go straight into text. */
static void add_row(struct members members, const struct answer *answer, const struct row *row)
{
	if (row->process)
		add_thread(members, answer, row);
	else
		put_subject(members.object, answer, row);
	add_amounts(members, answer, &row->amounts, amounts_share(&row->amounts, &answer->total));
	if (answer->query.grouping != BY_SITE && answer->query.grouping != BY_FIELD)
		member_value(members, "counters", counters_of(answer, &row->amounts));
	member_value(members, "top_variable",
		     row->top_variable ? string(row->top_variable->name) : nullptr);
}

json_object *json_row(const struct answer *answer, const struct row *row)
{
	json_object *object = json_object_new_object();

	add_row((struct members){.object = object}, answer, row);
	return object;
}

void json_put_summary(json_object *root, const struct answer *answer)
{
	const struct summary *summary = &answer->summary;

	put(root, "command", string(summary->main->command));
	put(root, "access_source", string(access_source_names[summary->main->source]));
	put(root, "source_note", string(summary->main->source_note));
	put(root, "clock",
	    summary->has_time ? string(clock_kind_names[summary->main->clock]) : nullptr);
	put(root, "complete", json_object_new_boolean(summary->is_complete));
	put(root, "warnings", strings(summary->warnings));
	put(root, "ranks", json_object_new_uint64(summary->ranks));
	put(root, "processes", json_object_new_uint64(summary->processes));
	put(root, "threads", json_object_new_uint64(summary->threads));
	put(root, "time_samples", json_object_new_uint64(answer->total.time_samples));
	put(root, "access_samples", json_object_new_uint64(answer->total.access_samples));
	put(root, "lost_samples", json_object_new_uint64(summary->lost_samples));
	put(root, "cpu_seconds", if_timed(answer, answer->cpu_seconds));
	put(root, "missing_cpu_seconds", real(summary->missing_cpu_seconds));
	put(root, "paused_seconds", if_timed(answer, answer->summary.paused_seconds));
	put(root, "handler_seconds", if_timed(answer, summary->handler_seconds));
	put(root, "stall_seconds", if_timed(answer, answer->total.stall_seconds));
	put(root, "wait_seconds", if_timed(answer, answer->total.wait_seconds));
	put(root, "kernel_seconds", if_timed(answer, answer->kernel_seconds));
	put(root, "allocator_seconds", if_timed(answer, answer->allocator_seconds));
	put(root, "mpi_library_seconds", if_timed(answer, answer->runtimes.mpi_seconds));
	put(root, "openmp_library_seconds", if_timed(answer, answer->runtimes.openmp_seconds));
	put(root, "openmp_idle_seconds", if_timed(answer, answer->runtimes.idle_seconds));
	put(root, "serial_line",
	    answer->serial_line ? with_place(json_object_new_object(), answer->serial_line)
				: nullptr);
	json_pages_put_totals(root, answer);
	put(root, "counters", counters_of(answer, &answer->total));
	put(root, "unknown_share", real(answer->unknown_share));
	put(root, "unanalyzed_share", real(answer->unanalyzed_share));
	put(root, "partial_path_share", if_timed(answer, answer->partial_path_share));
}

static json_object *variables_of(const struct answer *answer, guint top)
{
	json_object *variables = json_object_new_array();

	for (guint i = 0; i < MIN(answer->variables->len, top); i++)
		json_object_array_add(variables,
				      json_variable(answer, answer->variables->pdata[i]));
	return variables;
}

struct shown_rows {
	const struct answer *answer;
	guint count;
	GString *out;
};

static void write_row(GString *out, const struct answer *answer, const struct row *row)
{
	if (row->process) {
		add_row((struct members){.text = g_string_append_c(out, '{')}, answer, row);
		g_string_append(out, " }");
		return;
	}

	json_object *object = json_row(answer, row);
	g_string_append(out, json_line(object));
	json_object_put(object);
}

/* Sorted rows lie all over memory. gcc would drop a call, as having no effect. */
ALWAYS_INLINE void fetch_ahead(const GPtrArray *rows, guint index)
{
	if (index + 2 * ROWS_AHEAD >= rows->len)
		return;

	const struct row *near = rows->pdata[index + ROWS_AHEAD];
	for (size_t at = 0; at < sizeof(struct row); at += CACHE_LINE_BYTES)
		__builtin_prefetch((const char *)rows->pdata[index + 2 * ROWS_AHEAD] + at);
	__builtin_prefetch(near->label);
	__builtin_prefetch(&near->process->rank);
}

/* A line each, straight into the output, after all that comes before them. */
static int write_rows(json_object *rows, struct printbuf *earlier, [[maybe_unused]] int level,
		      [[maybe_unused]] int flags)
{
	const struct shown_rows *shown = json_object_get_userdata(rows);

	g_string_append_len(shown->out, earlier->buf, earlier->bpos);
	printbuf_reset(earlier);
	g_string_append_c(shown->out, '[');
	for (guint i = 0; i < shown->count; i++) {
		fetch_ahead(shown->answer->rows, i);
		g_string_append(shown->out, i ? ",\n    " : "\n    ");
		write_row(shown->out, shown->answer, shown->answer->rows->pdata[i]);
	}
	g_string_append(shown->out, "\n  ]");
	return 0;
}

static void render(GString *out, const struct answer *answer, const struct view_options *options)
{
	json_object *root = json_object_new_object();
	enum grouping grouping = answer->query.grouping;
	guint top = options->top ? options->top : G_MAXUINT;
	struct shown_rows shown = {answer, MIN(answer->rows->len, top), out};

	json_put_summary(root, answer);
	put(root, "variables", variables_of(answer, top));
	if (grouping != BY_VARIABLE && !grouping_is_of_timers(grouping)) {
		json_object *rows = json_object_new_array();

		json_object_set_serializer(rows, write_rows, &shown, nullptr);
		put(root, "by", string(grouping_names[grouping]));
		put(root, "rows", rows);
	}
	json_timers_put(root, &answer->timers, top);

	json_finish(out, root);
}

const struct view json_view = {"json", render};
