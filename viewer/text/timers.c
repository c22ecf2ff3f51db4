#include "viewer/text/timers.h"

#include "viewer/text/heading.h"
#include "viewer/text/labels.h"
#include "viewer/text/section.h"

#define DEFAULT_ROWS 10
#define BRIEF_ROWS 5
#define DETAILED_ROWS 3
#define NAMED_VARIABLES 3
#define NAMED_REFUSALS 3
#define OWN_FIGURES 5
#define MAX_FIGURES (OWN_FIGURES + 2)
#define MIN_NAME_WIDTH 24

/* The figures of its kind, its two spreads, and then two texts. A figure may be nullptr. */
struct line {
	const char *figures[MAX_FIGURES], *name, *beside;
};

/* 0 leaves a column out. */
struct widths {
	int figures[MAX_FIGURES], name, beside, gap;
};

static const struct timer_variable *variable_at(const struct timer *probe, guint index)
{
	return probe->variables && index < probe->variables->len
		       ? &g_array_index(probe->variables, struct timer_variable, index)
		       : nullptr;
}

static const char *place_text(const struct place *place)
{
	if (!place)
		return "";
	return place->position.line
		       ? intern_printf("%s in %s", place->label, place->position.function)
		       : place->position.function;
}

static struct line probe_line(const struct timer *probe)
{
	const struct timer_variable *first = variable_at(probe, 0);

	return (struct line){{timer_has_call_count(probe) ? format_count(probe->calls) : "-",
			      format_duration(probe->seconds),
			      format_duration(probe->self_seconds)},
			     probe->name,
			     first ? first->variable->name : ""};
}

static struct line mpi_line(const struct timer *call)
{
	return (struct line){{format_count(call->calls), format_duration(call->seconds),
			      format_duration(call->wait_seconds), size_of(call->bytes_sent),
			      size_of(call->bytes_received)},
			     call->name,
			     place_text(call->place)};
}

static struct line region_line(const struct timer *region)
{
	return (struct line){{format_count(region->calls), format_duration(region->seconds),
			      region->is_parallel || region->work_seconds > 0
				      ? format_duration(region->work_seconds)
				      : "-",
			      format_duration(region->wait_seconds)},
			     region->name,
			     place_text(region->place)};
}

static const struct table {
	const char *title, *remedy;
	struct line heading;
	struct line (*line_of)(const struct timer *timer);
} tables[TIMER_KIND_COUNT] = {
	{"Probed functions",
	 "--probe GLOB",
	 {{"CALLS", "TOTAL", "SELF"}, "FUNCTION", "WAITED FOR"},
	 probe_line},
	{"MPI calls",
	 "--mpi",
	 {{"CALLS", "TIME", "WAIT", "SENT", "RECEIVED"}, "CALL", "AT"},
	 mpi_line},
	{"OpenMP regions",
	 "--openmp",
	 {{"CALLS", "TIME", "WORK", "WAIT"}, "CONSTRUCT", "AT"},
	 region_line},
};

static const char *deviation_of(const struct db_spread *spread)
{
	return spread ? intern_printf("+-%.0f%%", 100.0 * (double)spread->deviation / SPREAD_UNIT)
		      : "-";
}

/* With no timer, the heading. */
static struct line line_for(const struct table *table, const struct timer *timer)
{
	struct line line = timer ? table->line_of(timer) : table->heading;

	line.figures[OWN_FIGURES] = timer ? deviation_of(timer->ranks) : "RANKS";
	line.figures[OWN_FIGURES + 1] = timer ? deviation_of(timer->threads) : "THREADS";
	return line;
}

static void widen(int *width, const char *text)
{
	if (text && strcmp(text, "-") != 0)
		*width = MAX(*width, terminal_width(terminal_safe(text)));
}

