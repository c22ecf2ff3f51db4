#include "cli/preflight.h"

#include "common/counters.h"
#include "common/perf/plan.h"
#include "common/port.h"
#include "common/probe_file.h"

static bool check_source(const struct settings *settings, GError **error)
{
	struct event_plan plan;

	if (!PORT_MEASURES_LATENCY && settings->source != SOURCE_AUTO &&
	    settings->source != SOURCE_NONE)
		return fail(error, "--source %s cannot be had: " PORT_WITHOUT_LATENCY,
			    access_source_names[settings->source]);
	for (size_t i = 0; i < HARDWARE_SOURCES; i++) {
		const struct obstacle *obstacle =
			settings->source == hardware_sources[i].source
				? hardware_source_try(&hardware_sources[i], &plan)
				: nullptr;

		if (obstacle)
			return fail(error,
				    "--source %s cannot be had: %s; %s, or leave --source out",
				    access_source_names[settings->source], obstacle->cause,
				    obstacle->remedy);
	}
	return true;
}

static bool check_counters(const struct settings *settings, GError **error)
{
	char problem[COUNTER_PROBLEM_SIZE];
	struct counter_list list;
	struct counter_sets sets;

	if (!settings->counters)
		return true;
	if (!counters_load(&list, settings->counters, LM_ID_NEWLM, problem) ||
	    !counters_start(&list, &sets, problem))
		return fail(error, "%s", problem);
	counters_stop(&sets);
	return true;
}

/* The program may change its directory before it starts another. */
static bool check_probe_file(const char *path, GError **error)
{
	g_autoptr(GError) failure = nullptr;
	g_autoptr(GMappedFile) file = g_file_test(path, G_FILE_TEST_IS_REGULAR)
					      ? g_mapped_file_new(path, false, &failure)
					      : nullptr;
	g_autofree char *absolute = g_canonicalize_filename(path, nullptr);

	if (!file)
		return fail(error, "cannot read the probe file %s: %s", path,
			    failure ? failure->message : "there is no regular file of that name");
	if (g_mapped_file_get_length(file) > PROBE_FILE_MAX_BYTES)
		return fail(error, "%s has more than 64 MiB; select functions with wildcards",
			    path);

	struct probe_file_result result = probe_file_parse(
		g_mapped_file_get_contents(file), g_mapped_file_get_length(file), nullptr, nullptr);
	if (result.problem)
		return fail(error, "%s:%u: %s", path, result.line, result.problem);
	return g_setenv(ENV_PROBE_FILE, absolute, true);
}

bool preflight_passes(const struct settings *settings, GError **error)
{
	return check_source(settings, error) && check_counters(settings, error) &&
	       (!settings->probe_file || check_probe_file(settings->probe_file, error));
}
