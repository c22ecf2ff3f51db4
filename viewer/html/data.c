#include "viewer/html/data.h"

#include "config.h"
#include "viewer/findings.h"
#include "viewer/html/notes.h"
#include "viewer/html/stacks.h"
#include "viewer/json/report.h"
#include "viewer/json/timers.h"
#include "viewer/json/values.h"
#include "viewer/text/heading.h"
#include "viewer/text/labels.h"
#include "viewer/text/pages.h"

/* Variables have their details until those fill so many bytes. */
#define DETAIL_BYTES 1000000
#define MIN_DETAILED 5
#define MAX_DETAILED 300
#define MAX_ACCESSES 40
#define DEFAULT_TIMERS 300

/* What the table needs. The variables without details have just these values, in this order. */
static const char *const brief_keys[] = {
	"name",		 "kind",	 "type",	 "defined",	   "bytes",  "share",
	"stall_seconds", "latency_ns",	 "time_samples", "access_samples", "levels", "level",
	"pattern",	 "stride_bytes", "sharing",	 "page_faults",
};

static const char *text_of(json_object *object)
{
	return json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE);
}

static json_object *labelled_variable(const struct answer *answer, const struct variable *variable)
{
	json_object *object = json_variable(answer, variable);
	const char *level = level_of(answer, variable);

	put(object, "level", strcmp(level, "-") == 0 ? nullptr : string(level));
	put(object, "defined", json_object_new_string(definition_of(variable)));
	return object;
}

static json_object *detailed_variable(const struct answer *answer, const struct variable *variable)
{
	json_object *object = labelled_variable(answer, variable);
	size_t omitted = variable->accesses->len - MIN(variable->accesses->len, MAX_ACCESSES);

	if (omitted)
		json_object_array_del_idx(json_object_object_get(object, "accesses"), MAX_ACCESSES,
					  omitted);
	put(object, "omitted_accesses", json_object_new_uint64(omitted));
	put(object, "notes", html_notes(answer, variable));
	return object;
}

static json_object *brief_variable(const struct answer *answer, const struct variable *variable)
{
	json_object *object = labelled_variable(answer, variable);
	json_object *values = json_object_new_array();

	for (size_t i = 0; i < ARRAY_SIZE(brief_keys); i++)
		json_object_array_add(
			values, json_object_get(json_object_object_get(object, brief_keys[i])));
	json_object_put(object);
	return values;
}

static void put_variables(json_object *root, json_object *report, const struct answer *answer,
			  guint count)
{
	json_object *detailed = json_object_new_array(), *brief = json_object_new_array(),
		    *keys = json_object_new_array();
	size_t bytes = 0;

	for (guint i = 0; i < count; i++) {
		const struct variable *variable = answer->variables->pdata[i];

		if (i < MIN_DETAILED || (i < MAX_DETAILED && bytes < DETAIL_BYTES)) {
			json_object *object = detailed_variable(answer, variable);

			bytes += strlen(text_of(object));
			json_object_array_add(detailed, object);
		} else {
			json_object_array_add(brief, brief_variable(answer, variable));
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(brief_keys); i++)
		json_object_array_add(keys, string(brief_keys[i]));
	put(report, "variables", detailed);
	put(root, "brief_keys", keys);
	put(root, "brief_variables", brief);
}

static json_object *option(const char *text)
{
	return text ? string(intern_text(text)) : nullptr;
}

static json_object *timer_counts(const struct timers *timers)
{
	json_object *counts = json_object_new_object();

	for (int kind = 0; kind < TIMER_KIND_COUNT; kind++)
		put(counts, grouping_names[BY_PROBE + kind],
		    json_object_new_uint64(timers->of_kind[kind]->len));
	return counts;
}

static json_object *heading_of(const struct answer *answer)
{
	json_object *heading = json_object_new_object();

	put(heading, "version", string(PACKAGE_VERSION));
	put(heading, "variable", option(answer->query.variable));
	put(heading, "under", option(answer->query.under));
	put(heading, "variable_count", json_object_new_uint64(answer->variables->len));
	put(heading, "timer_counts", timer_counts(&answer->timers));
	put(heading, "has_enough", json_object_new_boolean(text_heading_has_enough(answer)));
	put(heading, "has_unanalyzed_time",
	    json_object_new_boolean(answer_has_notable_unanalyzed_time(answer)));
	put(heading, "margin", real(text_heading_margin(answer)));
	put(heading, "source", html_paragraph(text_heading_write_source, answer));
	put(heading, "page_remarks", html_paragraph(text_pages_write_remarks, answer));
	put(heading, "remarks",
	    text_heading_has_enough(answer) ? html_paragraph(text_heading_write_remarks, answer)
					    : nullptr);
	return heading;
}

static json_object *limits(void)
{
	json_object *object = json_object_new_object();

	put(object, "samples_to_rank", real(MIN_SAMPLES_TO_RANK));
	put(object, "cache_line_bytes", real(CACHE_LINE_BYTES));
	return object;
}

static json_object *advice_of(const struct findings *findings)
{
	json_object *advice = findings ? json_object_new_object() : nullptr;

	if (findings)
		findings_put_json(advice, findings);
	return advice;
}

char *html_data(const struct answer *answer, const struct view_options *options)
{
	json_object *root = json_object_new_object(), *report = json_object_new_object();

	json_put_summary(report, answer);
	put(root, "report", report);
	put_variables(root, report, answer,
		      MIN(answer->variables->len, options->top ? options->top : G_MAXUINT));
	json_timers_put(report, &answer->timers, options->top ? options->top : DEFAULT_TIMERS);
	put(root, "stacks", html_stacks(answer, options->top));
	put(root, "heading", heading_of(answer));
	put(root, "advice", advice_of(options->findings));
	put(root, "limits", limits());

	char *text = g_strdup(text_of(root));
	json_object_put(root);
	return text;
}
