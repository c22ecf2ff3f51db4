#include "cli/trace_export.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "attrib/output_file.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "viewer/trace_view.h"

#define STREAM_BUFFER_SIZE (256 * 1024UL)

static struct trace *load_trace(const char *input, const struct load_options *load, GError **error)
{
	struct trace *trace = trace_load(input, load, error);

	progress_end();
	if (trace)
		report_warnings_of(trace->database);
	return trace;
}

static bool cannot_write(const char *name, int cause, GError **error)
{
	return fail(error, "cannot write %s: %s; choose another place with -o", name,
		    g_strerror(cause));
}

/* Closes the stream, which is nullptr if it has just failed to open. */
static bool stream_chrome(const struct trace *trace, FILE *stream, const char *name, GError **error)
{
	static char buffer[STREAM_BUFFER_SIZE];

	if (!stream)
		return cannot_write(name, errno, error);
	setvbuf(stream, buffer, _IOFBF, sizeof(buffer));

	bool is_read = chrome_write(trace, stream, error);
	int failure = close_stream(stream);
	return is_read && (!failure || cannot_write(name, failure, error));
}

/* Whole or not at all. */
static bool replace_with_chrome(const struct trace *trace, const char *path, GError **error)
{
	g_autoptr(OutputFile) file = output_file_open(path);
	int stream_fd = file ? dup(file->fd) : -1;

	if (stream_fd < 0)
		return cannot_write(path, errno, error);
	return stream_chrome(trace, fdopen(stream_fd, "w"), path, error) &&
	       (output_file_commit(file) || cannot_write(path, errno, error));
}

static bool write_chrome(const struct trace *trace, const char *path, GError **error)
{
	if (is_standard_output(path))
		return stream_chrome(trace, stdout, "standard output", error);
	if (is_irreplaceable(path))
		return stream_chrome(trace, fopen(path, "we"), path, error);
	return replace_with_chrome(trace, path, error);
}

int export_chrome(const struct command *command, char **inputs, const char *output,
		  const struct load_options *load)
{
	g_autoptr(GError) error = nullptr;

	if (is_standard_output(output) && isatty(STDOUT_FILENO))
		return report_usage(command,
				    "--format chrome is long, so give -o FILE or redirect it");
	if (!is_standard_output(output) && !spares_inputs(output, inputs, &error))
		return report_failure("%s", error->message);

	g_autoptr(Trace) trace = load_trace(inputs[0], load, &error);
	return trace && write_chrome(trace, output, &error) ? EXIT_SUCCESS
							    : report_failure("%s", error->message);
}

/* Only into a new directory, so that all that is in it may go after a failure. */
static bool write_otf2(const struct trace *trace, const char *directory, GError **error)
{
	if (mkdir(directory, OWNER_ONLY_DIRECTORY_MODE) != 0)
		return cannot_write(directory, errno, error);

	/* The OTF2 library takes no mode for the files that it creates. */
	mode_t previous_mask = umask(S_IRWXG | S_IRWXO);
	bool is_written = otf2_write(trace, directory, error);

	umask(previous_mask);
	if (!is_written)
		remove_directory(directory);
	return is_written;
}

int export_otf2(const struct command *command, char **inputs, const char *output,
		const struct load_options *load)
{
	g_autoptr(GError) error = nullptr;

	if (!otf2_is_available(&error))
		return report_failure("%s", error->message);
	if (is_standard_output(output))
		return report_usage(command, "--format otf2 writes a directory, so give -o DIR");
	if (g_file_test(output, G_FILE_TEST_EXISTS))
		return report_failure(
			"%s exists, and --format otf2 writes a new directory; remove it, or choose another name",
			output);

	g_autoptr(Trace) trace = load_trace(inputs[0], load, &error);
	return trace && write_otf2(trace, output, &error) ? EXIT_SUCCESS
							  : report_failure("%s", error->message);
}
