#include <math.h>

#include "viewer/diff.h"
#include "viewer/terminal.h"

/* The columns of a side's line other than its input, and of a row other than its name and bar. */
#define SIDE_COLUMNS 46
#define ROW_COLUMNS 46
#define KIND_WIDTH 9
#define MIN_BAR_WIDTH 4
#define MAX_BAR_WIDTH 20
/* Significant rows are all shown, and others up to this many rows. */
#define USUAL_ROWS 10
#define SMALLEST_SHOWN_SECONDS 0.005

static void write_side(GString *out, const char *side, const char *input, int width,
		       const struct answer *answer)
{
	terminal_line(out, "%-7s %s %10s CPU   %s", side,
		      terminal_pad(terminal_fit_tail(input, width), width),
		      format_seconds(answer->cpu_seconds),
		      format_plural(answer->total.time_samples, "sample"));
}

static void write_verdict(GString *out, const struct change *total)
{
	const char *relative = total->before_seconds < SMALLEST_SHOWN_SECONDS
				       ? ""
				       : intern_printf(" (%+.0f%%)", 100 * change_seconds(total) /
									     total->before_seconds);
	size_t line = terminal_line(out, "Waiting for memory: %s, then %s%s: %s",
				    format_seconds(total->before_seconds),
				    format_seconds(total->after_seconds), relative,
				    !total->is_significant	 ? "within noise"
				    : total->kind == CHANGE_LOST ? "significantly more"
								 : "significantly less");

	terminal_paint_line(out, line, STYLE_STRONG);
}

static const char *cell(bool exists, double seconds)
{
	return exists ? format_seconds(seconds) : "-";
}

struct table {
	guint rows;
	int name_width, bar_width;
	double longest_seconds;
};

static struct table plan_table(const struct comparison *comparison)
{
	struct table table = {.name_width = (int)strlen("VARIABLE"),
			      .longest_seconds = fabs(change_seconds(&comparison->total))};
	int room = terminal_columns() - ROW_COLUMNS;

	for (; table.rows < comparison->changes->len; table.rows++) {
		const struct change *change =
			&g_array_index(comparison->changes, struct change, table.rows);
		double seconds = fabs(change_seconds(change));

		if (!change->is_significant &&
		    (table.rows >= USUAL_ROWS || seconds < SMALLEST_SHOWN_SECONDS))
			break;
		table.name_width =
			MAX(table.name_width, terminal_width(terminal_safe(change->name)));
		table.longest_seconds = fmax(table.longest_seconds, seconds);
	}
	table.name_width = MIN(table.name_width, room - 1 - MIN_BAR_WIDTH);
	table.bar_width = MIN(room - 1 - table.name_width, MAX_BAR_WIDTH);
	return table;
}

/* Only a significant change gets a bar, so that noise does not look like one. */
static void write_change(GString *out, const struct table *table, const struct change *change)
{
	double difference = change_seconds(change);
	enum style style = difference > 0 ? STYLE_BAD : STYLE_GOOD;
	size_t line = terminal_line(
		out, "%c %-6s %s %8s %8s %9s %8s %s", change->is_significant ? '*' : ' ',
		change_kind_names[change->kind],
		terminal_pad(terminal_fit_name(change->name, table->name_width), table->name_width),
		cell(change->kind != CHANGE_NEW, change->before_seconds),
		cell(change->kind != CHANGE_GONE, change->after_seconds),
		intern_printf("%c%s", difference < 0 ? '-' : '+', format_seconds(fabs(difference))),
		format_seconds(change->margin_seconds),
		change->is_significant
			? terminal_bar(share_of(fabs(difference), table->longest_seconds),
				       table->bar_width)
			: "");

	if (!change->is_significant)
		return;
	terminal_paint(out, line, 0, KIND_WIDTH, style);
	terminal_paint(out, line, ROW_COLUMNS + table->name_width + 1, table->bar_width, style);
}

static void write_table(GString *out, const struct comparison *comparison)
{
	const GArray *changes = comparison->changes;
	struct table table = plan_table(comparison);
	size_t heading =
		terminal_line(out, "%*s%-*s %8s %8s %9s %8s", KIND_WIDTH, "", table.name_width,
			      "VARIABLE", "BEFORE", "AFTER", "CHANGE", "NOISE");

	terminal_paint_line(out, heading, STYLE_FAINT);
	for (guint i = 0; i < table.rows; i++)
		write_change(out, &table, &g_array_index(changes, struct change, i));
	if (table.rows < changes->len)
		terminal_line(out, "%*s%s within noise", KIND_WIDTH, "",
			      format_plural(changes->len - table.rows, "other"));
	write_change(out, &table, &comparison->total);
}

void diff_write_text(GString *out, const struct comparison *comparison, const char *before,
		     const char *after)
{
	const double *seconds = comparison->seconds;
	int limit = terminal_columns() - SIDE_COLUMNS;
	int width = MAX(terminal_width(terminal_fit(before, limit)),
			terminal_width(terminal_fit(after, limit)));

	write_side(out, "Before", before, width, comparison->before);
	write_side(out, "After", after, width, comparison->after);
	write_verdict(out, &comparison->total);
	g_string_append_c(out, '\n');
	write_table(out, comparison);
	g_string_append_c(out, '\n');
	terminal_line(out, "Gained %s, lost %s, new %s, gone %s",
		      format_seconds(seconds[CHANGE_GAINED]), format_seconds(seconds[CHANGE_LOST]),
		      format_seconds(seconds[CHANGE_NEW]), format_seconds(seconds[CHANGE_GONE]));
	terminal_line(out, "* marks a change beyond sampling error and %g%% of run-to-run noise",
		      100 * comparison->noise);
}
