#include "viewer/refinement.h"

#include "common/probe_file.h"
#include "viewer/json/values.h"
#include "viewer/terminal.h"

#define NAME_WIDTH 32

static void write_rules(GString *out, const GPtrArray *candidates, const char *keyword,
			bool is_chosen)
{
	for (guint i = 0; i < candidates->len; i++) {
		const struct candidate *candidate = candidates->pdata[i];

		if (candidate->is_chosen != is_chosen)
			continue;
		g_string_append_printf(out, "  %s MANGLED %s  ", keyword, candidate->linker_name);
		if (candidate->library && probe_file_can_name(candidate->library))
			g_string_append_printf(out, LIBRARY_COMMENT "%s", candidate->library);
		else
			g_string_append_c(out, '#');
		g_string_append_printf(out, " %s\n", terminal_safe(candidate->name));
	}
}

void refinement_write_filter(GString *out, const struct refinement *refinement, bool counts_others)
{
	if (refinement->round_count)
		g_string_append_printf(out, PLAN_COMMENT "%.0f ms, within %g%%\n",
				       1000 * refinement_base_seconds(refinement),
				       100 * refinement->budget);
	g_string_append(out, "SCOREP_REGION_NAMES_BEGIN\n  EXCLUDE *\n");
	write_rules(out, refinement->candidates.all, "INCLUDE", true);
	if (counts_others)
		write_rules(out, refinement->candidates.all, "COUNT", false);
	g_string_append(out, "SCOREP_REGION_NAMES_END\n");
}

static const char *fine_percent(double share)
{
	return intern_printf(fabs(share) < 0.1 ? "%.1f%%" : "%.0f%%", 100 * share);
}

static double self_share(const struct refinement *refinement, const struct candidate *candidate)
{
	return share_of(candidate->self_seconds, refinement->candidates.self_seconds);
}

/* nullptr unless it is hot, and left out. */
static const char *why_left_out(const struct refinement *refinement,
				const struct candidate *candidate)
{
	double overhead = candidate_overhead(refinement, candidate);

	if (candidate->is_chosen || self_share(refinement, candidate) < HOT_SHARE)
		return nullptr;
	if (probe_is_refused(candidate->obstacle))
		return probe_refusal_text(candidate->obstacle);
	if (candidate->obstacle)
		return intern_printf("over %s calls, so its probe was taken out",
				     format_count((uint64_t)candidate->calls));
	if (!candidate->is_counted)
		return "it was found too late to be counted";
	return intern_printf(
		"%s would cost %s%s",
		format_plural((uint64_t)fmax(candidate->all_calls, candidate->calls), "call"),
		fine_percent(overhead),
		overhead > refinement->budget ? " alone" : ", more than is left");
}

/* NAN unless the last run was of the final choice. */
static double measured_overhead(const struct refinement *refinement)
{
	return refinement->round_count > 1 && !refinement->has_changed
		       ? round_overhead(refinement, refinement->round_count - 1)
		       : NAN;
}

static GPtrArray *notes_on(const struct refinement *refinement)
{
	GPtrArray *notes = g_ptr_array_new();
	double noise = refinement_noise(refinement);

	if (noise > refinement->budget)
		g_ptr_array_add(
			notes,
			(void *)intern_printf(
				"The runs differ by %s beyond what probes explain. That noise is larger than the budget, so go by the prediction, which rests on counts and samples.",
				fine_percent(noise)));
	if (refinement->has_changed)
		g_ptr_array_add(
			notes,
			"The last run corrected the choice, which has not been run as it now stands.");
	if (refinement->unproven_coverage >= 0.0005)
		g_ptr_array_add(
			notes,
			(void *)intern_printf(
				"The search was cut short; the best choice covers at most %s more.",
				fine_percent(refinement->unproven_coverage)));
	if (!refinement->choice.functions)
		g_ptr_array_add(
			notes,
			(void *)intern_printf(
				"No function fits. Inserting probes takes %s; give a larger budget, or a longer run.",
				format_duration(refinement->candidates.setup_seconds)));
	return notes;
}

static void write_rounds(GString *out, const struct refinement *refinement)
{
	terminal_paint_line(
		out,
		terminal_line(out, "RUN      TIME  TIMED  COUNTED  COVERAGE  PREDICTED  MEASURED"),
		STYLE_FAINT);
	for (size_t i = 0; i < refinement->round_count; i++) {
		const struct round *round = &refinement->rounds[i];

		terminal_line(out, "%3zu %9s %6zu %8zu %9s %10s %9s", i + 1,
			      format_seconds(round->seconds), round->choice.functions,
			      round->counted_functions,
			      i ? format_percent(round->choice.coverage) : "-",
			      i ? fine_percent(round->choice.predicted_overhead) : "-",
			      i ? fine_percent(round_overhead(refinement, i)) : "-");
	}
}

