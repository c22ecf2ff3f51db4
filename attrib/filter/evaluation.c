#include "attrib/filter/evaluation.h"

#include <fnmatch.h>

#include "attrib/filter/regions.h"
#include "common/filter_table.h"
#include "common/system_paths.h"
#include "profile/probe_note.h"

/* What the rules so far say about one region. */
struct verdict {
	const struct filter_region *region;
	enum probe_state state;
	bool is_in_excluded_file;
	/* By the rules since the last EXCLUDE that matched. */
	bool is_included_explicitly; /* one other than `*` */
	bool is_forced; /* one that names its library or its exact symbol */
};

struct rule {
	const char *glob; /* without the library */
	enum probe_state state;
	bool is_mangled, is_exact, matches_all;
	bool has_library; /* after an @, which makes it a glob of --probe */
	bool forces;
};

struct evaluation {
	const char *module_path;
	GArray *verdicts;
	GHashTable *by_mangled_name; /* to a GPtrArray of verdicts */
	GArray *notes;
	GString *texts;
	bool needs_files, needs_types;
};

#define for_each_verdict(verdict, evaluation)                                   \
	for (struct verdict * (verdict) = (void *)(evaluation)->verdicts->data; \
	     (verdict) - (struct verdict *)(evaluation)->verdicts->data <       \
	     (evaluation)->verdicts->len;                                       \
	     (verdict)++)

static void add_note(struct evaluation *evaluation, enum probe_note kind, const char *text,
		     uint64_t count)
{
	struct filter_note note = {count, kind, (uint32_t)evaluation->texts->len};

	if (!count && kind > PROBE_NOTE_SELECTED)
		return;
	g_array_append_val(evaluation->notes, note);
	g_string_append_len(evaluation->texts, text, (gssize)strlen(text) + 1);
}

static bool match_text(const struct rule *rule, const char *text)
{
	return rule->is_exact ? strcmp(rule->glob, text) == 0 : fnmatch(rule->glob, text, 0) == 0;
}

/* Tries each tail of `glob` that may follow a return type, as in `void\ f*` or `void*f(int)`. */
static bool match_without_return_type(const char *glob, const char *name)
{
	const char *parameters = strchr(glob, '(');

	for (const char *at = glob + 1; *at && (!parameters || at < parameters); at++) {
		if ((at[-1] == ' ' || (parameters && strchr("*?", at[-1]))) &&
		    (g_ascii_isalpha(*at) || *at == '_') && fnmatch(at, name, 0) == 0)
			return true;
	}
	return false;
}

static bool match_symbol_names(const struct rule *rule, const struct filter_region *region)
{
	for (guint i = 0; i < region->symbol_names->len; i++) {
		const struct function_names *names =
			&g_array_index(region->symbol_names, struct function_names, i);

		if (glob_matches_function(rule->glob, rule->is_exact, names))
			return true;
	}
	return false;
}

static bool match_scorep_name(const struct rule *rule, const struct filter_region *region)
{
	if (rule->is_mangled) {
		for (guint i = 0; i < region->mangled_names->len; i++) {
			if (match_text(rule, region->mangled_names->pdata[i]))
				return true;
		}
		return false;
	}
	return match_text(rule, region->name) ||
	       (region->lacks_types && match_without_return_type(rule->glob, region->name)) ||
	       (rule->has_library && match_symbol_names(rule, region));
}

static bool match_other_name(const struct rule *rule, const struct filter_region *region)
{
	return region->kind != REGION_KIND_UNINSTRUMENTED &&
	       (match_symbol_names(rule, region) || match_text(rule, region->concrete_name) ||
		(*region->other_name && match_text(rule, region->other_name)));
}

