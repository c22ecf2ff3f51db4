/*
 * The runtime's start and end. Tracking begins at the first allocation, since other libraries'
 * constructors run before ours; all that takes the C library's locks waits for lifecycle_start().
 */
#pragma once

#include "common/measurement.h"
#include "common/settings.h"

/* Constant once tracking has begun. */
extern struct settings settings;

/* An untracked thread has called the allocator from `caller`. Context: an allocator hook. */
void lifecycle_meet_thread(uintptr_t caller);

/* Returns whether this process is profiled. Context: an ordinary thread. */
bool lifecycle_start(void);

/* Ends profiling for good: no timer, event or handler of the runtime is left. */
void lifecycle_stop(void);

/* False in a child of vfork() or of a raw clone(). Context: async-signal-safe. */
bool lifecycle_owns_process(void);

/* Writes the profile, as that of a process which ends so. Context: async-signal-safe. */
void lifecycle_save(enum process_end end);

/* Makes sure that the process has a file, which tells if later saves fail. */
void lifecycle_ensure_file(void);

/* Context: start-up. */
void exit_hooks_init(void);
