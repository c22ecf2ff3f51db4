/* What GLib does not say of files in one call. */
#pragma once

#include <sys/stat.h>

#include "base/error.h"

static inline uint64_t timespec_to_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

/* Since 1970. */
static inline uint64_t modified_ns(const struct stat *status)
{
	return timespec_to_ns(status->st_mtim);
}

/* Their paths, in no order. nullptr if the directory cannot be read. */
GPtrArray *files_with_suffix(const char *directory, const char *suffix, GError **error);
