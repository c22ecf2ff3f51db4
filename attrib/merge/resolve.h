/* Turns addresses into functions, lines and source, from the binaries that were run. */
#pragma once

#include "attrib/binary.h"
#include "attrib/load.h"

/* With `has_moved`, modification times are compared in whole seconds. */
bool module_is_same_build(const struct db_module *module, const struct elf_file *file,
			  bool has_moved);

/* Takes ownership of `binary`, and closes the previous one. */
void module_set_binary(struct db_module *module, struct binary *binary);

/* Looks at `path` and in the binary path for this very build, unless it has been found. */
void module_find_binary(struct db_module *module, const char *path,
			const struct load_options *options);

void database_resolve(struct database *database, const struct load_options *options);