/* Returns false if the rule cannot select this kind of region. */
static bool update_verdict(struct verdict *verdict, const struct rule *rule)
{
	bool includes = rule->state != PROBE_OFF;

	if (includes && !rule->forces && verdict->region->kind == REGION_KIND_UNINSTRUMENTED)
		return false;
	verdict->state = rule->state;
	verdict->is_included_explicitly =
		includes && (verdict->is_included_explicitly || !rule->matches_all);
	verdict->is_forced = includes && (verdict->is_forced || rule->forces);
	return true;
}

static uint64_t apply_to_symbol(struct evaluation *evaluation, const struct rule *rule)
{
	const GPtrArray *verdicts = g_hash_table_lookup(evaluation->by_mangled_name, rule->glob);
	uint64_t match_count = 0;

	for (guint i = 0; verdicts && i < verdicts->len; i++)
		match_count += update_verdict(verdicts->pdata[i], rule);
	return match_count;
}

static uint64_t apply_to_names(struct evaluation *evaluation, const struct rule *rule,
			       const char *text)
{
	uint64_t match_count = 0, uncertain_count = 0;

	for_each_verdict(verdict, evaluation)
	{
		const struct filter_region *region = verdict->region;

		if (match_scorep_name(rule, region))
			match_count += update_verdict(verdict, rule);
		uncertain_count +=
			!rule->is_mangled && region->concrete_name != region->name &&
			match_text(rule, region->name) != match_text(rule, region->concrete_name);
	}
	add_note(evaluation, PROBE_NOTE_TEMPLATE_TYPES, text, uncertain_count);
	if (match_count || rule->is_mangled)
		return match_count;
	for_each_verdict(verdict, evaluation)
	{
		if (match_other_name(rule, verdict->region))
			match_count += update_verdict(verdict, rule);
	}
	add_note(evaluation, PROBE_NOTE_OTHER_SPELLING, text, match_count);
	return match_count;
}

static uint64_t apply_region_rule(struct evaluation *evaluation,
				  const struct probe_file_rule *parsed)
{
	g_autofree char *glob = g_strdup(parsed->glob);
	char *separator = strrchr(glob, '@');
	const char *library = separator ? separator + 1 : parsed->library;

	if (separator)
		*separator = '\0';

	struct rule rule = {.glob = glob,
			    .state = parsed->wanted,
			    .is_mangled = parsed->is_mangled,
			    .is_exact = !glob_has_wildcards(glob),
			    .matches_all = strcmp(glob, "*") == 0,
			    .has_library = separator};
	bool is_system = is_system_binary(evaluation->module_path);

	rule.forces = library || (rule.is_mangled && rule.is_exact && !is_system);
	if ((library && fnmatch(library, base_name(evaluation->module_path), 0) != 0) ||
	    (!rule.is_exact && rule.state != PROBE_OFF && is_core_library(evaluation->module_path)))
		return 0;
	evaluation->needs_types |= !rule.is_mangled && !rule.matches_all && !rule.has_library;
	return rule.is_mangled && rule.is_exact ? apply_to_symbol(evaluation, &rule)
						: apply_to_names(evaluation, &rule, parsed->glob);
}

/* An unknown file is empty, so only `*` matches it. */
static uint64_t apply_file_rule(struct evaluation *evaluation, const struct probe_file_rule *rule)
{
	const char *previous_file = nullptr;
	uint64_t match_count = 0;
	bool is_match = false;

	evaluation->needs_files |= strcmp(rule->glob, "*") != 0;
	for_each_verdict(verdict, evaluation)
	{
		if (verdict->region->file != previous_file)
			is_match = fnmatch(rule->glob, verdict->region->file, 0) == 0;
		previous_file = verdict->region->file;
		if (is_match)
			verdict->is_in_excluded_file = rule->wanted == PROBE_OFF;
		match_count += is_match;
	}
	return match_count;
}

static void apply_rule(const struct probe_file_rule *rule, void *evaluation)
{
	add_note(evaluation, PROBE_NOTE_MATCHES, rule->glob,
		 (rule->is_file_rule ? apply_file_rule : apply_region_rule)(evaluation, rule));
}

