/*
 * Writes all that has been counted, and only the paths, objects and modules that it refers to.
 * Other threads go on counting meanwhile. Context: async-signal-safe, one caller at a time.
 */
#pragma once

#include "profile/process.h"
#include "profile/writer.h"

/* Returns 0 or -errno. */
int snapshot_write(const struct process_info *info, writer_sink *sink, void *context);
