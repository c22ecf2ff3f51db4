/* Reads a loaded module's ELF headers from memory. Context: the workspace. */
#pragma once

#include <link.h>

#include "libprof/unwind/modules.h"
#include "profile/format.h"

#define BUILD_ID_TEXT_SIZE (2 * BUILD_ID_MAX_SIZE + 1)

/* Fills in the addresses and sizes of `module`. False if the image is not all there. */
bool module_image_read(const struct link_map *map, bool is_program, struct module *module,
		       char build_id[BUILD_ID_TEXT_SIZE]);