static void index_mangled_names(struct evaluation *evaluation)
{
	for_each_verdict(verdict, evaluation)
	{
		for (guint i = 0; i < verdict->region->mangled_names->len; i++) {
			void *name = verdict->region->mangled_names->pdata[i];
			GPtrArray *list = g_hash_table_lookup(evaluation->by_mangled_name, name);

			if (!list) {
				list = g_ptr_array_new();
				g_hash_table_insert(evaluation->by_mangled_name, name, list);
			}
			g_ptr_array_add(list, verdict);
		}
	}
}

static bool is_instrumented(const struct verdict *verdict)
{
	return verdict->is_forced || verdict->region->kind == REGION_KIND_ORDINARY ||
	       (verdict->region->kind == REGION_KIND_INLINE && verdict->is_included_explicitly);
}

static GBytes *serialize_table(struct evaluation *evaluation, const char *filter_path)
{
	g_autoptr(GArray) decisions = g_array_new(false, false, sizeof(struct filter_decision));
	uint64_t selected_count = 0, undecided_count = 0;

	for_each_verdict(verdict, evaluation)
	{
		const struct filter_region *region = verdict->region;
		struct filter_decision decision = {region->address, region->has_variants,
						   verdict->is_in_excluded_file ? PROBE_OFF
										: verdict->state};

		undecided_count += region->kind != REGION_KIND_UNINSTRUMENTED &&
				   ((evaluation->needs_files && !*region->file) ||
				    (evaluation->needs_types && region->lacks_types));
		if (decision.state != PROBE_OFF && !is_instrumented(verdict))
			continue;
		selected_count += decision.state != PROBE_OFF;
		g_array_append_val(decisions, decision);
	}
	add_note(evaluation, PROBE_NOTE_NO_DEBUG_INFO, evaluation->module_path, undecided_count);
	add_note(evaluation, PROBE_NOTE_SELECTED, filter_path, selected_count);

	struct filter_table_header header = {decisions->len, evaluation->notes->len};
	GString *table = g_string_new_len((const char *)&header, sizeof(header));

	g_string_append_len(table, decisions->data,
			    (gssize)(decisions->len * sizeof(struct filter_decision)));
	g_string_append_len(table, evaluation->notes->data,
			    (gssize)(evaluation->notes->len * sizeof(struct filter_note)));
	g_string_append_len(table, evaluation->texts->str, (gssize)evaluation->texts->len);
	return g_string_free_to_bytes(table);
}

GBytes *evaluate_filter(const char *filter_path, struct binary *binary, GError **error)
{
	g_autofree char *text = nullptr;
	size_t size;

	if (!g_file_get_contents(filter_path, &text, &size, error))
		return nullptr;

	g_autoptr(GPtrArray) regions = read_filter_regions(binary);
	g_autoptr(GArray) verdicts = g_array_new(false, false, sizeof(struct verdict));
	g_autoptr(GArray) notes = g_array_new(false, false, sizeof(struct filter_note));
	g_autoptr(GString) texts = g_string_new(nullptr);
	g_autoptr(GHashTable) by_mangled_name = g_hash_table_new_full(
		g_str_hash, g_str_equal, nullptr, (GDestroyNotify)g_ptr_array_unref);
	struct evaluation evaluation = {.module_path = binary_file(binary)->path,
					.verdicts = verdicts,
					.by_mangled_name = by_mangled_name,
					.notes = notes,
					.texts = texts};

	for (guint i = 0; i < regions->len; i++)
		g_array_append_vals(
			verdicts,
			&(struct verdict){.region = regions->pdata[i], .state = PROBE_TIMED}, 1);
	index_mangled_names(&evaluation);

	struct probe_file_result result = probe_file_parse(text, size, apply_rule, &evaluation);
	if (result.problem) {
		(void)fail(error, "%s:%u: %s", filter_path, result.line, result.problem);
		return nullptr;
	}
	return serialize_table(&evaluation, filter_path);
}
