/*
 * A measurement directory holds addresses, which mean nothing once the program is rebuilt. So the
 * first command that reads it leaves its merged database there, for later ones to fall back on.
 */
#pragma once

#include "attrib/database.h"

/*
 * Where the directory's database is or would be. The name follows from the profiles in it,
 * so that one made while the run was still writing is not taken for the whole run's.
 */
char *kept_names_path(const char *directory);

/* Returns false if the names are gone already, or the directory cannot be written. */
bool kept_names_write(const struct database *database, const char *path);

/* Whether a user's binary without lines was modified after the run in one of `inputs` started. */
bool has_binary_stripped_since_run(const struct database *database, char *const *inputs);

/* How many binaries have been rebuilt or removed. */
unsigned binaries_lost(const struct database *database);
