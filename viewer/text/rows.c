#include "viewer/text/rows.h"

#include <math.h>

#include "viewer/text/columns.h"
#include "viewer/text/labels.h"

#define MIN_COUNTER_WIDTH 9

/* A row's counters, or else its top variable. With no row, their headings. */
static const char *last_columns(const struct answer *answer, const struct row *row, int width)
{
	size_t count = answer->query.grouping == BY_SITE ? 0 : answer->all_variables.counter_count;
	g_autoptr(GString) text = g_string_new(nullptr);

	if (answer->query.grouping == BY_FIELD)
		return !row	    ? " OFFSET   SIZE"
		       : row->field ? intern_printf("%7" G_GUINT64_FORMAT " %6s",
						    row->field->offset, size_of(row->field->size))
				    : "";
	if (!count && row && row->amounts.wait_seconds > row->amounts.cpu_seconds / 2)
		return " (waiting)";
	if (!count && row && row->amounts.unanalyzed_seconds > row->amounts.cpu_seconds / 2)
		return " (unanalyzed)";
	if (!count)
		return !row ? " MOSTLY ON"
			    : intern_printf(" %s",
					    row->top_variable
						    ? terminal_fit_name(row->top_variable->name,
									width - 1)
						    : "");
	count = MIN(count, (size_t)(width / MIN_COUNTER_WIDTH));
	width = MIN(width / (int)count, 2 * MIN_COUNTER_WIDTH) - 1;
	for (size_t i = 0; i < count; i++) {
		const char *cell =
			row ? intern_printf(fabs(row->amounts.counters[i]) < 1e7 ? "%.0f" : "%.2e",
					    row->amounts.counters[i])
			    : terminal_fit_tail(answer->all_variables.counters[i]->name, width);

		g_string_append_printf(text, "%*s%s", width - terminal_width(cell) + (i > 0), "",
				       cell);
	}
	return intern_text(text->str);
}

static const char *size_or_time(const struct answer *answer, const struct row *row)
{
	if (answer->query.grouping == BY_SITE)
		return row ? size_of(row->bytes) : "SIZE";
	if (answer->summary.has_time)
		return row ? format_seconds(row->amounts.cpu_seconds) : "CPU";
	return row ? format_count(row->amounts.access_samples) : "SAMPLES";
}

void text_rows_write(GString *out, const struct answer *answer, guint count)
{
	enum grouping grouping = answer->query.grouping;
	g_autofree char *title = g_ascii_strup(grouping_names[grouping], -1);
	int label_width = (int)strlen(title);
	/* 32 in 80 columns, which leaves room for the last columns. */
	int limit = terminal_columns() * 3 / 5 - (grouping == BY_FIELD ? 12 : 16);
	const char *indent = terminal_pad("", share_width() + 1);

	for (guint i = 0; grouping != BY_PATH && i < count; i++)
		label_width = MIN(wider(label_width, ((struct row *)answer->rows->pdata[i])->label),
				  limit);

	const char *heading = intern_printf("%s %s %8s %7s ", share_heading(answer),
					    terminal_pad(title, label_width),
					    size_or_time(answer, nullptr), "LATENCY");
	int room = terminal_columns() - terminal_width(heading);

	terminal_paint_line(
		out, terminal_line(out, "%s%s", heading, last_columns(answer, nullptr, room)),
		STYLE_FAINT);
	for (guint i = 0; i < count; i++) {
		const struct row *row = answer->rows->pdata[i];
		size_t line = terminal_line(
			out, "%s %s %8s %7s %s", share_column(answer, &row->amounts),
			terminal_pad(grouping == BY_PATH
					     ? ""
					     : terminal_fit_name(row->label, label_width),
				     label_width),
			size_or_time(answer, row), latency_of(&row->amounts),
			last_columns(answer, row, room));

		paint_bar(out, line, 0);
		if (grouping == BY_PATH)
			terminal_wrap(out, indent, row->label, " > ");
		else if (grouping != BY_FUNCTION && row->place)
			write_source(out, "", terminal_width(indent) + 2,
				     row->place->position.source);
	}
}
