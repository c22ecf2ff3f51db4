/*
 * Atomic creation or replacement of a regular file. A new file is accessible to its owner only. A
 * replaced file keeps its mode and ACL, and its owner and group where the caller may set them.
 */
#pragma once

#include "base/error.h"

#define OWNER_ONLY_DIRECTORY_MODE 0700

typedef struct output_file {
	char *path, *temporary_path;
	int fd;
} OutputFile;

/* Opens a temporary file beside `path`, following symbolic links. Sets errno on failure. */
struct output_file *output_file_open(const char *path);

/* Syncs the temporary file and renames it to its path. Sets errno on failure. */
bool output_file_commit(struct output_file *file);

/* Removes the temporary file unless it was committed. Preserves errno. */
void output_file_close(struct output_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutputFile, output_file_close)

/* Opens, writes and commits. Sets errno on failure. */
bool output_file_write(const char *path, const void *bytes, size_t size);
