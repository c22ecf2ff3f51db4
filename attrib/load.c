#include "attrib/load.h"

#include <unistd.h>

#include "attrib/database/file.h"
#include "attrib/files.h"
#include "attrib/merge/copied_binaries.h"
#include "attrib/merge/kept_names.h"
#include "attrib/merge/process_file.h"
#include "attrib/merge/resolve.h"
#include "attrib/merge/shares.h"
#include "common/measurement.h"

struct input {
	char *path;
	size_t process_count; /* in a database; 0 otherwise */
};

static void input_clear(void *input)
{
	g_free(((struct input *)input)->path);
}

static size_t count_processes(const char *path)
{
	g_autoptr(Reader) reader = reader_open(path, nullptr);
	struct record record = {};
	size_t count = 0;

	while (reader && reader_kind(reader) == FILE_DATABASE && reader_next(reader, &record) &&
	       record.kind == RECORD_PROCESS)
		count++;
	return count;
}

static bool list_directory(const char *path, GArray *files, GError **error)
{
	g_autoptr(GPtrArray) paths = files_with_suffix(path, PROFILE_SUFFIX, error);

	if (!paths)
		return false;
	for (guint i = 0; i < paths->len; i++)
		g_array_append_vals(files, &(struct input){g_strdup(paths->pdata[i]), 0}, 1);
	if (!paths->len)
		return fail(error,
			    "%s holds no profile; make one with `memwhere run -o DIR PROGRAM`",
			    path);
	return true;
}

/* Large databases first, so that an input which is part of one is recognised and skipped. */
static int input_order(const void *first, const void *second)
{
	const struct input *a = first, *b = second;

	return a->process_count != b->process_count ? COMPARE(b->process_count, a->process_count)
						    : strcmp(a->path, b->path);
}

static bool read_file(struct database *database, const char *path,
		      const struct load_options *options, GError **error)
{
	g_autoptr(Reader) reader = reader_open(path, error);
	guint processes_before = database->processes.list->len;

	if (!reader)
		return false;
	if (reader_kind(reader) == FILE_DATABASE)
		return database_read(database, reader, path, options, false, error);

	g_autofree char *directory = g_path_get_dirname(path);
	struct load_options file_options = *options;

	file_options.copy_directory = intern_text(directory);
	process_file_read(database, reader, &file_options);
	if (!reader_damage(reader))
		return true;
	if (database->processes.list->len == processes_before)
		return fail(error, "%s is damaged (%s); copy it again from where it was written",
			    path, reader_damage(reader));
	database_add_problem(database,
			     intern_printf("%s is damaged (%s); its intact part is counted",
					   base_name(path), reader_damage(reader)));
	return true;
}

void input_read_or_note(struct database *database, const char *path,
			const struct load_options *options, GError **error)
{
	g_autoptr(GError) failure = nullptr;

	if (read_file(database, path, options, &failure))
		return;

	g_autoptr(GString) problem = g_string_new(failure->message);
	g_string_replace(problem, path, base_name(path), 1);
	database_add_problem(database, problem->str);
	g_propagate_error(error, g_steal_pointer(&failure));
}

/* One bad rank among many is named and left out, but a wrong argument is an error. */
static struct database *read_named_files(const GArray *files, const struct load_options *options,
					 GPtrArray *of_processes, GError **error)
{
	g_autoptr(Database) database = database_new();

	g_ptr_array_set_size(of_processes, 0);
	for (guint i = 0; i < files->len; i++) {
		const struct input *input = &g_array_index(files, struct input, i);

		if (g_str_has_suffix(input->path, PROFILE_SUFFIX))
			g_ptr_array_add(of_processes, input->path);
		else if (!read_file(database, input->path, options, error))
			return nullptr;
	}
	return g_steal_pointer(&database);
}