void refinement_write_text(GString *out, const struct refinement *refinement,
			   const char *probe_file, char *const *command)
{
	const struct choice *choice = &refinement->choice;
	g_autoptr(GPtrArray) notes = notes_on(refinement);
	const char *heading = "Hot functions left out, with their share of the time:";

	write_rounds(out, refinement);
	g_string_append_c(out, '\n');
	terminal_paint_line(
		out,
		terminal_line(out, "%s, covering %s of time and stall, for %s of the %g%% allowed",
			      format_plural(choice->functions, "function"),
			      format_percent(choice->coverage),
			      fine_percent(choice->predicted_overhead), 100 * refinement->budget),
		STYLE_STRONG);
	for (guint i = 0; i < notes->len; i++)
		terminal_wrap(out, "", notes->pdata[i], " ");
	for (guint i = 0; i < refinement->candidates.all->len; i++) {
		const struct candidate *candidate = refinement->candidates.all->pdata[i];
		const char *reason = why_left_out(refinement, candidate);

		if (reason && heading)
			g_string_append_printf(out, "\n%s\n", g_steal_pointer(&heading));
		if (reason)
			terminal_wrap(
				out,
				intern_printf("%4s  %s  ",
					      format_percent(self_share(refinement, candidate)),
					      terminal_pad(terminal_fit_function(candidate->name,
										 NAME_WIDTH),
							   NAME_WIDTH)),
				reason, " ");
	}
	g_string_append_printf(out, "\nNext: memwhere run --probe-file %s --budget %g --",
			       shell_word(probe_file), 100 * refinement->budget);
	for (; *command; command++)
		g_string_append_printf(out, " %s", shell_word(*command));
	g_string_append_c(out, '\n');
}

static json_object *rounds_of(const struct refinement *refinement)
{
	json_object *rounds = json_object_new_array();

	for (size_t i = 0; i < refinement->round_count; i++) {
		const struct round *round = &refinement->rounds[i];
		json_object *object = json_object_new_object();

		put(object, "seconds", real(round->seconds));
		put(object, "timed_functions", json_object_new_uint64(round->choice.functions));
		put(object, "counted_functions", json_object_new_uint64(round->counted_functions));
		put(object, "coverage", real(round->choice.coverage));
		put(object, "predicted_overhead", real(i ? round->choice.predicted_overhead : NAN));
		put(object, "measured_overhead", real(i ? round_overhead(refinement, i) : NAN));
		json_object_array_add(rounds, object);
	}
	return rounds;
}

static json_object *function_of(const struct refinement *refinement,
				const struct candidate *candidate)
{
	json_object *object = json_object_new_object();
	const char *reason = why_left_out(refinement, candidate);
	bool is_refused = probe_is_refused(candidate->obstacle);

	put(object, "function", string(candidate->name));
	put(object, "share", real(self_share(refinement, candidate)));
	put(object, "calls", real(is_refused ? NAN : round(candidate->calls)));
	put(object, "counted",
	    json_object_new_boolean(candidate->is_counted && !candidate->obstacle));
	put(object, "overhead", real(is_refused ? NAN : candidate_overhead(refinement, candidate)));
	put(object, "selected", json_object_new_boolean(candidate->is_chosen));
	put(object, "reason", reason ? string(reason) : nullptr);
	return object;
}

void refinement_write_json(GString *out, const struct refinement *refinement,
			   const char *probe_file)
{
	json_object *root = json_object_new_object(), *selected = json_object_new_array(),
		    *functions = json_object_new_array();
	g_autoptr(GPtrArray) notes = notes_on(refinement);

	for (guint i = 0; i < refinement->candidates.all->len; i++) {
		const struct candidate *candidate = refinement->candidates.all->pdata[i];

		if (candidate->is_chosen)
			json_object_array_add(selected, string(candidate->name));
		json_object_array_add(functions, function_of(refinement, candidate));
	}
	put(root, "budget", real(refinement->budget));
	put(root, "predicted_overhead", real(refinement->choice.predicted_overhead));
	put(root, "measured_overhead", real(measured_overhead(refinement)));
	put(root, "noise", real(refinement_noise(refinement)));
	put(root, "runs", json_object_new_uint64(refinement->round_count));
	put(root, "coverage", real(refinement->choice.coverage));
	put(root, "greedy_coverage", real(refinement->greedy_coverage));
	put(root, "selected", selected);
	put(root, "probe_file", string(probe_file));
	put(root, "warnings", strings(notes));
	put(root, "rounds", rounds_of(refinement));
	put(root, "functions", functions);
	json_finish(out, root);
}
