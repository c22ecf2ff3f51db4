/*
 * Copies of the user's binaries in a measurement directory, which supply names after a rebuild.
 * The runtime writes them and the offline tools read them. Context: async-signal-safe.
 *
 * A copy is COPIES_DIRECTORY/KEY-SIZE-MTIME, with a suffix unless it is complete. MTIME is the
 * original's, in nanoseconds; it is in the name so that it survives `cp -r` and `scp`.
 */
#pragma once

#include "base/util.h"

#define COPIES_DIRECTORY ".binaries"
#define COPY_NAME_SIZE 80

enum copy_state {
	COPY_COMPLETE,
	COPY_PARTIAL,
	/* The remaining states are empty files that record why there is no copy. */
	COPY_OVER_LIMIT,
	COPY_OVER_FILE_SIZE_LIMIT,
	COPY_LOW_DISK_SPACE,
	COPY_FAILED,
	COPY_STATE_COUNT,
};

struct binary_copy {
	uint64_t key, size, modified_ns;
	enum copy_state state;
};

/* Identifies a build: by `build_id`, or if that is empty, by the other three parameters. */
uint64_t compute_copy_key(const char *build_id, const char *path, uint64_t size,
			  uint64_t modified_ns);

/* The key of the separate debug file that the binary's .gnu_debuglink names. */
static inline uint64_t compute_debug_copy_key(uint64_t binary_key)
{
	return hash_step(binary_key, 1);
}

void format_copy_name(const struct binary_copy *copy, char name[COPY_NAME_SIZE]);
/* Returns false if `name` is not the name of a copy. */
bool parse_copy_name(const char *name, struct binary_copy *copy);
