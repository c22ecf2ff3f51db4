#include "cli/output.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "analysis/ranks/subtotals.h"
#include "attrib/database/file.h"
#include "attrib/output_file.h"
#include "cli/messages.h"
#include "cli/progress.h"
#include "common/measurement.h"
#include "profile/trace_format.h"

#define OPEN_DIRECTORIES 2

static bool is_same_file(const char *first, const char *second)
{
	struct stat a, b;

	return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

static bool is_input(const char *path, char *const *inputs)
{
	g_autofree char *directory = g_path_get_dirname(path);

	if (g_str_has_suffix(path, TRACE_SUFFIX) && g_file_test(path, G_FILE_TEST_EXISTS))
		return true;
	for (; inputs && *inputs; inputs++) {
		if (is_same_file(path, *inputs) ||
		    (g_str_has_suffix(path, PROFILE_SUFFIX) && is_same_file(directory, *inputs)))
			return true;
	}
	return false;
}

bool spares_inputs(const char *path, char *const *inputs, GError **error)
{
	g_autofree char *resolved = realpath(path, nullptr);

	return !is_input(resolved ? resolved : path, inputs) ||
	       fail(error, "%s is an input, which -o would destroy; choose another name", path);
}

int close_stream(FILE *stream)
{
	int failure = ferror(stream) ? errno : 0;

	if (fclose(stream) != 0)
		failure = errno;
	/* A reader that has seen enough, as `head` soon has, is no failure. */
	return failure == EPIPE ? 0 : failure;
}

static bool write_stream(FILE *stream, const char *name, const void *bytes, size_t size,
			 GError **error)
{
	if (stream)
		fwrite(bytes, 1, size, stream);

	int failure = stream ? close_stream(stream) : errno;
	return !failure || fail(error, "cannot write to %s: %s; choose another place with -o", name,
				g_strerror(failure));
}

bool is_irreplaceable(const char *path)
{
	return g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

bool is_standard_output(const char *path)
{
	return !path || strcmp(path, "-") == 0;
}

bool write_output(const char *path, const void *bytes, size_t size, char *const *inputs,
		  GError **error)
{
	progress_end();
	if (is_standard_output(path))
		return write_stream(stdout, "standard output", bytes, size, error);
	if (!spares_inputs(path, inputs, error))
		return false;
	if (is_irreplaceable(path))
		return write_stream(fopen(path, "we"), path, bytes, size, error);
	return output_file_write(path, bytes, size) ||
	       fail(error, "cannot write %s: %s; choose another place with -o", path,
		    g_strerror(errno));
}

int write_text(const GString *text, const char *path, char *const *inputs)
{
	g_autoptr(GError) error = nullptr;

	return write_output(path, text->str, text->len, inputs, &error)
		       ? EXIT_SUCCESS
		       : report_failure("%s", error->message);
}

int write_database(struct database *database, const char *path, char *const *inputs)
{
	g_autoptr(GError) error = nullptr;

	subtotals_and_spreads_store(database);

	g_autoptr(GBytes) bytes = database_encode(database, false, &error);

	if (!bytes || !write_output(path, g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes),
				    inputs, &error))
		return report_failure("%s", error->message);
	report_warnings_of(database);
	return EXIT_SUCCESS;
}

static int remove_entry(const char *path, [[maybe_unused]] const struct stat *status,
			[[maybe_unused]] int type, [[maybe_unused]] struct FTW *place)
{
	return remove(path);
}

void remove_directory(const char *path)
{
	nftw(path, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
}
