/* Warnings about a probe file that was not, or not certainly, applied as Score-P would. */
#pragma once

#include "attrib/database.h"

/* Appends interned strings to `warnings`. */
void add_probe_warnings(GPtrArray *warnings, const struct database *database);
