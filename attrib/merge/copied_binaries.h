/* Reads and removes the copies that common/binary_copies.h describes. */
#pragma once

#include "attrib/database.h"

/*
 * Uses the copy in the measurement `directory` if that is better than the module's binary, or sets
 * the module's copy_failure. `path` is where the binary was during the run. Both are interned.
 */
void module_find_copy(struct db_module *module, const char *path, const char *directory);

bool database_uses_copies(const struct database *database);

/* Removes the copies if `database`, which is stored in `directory`, makes them redundant. */
void remove_redundant_copies(const struct database *database, const char *directory);