static struct database *read_files(const GArray *files, const struct load_options *options,
				   GError **error)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new();
	g_autoptr(Database) database = read_named_files(files, options, paths, error);

	/* Workers fail if a process is given twice; a single reader skips it. */
	if (database && !(options->gather ? options->gather : gather_by_forking)(
				database, (char **)paths->pdata, paths->len, options)) {
		database_free(database);
		database = read_named_files(files, options, paths, error);
		if (database)
			share_read(database, (char **)paths->pdata, paths->len, options);
	}
	if (!database || database->processes.list->len)
		return g_steal_pointer(&database);

	g_autoptr(GError) failure = nullptr;
	if (paths->len)
		input_read_or_note(database, paths->pdata[0], options, &failure);
	(void)fail(
		error, "%s",
		failure ? failure->message
			: "the input holds no process; make a profile with `memwhere run PROGRAM`");
	return nullptr;
}

static struct database *load_inputs(char *const *inputs, const struct load_options *options,
				    GError **error)
{
	g_autoptr(GArray) files = g_array_new(false, false, sizeof(struct input));

	g_array_set_clear_func(files, input_clear);
	for (; *inputs; inputs++) {
		if (g_file_test(*inputs, G_FILE_TEST_IS_DIR)) {
			if (!list_directory(*inputs, files, error))
				return nullptr;
		} else if (g_file_test(*inputs, G_FILE_TEST_EXISTS)) {
			g_array_append_vals(
				files,
				&(struct input){g_strdup(*inputs),
						g_str_has_suffix(*inputs, PROFILE_SUFFIX)
							? 0
							: count_processes(*inputs)},
				1);
		} else {
			(void)fail(
				error,
				"%s does not exist; give a directory that `memwhere run` wrote, or a .mwdb file",
				*inputs);
			return nullptr;
		}
	}
	g_array_sort(files, input_order);
	struct database *database = read_files(files, options, error);
	if (!database)
		return nullptr;
	database_resolve(database, options);
	database_sort(database);
	return database;
}

/* With each directory's kept database in its place. nullptr if there is none, or one is damaged. */
static struct database *load_kept(char *const *inputs, const struct load_options *options)
{
	g_auto(GStrv) kept = g_strdupv((char **)inputs);
	struct load_options whole = *options;
	bool has_any = false;

	/* It has no spreads over ranks, which are worked out from the threads' totals. */
	whole.with_threads = true;
	for (char **input = kept; *input; input++) {
		g_autofree char *path = kept_names_path(*input);

		if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
			continue;
		g_free(*input);
		*input = g_steal_pointer(&path);
		has_any = true;
	}
	return has_any ? load_inputs(kept, &whole, nullptr) : nullptr;
}

struct database *database_load(char *const *inputs, const struct load_options *options,
			       GError **error)
{
	g_autoptr(Database) database = load_inputs(inputs, options, error);

	if (!database)
		return nullptr;

	/* Kept names were resolved before the change, so they have what was edited or stripped.
	 */
	bool prefers_kept =
		!options->source_maps && !options->binary_paths &&
		(database_uses_copies(database) || has_binary_stripped_since_run(database, inputs));
	unsigned lost_count = binaries_lost(database);
	g_autoptr(Database) kept =
		lost_count || prefers_kept ? load_kept(inputs, options) : nullptr;

	return kept && binaries_lost(kept) < lost_count + prefers_kept ? g_steal_pointer(&kept)
								       : g_steal_pointer(&database);
}

struct database *database_load_keeping_names(const char *input, const struct load_options *options,
					     GError **error)
{
	/* The path takes a look into every file, which a tree of agents is there to spare. */
	g_autofree char *path = options->gather ? nullptr : kept_names_path(input);
	bool keeps = path && g_file_test(input, G_FILE_TEST_IS_DIR) && access(input, W_OK) == 0 &&
		     access(path, R_OK) != 0;
	struct database *database =
		database_load((char *[]){(char *)input, nullptr}, options, error);

	if (!database || !keeps || !kept_names_write(database, path) || binaries_lost(database))
		return database;

	/* If a profile changed during the load, the stored names are already stale. */
	g_autofree char *current_path = kept_names_path(input);
	if (strcmp(current_path, path) == 0)
		remove_redundant_copies(database, input);
	return database;
}
