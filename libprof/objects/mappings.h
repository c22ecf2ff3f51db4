/* The program's mappings, as far as we saw them made or have looked them up since. */
#pragma once

#include "libprof/objects/range_table.h"

extern struct range_table mappings;

/* Asks the kernel what lies at `address`, and remembers it. Context: the workspace. */
bool mappings_discover(uintptr_t address, struct range *mapping);

/* Context: start-up. */
void mapping_hooks_init(void);
