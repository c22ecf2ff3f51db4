/* Merging: reads measurements, processes' files and databases into one database. */
#pragma once

#include "attrib/database.h"

struct load_options {
	char **binary_paths, **source_maps; /* nullptr, or ending in nullptr */
	bool without_source;
	bool with_threads; /* a database's totals too; a sole input can leave them in its file */
	bool without_subtotals; /* no row of a rank or thread will be asked for */
	unsigned jobs; /* 0: as many as there are cores */
	/* Adds processes' files in parallel; false if it fails. nullptr: on this machine's cores.
	 */
	bool (*gather)(struct database *database, char *const *paths, size_t count,
		       const struct load_options *options);
	struct database *earlier; /* may be nullptr; see attrib/merge/earlier_names.h */
	const char *copy_directory; /* interned; that of the process file which is being read */
	void (*progress)(size_t done, size_t total); /* may be nullptr */
};

static inline unsigned load_jobs(const struct load_options *options)
{
	return options->jobs ? options->jobs : g_get_num_processors();
}

/*
 * The result is resolved and sorted. A damaged file in a directory becomes one of its problems;
 * an input that yields nothing is an error. Where binaries are gone, a directory's kept names
 * or its copies of the binaries stand in for them.
 */
struct database *database_load(char *const *inputs, const struct load_options *options,
			       GError **error);

/*
 * The same for one input. If it is a directory without kept names, stores them, and removes the
 * copies of binaries that they make redundant.
 */
struct database *database_load_keeping_names(const char *input, const struct load_options *options,
					     GError **error);

/* Adds a file of a measurement. If it is unusable, that becomes a problem, and also the error. */
void input_read_or_note(struct database *database, const char *path,
			const struct load_options *options, GError **error);
