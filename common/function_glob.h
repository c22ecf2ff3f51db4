/* Matches the globs of --probe against the names that a symbol gives. Nothing here allocates. */
#pragma once

#include "common/probe_file.h"

/* A name that was not computed is empty. */
struct function_names {
	const char *symbol;
	const char *plain; /* qualified */
	const char *full; /* qualified, with parameters */
	const char *bare; /* without scopes, template arguments and Fortran's underscore */
	bool is_fortran;
};

struct function_name_buffers {
	char plain[GLOB_MAX_SIZE], full[GLOB_MAX_SIZE], bare[GLOB_MAX_SIZE];
};

/* The result points into `symbol` and `buffers`. */
struct function_names compute_function_names(const char *symbol, bool needs_plain, bool needs_full,
					     struct function_name_buffers *buffers);

/* `is_exact` says that `glob` has no wildcards. */
bool glob_matches_name(const char *glob, bool is_exact, const char *name, bool is_caseless);
bool glob_matches_function(const char *glob, bool is_exact, const struct function_names *names);
