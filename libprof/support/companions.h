/* The libraries and programs that are installed beside the runtime. Context: start-up. */
#pragma once

#include <limits.h>

/* Sets `path` to that of the file `name`. Returns false if the runtime's own path is unknown. */
bool companion_get_path(const char *name, char path[PATH_MAX]);
