/* Whether a function is declared inline, which DWARF seldom says. */
#pragma once

#include "attrib/dwarf/die.h"
#include "attrib/source_text.h"

/*
 * Whether `file` defines the function with `inline` or `constexpr`, or inside its class. False if
 * the file is unreadable, or does not have the function's name on the line that DWARF gives.
 */
bool is_inline_in_source(SourceCache *cache, const char *file, struct die *function);