/* A column with nothing to say is left out. */
static struct widths widths_of(const struct table *table, const GPtrArray *timers, guint count,
			       size_t figures)
{
	struct line heading = line_for(table, nullptr);
	struct widths widths = {.name = terminal_width(heading.name)};
	int room = terminal_columns(), gaps = 0;

	for (guint row = 0; row < count; row++) {
		struct line line = line_for(table, timers->pdata[row]);

		for (size_t i = 0; i < figures; i++)
			widen(&widths.figures[i], line.figures[i]);
		widen(&widths.name, line.name);
		widen(&widths.beside, line.beside);
	}
	for (size_t i = 0; i < figures; i++) {
		if (!widths.figures[i])
			continue;
		widen(&widths.figures[i], heading.figures[i]);
		room -= widths.figures[i];
		gaps++;
	}
	if (widths.beside) {
		widen(&widths.beside, heading.beside);
		gaps++;
	}
	widths.gap = widths.name + widths.beside + 2 * gaps <= room ? 2 : 1;
	room = MAX(room - widths.gap * gaps, MIN_NAME_WIDTH);
	widths.name = MIN(widths.name, room - MIN(widths.beside, room / 3));
	widths.beside = MIN(widths.beside, room - widths.name);
	return widths;
}

static size_t write_line(GString *out, const struct widths *widths, struct line line)
{
	g_autoptr(GString) figures = g_string_new(nullptr);

	for (size_t i = 0; i < MAX_FIGURES; i++) {
		if (widths->figures[i])
			g_string_append_printf(figures, "%*s%*s", widths->figures[i],
					       line.figures[i], widths->gap, "");
	}
	return terminal_line(out, "%s%s%s", figures->str,
			     terminal_pad(terminal_fit_function(line.name, widths->name),
					  widths->name + widths->gap),
			     widths->beside ? terminal_fit_name(line.beside, widths->beside) : "");
}

static void write_variables(GString *out, const struct timer *probe)
{
	g_autoptr(GString) text = g_string_new(nullptr);
	const struct timer_variable *waited;

	for (guint i = 0; i < NAMED_VARIABLES && (waited = variable_at(probe, i)); i++)
		g_string_append_printf(text, "%s%s on %s", i ? ", " : "",
				       format_duration(waited->stall_seconds),
				       waited->variable->name);
	if (text->len)
		section_list(out, "stall", text->str, ", ");
}

static void write_details(GString *out, const struct timer *timer)
{
	g_autoptr(GString) facts = g_string_new(nullptr);

	if (timer->small_messages)
		section_say(facts, "messages", "%s of %s under 1 KiB",
			    format_count(timer->small_messages), format_count(timer->messages));
	write_variables(facts, timer);
	section_spread(facts, "ranks", "rank", timer->ranks, format_duration);
	section_spread(facts, timer->is_parallel ? "work" : "threads", "thread", timer->threads,
		       format_duration);
	if (!facts->len)
		return;

	const char *name = terminal_fit_function(timer->name, terminal_columns() * 2 / 3);
	const char *place =
		timer->kind == TIMER_PROBE ? timer->place->label : place_text(timer->place);

	terminal_paint(out, terminal_line(g_string_append_c(out, '\n'), "%s   %s", name, place), 0,
		       terminal_width(name), STYLE_STRONG);
	g_string_append(out, facts->str);
}

static void write_gaps(GString *out, const struct timer *timer)
{
	if (timer->was_over_budget)
		section_say(out, "partial",
			    "the probe cost far more than --budget, and was taken out");
	else if (timer->has_refused_clone)
		section_say(out, "partial", "a clone was refused, so its calls are missing");
	else if (timer_is_partial(timer))
		section_say(out, "partial", "the times are of %s of these calls",
			    format_count(timer->timed_calls));
	if (timer->was_removed)
		section_say(out, "removed", "calls while the probe was out are missing");
	if (timer->kind == TIMER_PROBE && is_part_of_run(timer->run_share))
		section_say(out, "in place", "for %s of the run", format_percent(timer->run_share));
}

static void write_title(GString *out, const struct table *table, const GPtrArray *timers)
{
	const struct timer *first = timers->pdata[0];
	const char *remark = "";
	double cost = 0;

	for (guint i = 0; i < timers->len; i++)
		cost += ((const struct timer *)timers->pdata[i])->cost_seconds;
	if (cost > 0)
		remark = intern_printf("   without the %s that the probes took",
				       format_duration(cost));
	else if (first->kind != TIMER_PROBE && is_part_of_run(first->run_share))
		remark = intern_printf("   in the %s of the run that was timed",
				       format_percent(first->run_share));

	size_t line = terminal_line(out, "%s%s", table->title, remark);
	terminal_paint(out, line, 0, terminal_width(table->title), STYLE_STRONG);
}

