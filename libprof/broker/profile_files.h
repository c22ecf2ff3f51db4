/*
 * Files in the profile's directory, by their absolute `path`. What this process may no longer do
 * itself goes through the broker. Failures are -errno.
 * Context: async-signal-safe, with private descriptors.
 */
#pragma once

#include "libprof/broker/protocol.h"

/* For writing, with `flags` besides. A new file is its owner's alone. Returns the descriptor. */
int profile_file_open(const char *path, int flags);

/* Renames `temporary_path`, which is `path` with TEMPORARY_SUFFIX. */
int profile_file_commit(const char *temporary_path, const char *path);

int profile_file_remove(const char *path);
