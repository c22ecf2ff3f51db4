/* Applies a Score-P filter's rules to a module's functions. */
#pragma once

#include "attrib/binary.h"

/* Returns the module's table, as common/filter_table.h describes it; or nullptr. */
GBytes *evaluate_filter(const char *filter_path, struct binary *binary, GError **error);
