#include "libprof/support/companions.h"

#include <dlfcn.h>

#include "libprof/support/text.h"

bool companion_get_path(const char *name, char path[PATH_MAX])
{
	Dl_info runtime;

	if (!dladdr((void *)companion_get_path, &runtime))
		return false;
	path[0] = '\0';
	text_append(path, PATH_MAX, runtime.dli_fname);
	path[text_file_name(path) - path] = '\0';
	text_append(path, PATH_MAX, name);
	return true;
}
