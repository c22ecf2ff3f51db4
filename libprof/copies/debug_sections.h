/* Finds debug information in an ELF file. Context: async-signal-safe. */
#pragma once

#include <limits.h>

#include "base/util.h"

struct debug_sections {
	bool has_dwarf;
	char debug_link[NAME_MAX + 1]; /* the file name in .gnu_debuglink; empty if there is none */
};

void read_debug_sections(int fd, struct debug_sections *sections);
