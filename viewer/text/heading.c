#include "viewer/text/heading.h"

#include <math.h>

#include "viewer/terminal.h"
#include "viewer/text/pages.h"

#define MAX_WARNINGS 6
#define NOTABLE_KERNEL_SHARE 0.25
#define NOTABLE_WAIT_SHARE 0.03
#define MINOR_STALL_SHARE 0.03

static const char *shape_of(const struct summary *summary)
{
	const char *threads = format_plural(summary->threads, "thread");

	if (summary->has_ranks && summary->threads % summary->ranks == 0)
		return intern_printf("%s x %s", format_plural(summary->ranks, "rank"),
				     format_plural(summary->threads / summary->ranks, "thread"));
	if (summary->has_ranks)
		return intern_printf("%s, %s", format_plural(summary->ranks, "rank"), threads);
	return summary->processes > 1
		       ? intern_printf("%s, %s", format_plural(summary->processes, "process"),
				       threads)
		       : threads;
}

static uint64_t samples_ranked_by(const struct answer *answer)
{
	return answer->summary.has_time ? answer->total.time_samples : answer->total.access_samples;
}

bool text_heading_has_enough(const struct answer *answer)
{
	return samples_ranked_by(answer) >= MIN_SAMPLES_TO_RANK;
}

static void write_title(GString *out, const struct answer *answer)
{
	const char *cpu = answer->summary.has_time
				  ? intern_printf("%s CPU   ", format_seconds(answer->cpu_seconds))
				  : "";
	const char *facts = intern_printf("   %s   %s%s", shape_of(&answer->summary), cpu,
					  format_plural(samples_ranked_by(answer), "sample"));
	const char *program = program_name(answer->summary.main);
	const char *name =
		terminal_fit_tail(program, MAX(terminal_columns() - terminal_width(facts), 8));

	terminal_paint(out, terminal_line(out, "%s%s", name, facts), 0, terminal_width(name),
		       STYLE_STRONG);
	if (answer->query.under)
		terminal_line(out, "Only what ran under %s", answer->query.under);
}

void text_heading_write_source(GString *out, const struct answer *answer)
{
	const struct process_info *main = answer->summary.main;
	uint64_t accesses = answer->total.access_samples;
	const char *title = access_source_titles[main->source],
		   *clock = clock_kind_names[main->clock];

	if (!answer->summary.has_time)
		terminal_wrap(out, "",
			      intern_printf("Imported from %s; %s", title, main->source_note), " ");
	else if (main->source == SOURCE_NONE)
		terminal_line(out,
			      "No latency was measured, so stall is estimated from sizes; %s clock",
			      clock);
	else if (main->source == SOURCE_RUNAHEAD)
		terminal_wrap(
			out, "",
			intern_printf("Latency by run-ahead from %s, levels inferred; %s clock",
				      format_plural(accesses, "load"), clock),
			" ");
	else
		terminal_line(out, "Latency by %s from %s; %s clock", title,
			      format_plural(accesses, "access"), clock);
}

double text_heading_margin(const struct answer *answer)
{
	double share = share_of(answer->total.stall_seconds, answer->cpu_seconds);

	return 1.96 * sqrt(share * (1 - share) / (double)samples_ranked_by(answer));
}

static void write_verdict(GString *out, const struct answer *answer)
{
	double share = share_of(answer->total.stall_seconds, answer->cpu_seconds);
	double margin = text_heading_margin(answer);
	size_t line = out->len;

	if (answer_has_notable_unanalyzed_time(answer))
		terminal_line(
			out,
			"Waiting for memory: at least %s of CPU time   unanalyzed: %s   unknown: %s",
			format_percent(share), format_percent(answer->unanalyzed_share),
			format_percent(answer->unknown_share));
	else if (answer->summary.has_time)
		terminal_line(
			out,
			"Waiting for memory: %s of CPU time (+-%.0f)   unknown: %s   partial paths: %s",
			format_percent(share), ceil(100 * margin),
			format_percent(answer->unknown_share),
			format_percent(answer->partial_path_share));
	else
		terminal_line(out, "No time samples, so the ranking is by %s   unknown: %s",
			      answer->total.summed_latency_ns > 0 ? "summed latency" : "samples",
			      format_percent(answer->unknown_share));
	terminal_paint_line(out, line, STYLE_STRONG);
}

void text_heading_write_remarks(GString *out, const struct answer *answer)
{
	double in_kernel = share_of(answer->kernel_seconds, answer->cpu_seconds);

	if (!answer->summary.has_time)
		return;
	if (answer->summary.main->source != SOURCE_NONE &&
	    !answer_has_notable_unanalyzed_time(answer) &&
	    answer->total.stall_seconds < MINOR_STALL_SHARE * answer->cpu_seconds)
		terminal_line(
			out,
			"Memory latency is not what holds this back; the shares below matter little.");
	if (answer->total.wait_seconds > NOTABLE_WAIT_SHARE * answer->cpu_seconds)
		terminal_line(
			out,
			"%s of CPU time was waiting in OpenMP, MPI or locks; that is not stall.",
			format_percent(answer->total.wait_seconds / answer->cpu_seconds));
	if (in_kernel > NOTABLE_KERNEL_SHARE)
		terminal_line(
			out,
			"%s of CPU time was in the kernel, as for page faults; that is not stall.",
			format_percent(in_kernel));
}

static void write_counter_totals(GString *out, const struct answer *answer)
{
	for (size_t i = 0; i < answer->all_variables.counter_count; i++)
		terminal_line(out, "%s: %.0f",
			      terminal_fit(answer->all_variables.counters[i]->name, 56),
			      answer->total.counters[i]);
}

void text_heading_write_note(GString *out, const char *text)
{
	const char *lead = "Note: ";

	terminal_paint(out, terminal_wrap(out, lead, text, " "), 0, terminal_width(lead),
		       STYLE_NOTE);
}

static void write_warnings(GString *out, const struct summary *summary)
{
	const GPtrArray *warnings = summary->warnings;

	if (!summary->is_complete)
		terminal_paint_line(out, terminal_line(out, "This profile is incomplete."),
				    STYLE_NOTE);
	for (guint i = 0; i < MIN(warnings->len, MAX_WARNINGS); i++)
		text_heading_write_note(out, warnings->pdata[i]);
	if (warnings->len > MAX_WARNINGS)
		text_heading_write_note(out, intern_printf("--format json lists %u more",
							   warnings->len - MAX_WARNINGS));
}

bool text_heading_write(GString *out, const struct answer *answer)
{
	bool has_enough = text_heading_has_enough(answer);

	write_title(out, answer);
	if (has_enough)
		write_verdict(out, answer);
	else
		terminal_line(
			out,
			"Too few samples to rank variables: run longer, or sample more often.");
	if (has_enough || !answer->summary.has_time)
		text_heading_write_source(out, answer);
	if (has_enough)
		text_heading_write_remarks(out, answer);
	text_pages_write_remarks(out, answer);
	write_counter_totals(out, answer);
	write_warnings(out, &answer->summary);
	return has_enough;
}
