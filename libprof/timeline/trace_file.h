/*
 * This process's trace. Threads append whole chunks to it, each through a descriptor that it
 * closes at once. Context: async-signal-safe, within with_private_descriptors().
 */
#pragma once

#include "profile/trace_format.h"

/* Creates the file, unless that has been tried. One thread at a time. */
void trace_file_create(const char *profile_path);
bool trace_file_was_tried(void);

/* False once a limit or an error has put an end to the trace. Context: async-signal-safe. */
bool trace_file_is_growing(void);

/* The events follow `header` in memory. Fills in the clocks and the checksum. */
bool trace_file_append(struct trace_chunk_header *header);

/* Says that all events so far have been written. */
void trace_file_mark(void);

/* Notes the first time of this process, and forgets its parent's file. Context: one thread. */
void trace_file_start(void);
