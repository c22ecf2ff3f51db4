/* The report for people. */
#include "viewer/findings.h"
#include "viewer/text/columns.h"
#include "viewer/text/details.h"
#include "viewer/text/heading.h"
#include "viewer/text/rows.h"
#include "viewer/text/timers.h"
#include "viewer/text/variable_table.h"
#include "viewer/view.h"

#define BRIEF_ROWS 5
#define DETAILED_VARIABLES 3

static bool is_notable(const struct answer *answer, const struct amounts *amounts)
{
	return answer->query.sort != SORT_STALL ||
	       amounts->stall_seconds > NOTABLE_SHARE * answer->total.stall_seconds ||
	       amounts->cpu_seconds > 10 * NOTABLE_SHARE * answer->total.cpu_seconds;
}

/* How many of the variables, or rows, to show. */
static guint count_shown(const struct answer *answer, const struct view_options *options)
{
	bool by_variable = answer->query.grouping == BY_VARIABLE;
	const GPtrArray *items = by_variable ? answer->variables : answer->rows;
	guint count = MIN(items->len, options->top	  ? options->top
				      : options->is_brief ? BRIEF_ROWS
							  : TEXT_DEFAULT_ROWS);

	if (options->top || answer->query.variable ||
	    grouping_needs_threads(answer->query.grouping))
		return count;
	while (count > 1 &&
	       !is_notable(answer, by_variable
					   ? &((struct variable *)items->pdata[count - 1])->amounts
					   : &((struct row *)items->pdata[count - 1])->amounts))
		count--;
	return count;
}

static bool has_finding(const struct view_options *options)
{
	return options->findings && options->findings->list->len;
}

/* Never cut, since it is for pasting. */
static void write_next_command(GString *out, const struct answer *answer,
			       const struct view_options *options)
{
	const char *input = terminal_safe(shell_word(
		options->input[0] == '-' ? intern_printf("./%s", options->input) : options->input));
	const char *command = "Next: memwhere report";

	if (!options->is_brief &&
	    (answer->query.grouping != BY_VARIABLE || answer->query.variable ||
	     answer->query.under || options->needs_places))
		return;
	if (has_finding(options))
		command = "Next: memwhere advise";
	if (!options->is_brief)
		command = "Next: memwhere report --by line";

	bool fits = terminal_width(command) + 1 + terminal_width(input) <= terminal_columns();
	if (fits || options->is_brief)
		g_string_append_printf(out, "\n%s %s\n", command, input);
}

static void write_ranking(GString *out, const struct answer *answer,
			  const struct view_options *options)
{
	guint count = count_shown(answer, options);

	g_string_append_c(out, '\n');
	if (answer->query.grouping != BY_VARIABLE) {
		text_rows_write(out, answer, count);
	} else if (!count) {
		terminal_line(out, "No sample was attributed to a variable.");
	} else {
		text_variable_table_write(out, answer, count);
		for (guint i = 0; !options->is_brief && i < count; i++) {
			const struct variable *variable = answer->variables->pdata[i];

			if (options->top || answer->query.variable ||
			    (i < DETAILED_VARIABLES &&
			     (pages_have_finding(&variable->pages) ||
			      answer->query.sort == SORT_FAULTS ||
			      amounts_share(&variable->amounts, &answer->total) > NOTABLE_SHARE)))
				text_details_write(out, answer, i);
		}
	}

	guint total = answer->query.grouping == BY_VARIABLE
			      ? answer->variables->len
			      : answer->rows->len + answer->rows_left_out;
	if (count < total && !options->is_brief)
		terminal_line(g_string_append_c(out, '\n'), "%s more; --top %u shows all.",
			      format_count(total - count), total);
}

static void render(GString *out, const struct answer *answer, const struct view_options *options)
{
	/* An imported recording cannot be made longer, so what there is of it is listed. */
	bool can_rank = text_heading_write(out, answer) || !answer->summary.has_time ||
			answer->query.sort >= SORT_FAULTS || answer->query.variable;
	g_autoptr(GPtrArray) variables = answer_list_variables_with_unknown(answer);
	struct answer with_unknown = *answer;

	with_unknown.variables = variables;
	if (can_rank && !grouping_is_of_timers(answer->query.grouping))
		write_ranking(out, &with_unknown, options);
	text_timers_write(out, answer, options);
	if (has_finding(options))
		finding_render_text(g_string_append_c(out, '\n'), "", options->findings,
				    options->findings->list->pdata[0]);
	if (can_rank || has_finding(options))
		write_next_command(out, answer, options);
}

const struct view text_view = {"text", render};
