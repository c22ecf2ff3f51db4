#include "common/function_glob.h"

#include <fnmatch.h>
#include <strings.h>

#include "common/symbol_name.h"

static void compute_bare_name(struct function_names *names, char *bare)
{
	char brief[GLOB_MAX_SIZE];
	const char *last = brief;

	name_drop_arguments(names->plain, brief);
	for (const char *scope; (scope = strstr(last, "::"));)
		last = scope + strlen("::");

	size_t length = (size_t)(stpcpy(bare, last) - bare);
	bool is_mangled = strncmp(names->symbol, "_Z", 2) == 0;
	bool has_underscore =
		!is_mangled && length > 1 && bare[length - 1] == '_' && !strchr(names->plain, ':');
	bare[length - has_underscore] = '\0';
	names->is_fortran = has_underscore || (!is_mangled && strstr(names->symbol, "_MOD_"));
}

struct function_names compute_function_names(const char *symbol, bool needs_plain, bool needs_full,
					     struct function_name_buffers *buffers)
{
	struct function_names names = {symbol, buffers->plain, buffers->full, buffers->bare, false};

	*buffers->plain = *buffers->full = '\0';
	if (needs_plain)
		symbol_source_name(symbol, NAME_PLAIN, buffers->plain, GLOB_MAX_SIZE);
	if (needs_full)
		symbol_source_name(symbol, NAME_WITH_PARAMETERS, buffers->full, GLOB_MAX_SIZE);
	compute_bare_name(&names, buffers->bare);
	return names;
}

bool glob_matches_name(const char *glob, bool is_exact, const char *name, bool is_caseless)
{
	/* First as it stands, for the sake of operator* and operator[]. */
	return *name && ((is_caseless ? strcasecmp : strcmp)(glob, name) == 0 ||
			 (!is_exact && fnmatch(glob, name, is_caseless ? FNM_CASEFOLD : 0) == 0));
}

bool glob_matches_function(const char *glob, bool is_exact, const struct function_names *names)
{
	if (strcmp(glob, "*") == 0)
		return *names->symbol;
	/* A wildcard would find parameters' types in a mangled name. */
	return ((is_exact || strncmp(glob, "_Z", 2) == 0) &&
		glob_matches_name(glob, is_exact, names->symbol, false)) ||
	       glob_matches_name(glob, is_exact, names->plain, names->is_fortran) ||
	       glob_matches_name(glob, is_exact, names->bare, names->is_fortran) ||
	       (strchr(glob, '(') && glob_matches_name(glob, is_exact, names->full, false));
}
