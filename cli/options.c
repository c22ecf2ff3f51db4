#include "cli/options.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/support/spelling.h"
#include "cli/completion.h"
#include "cli/messages.h"
#include "cli/progress.h"
#include "cli/tool.h"

static bool check_load_options(const struct load_options *load, GError **error)
{
	for (char **map = load->source_maps; map && *map; map++) {
		if (!strchr(*map, '=') || **map == '=')
			return fail(error, "--source-map takes OLD=NEW, not %s", *map);
	}
	for (char **path = load->binary_paths; path && *path; path++) {
		if (!g_file_test(*path, G_FILE_TEST_EXISTS))
			return fail(error, "--binary-path %s does not exist", *path);
	}
	return true;
}

/* GLib does not take -j4, which make has taught everyone to type. */
static char **with_jobs_apart(char **arguments, bool are_anothers)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();

	for (; *arguments; arguments++) {
		bool is_joined = !are_anothers && g_str_has_prefix(*arguments, "-j") &&
				 g_ascii_isdigit((*arguments)[2]);

		if (is_joined)
			g_strv_builder_add(words, "-j");
		g_strv_builder_add(words, *arguments + (is_joined ? 2 : 0));
	}
	return g_strv_builder_end(words);
}

static void append_entries(GArray *all, const GOptionEntry *entries)
{
	for (; entries->long_name; entries++)
		g_array_append_vals(all, entries, 1);
}

/* GLib names an unknown option only in its message, as the last word. */
static const char *option_suggestion(const GOptionEntry *entry, const GError *error)
{
	const char *word = strstr(error->message, " --");

	if (!word || !g_error_matches(error, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION))
		return "";

	g_autofree char *name = g_strndup(word + 3, strcspn(word + 3, "="));
	struct spelling spelling = {.typed = name};
	for (; entry->long_name; entry++) {
		if (!(entry->flags & G_OPTION_FLAG_HIDDEN))
			spelling_consider(&spelling, entry->long_name);
	}
	if (spelling.best)
		spelling.best = intern_printf("--%s", spelling.best);
	return spelling_suggestion(&spelling);
}

static char **parse_tables(const struct command *command, char **arguments,
			   const GOptionEntry *const *tables, struct load_options *load,
			   bool stop_at_first)
{
	g_autoptr(GOptionContext) context = g_option_context_new(command->arguments);
	g_auto(GStrv) rest = with_jobs_apart(arguments, stop_at_first);
	g_autoptr(GArray) all = g_array_new(true, false, sizeof(GOptionEntry));
	g_autoptr(GError) error = nullptr;

	g_set_prgname(intern_printf("%s %s", tool.name, command->name));
	g_option_context_set_summary(context, command->purpose);
	g_option_context_set_description(context, command->examples);
	g_option_context_set_strict_posix(context, stop_at_first);
	for (; *tables; tables++)
		append_entries(all, *tables);
	if (load) {
		const GOptionEntry places[] = {
			{"binary-path", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &load->binary_paths,
			 "Look here for binaries that have moved", "DIR"},
			{"source-map", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &load->source_maps,
			 "Read the sources of OLD from NEW", "OLD=NEW"},
			{},
		};

		append_entries(all, places);
		load->gather = tool.gather;
	}

	const GOptionEntry *entries = (const void *)all->data;
	if (g_strcmp0(arguments[1], COMPLETE_OPTION) == 0) {
		complete_arguments(command, entries, arguments + 2, stop_at_first);
		exit(EXIT_SUCCESS);
	}
	g_option_context_add_main_entries(context, entries, nullptr);
	if (!g_option_context_parse_strv(context, &rest, &error) ||
	    (load && !check_load_options(load, &error))) {
		report_usage(command, "%s%s", error->message, option_suggestion(entries, error));
		return nullptr;
	}
	if (load)
		progress_follow(load);
	/* GLib leaves the "--" in if an argument after it starts with a dash. */
	return g_strdupv(rest + 1 + (g_strcmp0(rest[1], "--") == 0));
}

char **parse_options(const struct command *command, char **arguments, const GOptionEntry *entries,
		     struct load_options *load, bool stop_at_first)
{
	return parse_tables(command, arguments, (const GOptionEntry *[]){entries, nullptr}, load,
			    stop_at_first);
}

char **parse_database_options(const struct command *command, char **arguments,
			      const GOptionEntry *entries, struct load_options *load, char **output)
{
	gboolean without_source = false;
	const GOptionEntry shared[] = {
		{"output", 'o', 0, G_OPTION_ARG_FILENAME, output, "Write the database to this file",
		 "FILE"},
		{"no-source", 0, 0, G_OPTION_ARG_NONE, &without_source,
		 "Omit source text, program arguments and paths of mapped files", nullptr},
		{},
	};
	char **inputs =
		parse_tables(command, arguments, (const GOptionEntry *[]){shared, entries, nullptr},
			     load, false);

	load->without_source = without_source;
	return inputs;
}

GOptionEntry wrapper_option(char ***wrappers)
{
	return (GOptionEntry){"wrapper", 0,
			      0,	 G_OPTION_ARG_FILENAME_ARRAY,
			      wrappers,	 "Name blocks by the callers of these functions",
			      "GLOB"};
}

void load_options_clear(struct load_options *load)
{
	g_strfreev(load->binary_paths);
	g_strfreev(load->source_maps);
}

int parse_choice(const struct command *command, const char *option, const char *word,
		 const char *const *names)
{
	struct spelling spelling = {.typed = word};

	for (int i = 0; names[i]; i++) {
		if (!word || g_ascii_strcasecmp(word, names[i]) == 0)
			return i;
		spelling_consider(&spelling, names[i]);
	}

	g_autofree char *choices = g_strjoinv(", ", (char **)names);
	report_usage(command, "%s takes one of %s, not %s%s", option, choices, word,
		     spelling_suggestion(&spelling));
	return -1;
}

GOptionEntry format_option(char **word)
{
	return (GOptionEntry){"format",	      0,       0, G_OPTION_ARG_FILENAME, word,
			      "text or json", "FORMAT"};
}

bool parse_is_json(const struct command *command, const char *word, bool *is_json)
{
	int index =
		parse_choice(command, "--format", word, (const char *[]){"text", "json", nullptr});

	*is_json = index == 1;
	return index >= 0;
}

bool parse_percent(const struct command *command, const char *option, const char *text,
		   double *share)
{
	char *end;

	if (!text)
		return true;
	*share = g_ascii_strtod(text, &end) / 100;
	if (end != text && !end[*end == '%'] && isfinite(*share) && *share >= 0)
		return true;
	report_usage(command, "%s takes a percentage from 0 up, such as 10, not %s", option, text);
	return false;
}