static void write_rest(GString *out, const GPtrArray *timers, guint shown, const char *option)
{
	guint idle = 0;

	for (guint i = shown; i < timers->len; i++)
		idle += !((const struct timer *)timers->pdata[i])->calls &&
			timer_has_call_count(timers->pdata[i]);
	if (shown < timers->len)
		terminal_line(out, "%s more%s; %s shows all.", format_count(timers->len - shown),
			      idle ? intern_printf(", of which %s never ran", format_count(idle))
				   : "",
			      option);
}

static void write_table(GString *out, enum timer_kind kind, const GPtrArray *timers,
			const struct view_options *options, bool is_whole)
{
	const struct table *table = &tables[kind];
	guint count = MIN(timers->len, options->top	   ? options->top
				       : is_whole	   ? G_MAXUINT
				       : options->is_brief ? BRIEF_ROWS
							   : DEFAULT_ROWS);
	guint detailed = options->is_brief ? 0 : options->top ? count : MIN(count, DETAILED_ROWS);
	struct widths widths =
		widths_of(table, timers, count, is_whole ? MAX_FIGURES : OWN_FIGURES);

	write_title(g_string_append_c(out, '\n'), table, timers);
	terminal_paint_line(out, write_line(out, &widths, line_for(table, nullptr)), STYLE_FAINT);
	for (guint i = 0; i < count; i++) {
		write_line(out, &widths, line_for(table, timers->pdata[i]));
		write_gaps(out, timers->pdata[i]);
	}
	write_rest(out, timers, count,
		   is_whole ? intern_printf("--top %u", timers->len)
			    : intern_printf("report --by %s", grouping_names[BY_PROBE + kind]));
	for (guint i = 0; i < detailed; i++)
		write_details(out, timers->pdata[i]);
}

/* Names at most `limit` functions for each reason. */
static void write_refusals(GString *out, const GArray *array, guint limit)
{
	const struct refusal *refusals = (const void *)array->data;

	for (guint start = 0, end = 0; start < array->len; start = end) {
		while (end < array->len && refusals[end].state == refusals[start].state)
			end++;
		text_heading_write_note(
			out, intern_printf("%s refused: %s", format_plural(end - start, "probe"),
					   probe_refusal_text(refusals[start].state)));
		for (guint i = start; i < end && i - start < limit; i++)
			terminal_line(out, "%8s%s", "",
				      terminal_fit_function(refusals[i].function,
							    terminal_columns() - 8));
	}
}

static void write_unprobed(GString *out, const struct timers *timers, bool is_whole)
{
	const GPtrArray *globs = timers->unmatched_globs;
	bool names_all = is_whole || timers->refusals->len <= NAMED_REFUSALS;
	guint shown = is_whole ? globs->len : MIN(globs->len, BRIEF_ROWS);

	if (globs->len || timers->refusals->len)
		g_string_append_c(out, '\n');
	for (guint i = 0; i < shown; i++)
		text_heading_write_note(
			out, intern_printf("no function matches %s", shell_word(globs->pdata[i])));
	if (shown < globs->len)
		text_heading_write_note(out, intern_printf("nor does any match %s more",
							   format_count(globs->len - shown)));
	write_refusals(out, timers->refusals, names_all ? G_MAXUINT : 0);
	if (!names_all || shown < globs->len)
		terminal_line(out, "report --by probe names them all.");
}

void text_timers_write(GString *out, const struct answer *answer,
		       const struct view_options *options)
{
	const struct query *query = &answer->query;
	const struct timers *timers = &answer->timers;
	bool is_whole = grouping_is_of_timers(query->grouping);

	if (!is_whole && (query->grouping != BY_VARIABLE || query->variable || query->under))
		return;
	for (enum timer_kind kind = 0; kind < TIMER_KIND_COUNT; kind++) {
		size_t start = out->len;

		if (is_whole && kind != grouping_timer_kind(query->grouping))
			continue;
		if (timers->of_kind[kind]->len)
			write_table(out, kind, timers->of_kind[kind], options, is_whole);
		if (kind == TIMER_PROBE)
			write_unprobed(out, timers, is_whole);
		if (is_whole && out->len == start)
			terminal_line(g_string_append_c(out, '\n'),
				      "%s: none here; `memwhere run %s` records them.",
				      tables[kind].title, tables[kind].remedy);
	}
}
