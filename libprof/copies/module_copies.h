/*
 * Copies the user's binaries into the measurement directory, once for a job, so that a rebuild
 * cannot take their names. One with debug information is copied as soon as it is known to be
 * loaded; any other only once a snapshot refers to it.
 */
#pragma once

#include <link.h>

#include "libprof/unwind/modules.h"

/* `output_directory` may be nullptr. Context: start-up. */
void module_copies_init(const char *output_directory);

/* Handles the modules that are new since the last call. Context: a sample. */
void module_copies_add_loaded(void);

/* Rescans the link map first. Context: a hook on `thread`. */
void module_copies_rescan(struct thread *thread);

/*
 * dlopen() cannot be wrapped, but it calls calloc() for a library's version table once that library
 * is mapped. Context: the calloc() hook on `thread`, which may be nullptr.
 */
ALWAYS_INLINE void module_copies_detect_dlopen(struct thread *thread, uintptr_t caller)
{
	if (UNLIKELY(_r_debug.r_state == RT_ADD) && thread && address_in_loader(caller))
		module_copies_rescan(thread);
}

/* Handles the modules that snapshots refer to. Context: async-signal-safe, with signals blocked. */
void module_copies_add_referenced(uint64_t timeout_ns);

void module_copies_after_fork(void);
