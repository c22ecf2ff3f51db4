/* The files in which DWARF's entries are declared. One thread at a time. */
#pragma once

#include "attrib/dwarf/die.h"

/* A cache of the units' file tables, which must not outlive their DWARF. */
GHashTable *source_files_new(void);

/* Interned; empty if neither the entry nor its origins name a file. */
const char *source_files_find(GHashTable *cache, struct die *die);
