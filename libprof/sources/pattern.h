/*
 * Tells from an instruction's successive addresses how it moves through memory. docs/patterns.md
 * gives the rules. Context: a sample.
 */
#pragma once

#include "libprof/sources/sample.h"
#include "libprof/sources/trace.h"

/* Moves the place of a vector's load past the lanes that it has been seen to drop. */
struct location pattern_used_part(const struct instruction *instruction, struct location location);

/* Notes a time sample. True if there was one before, and the access has never been followed. */
bool pattern_wants_look(const struct instruction *instruction, const struct object *object);

/* Whether runs of the usual length have not shown its pattern, and a long one is worth trying. */
bool pattern_wants_long_look(const struct instruction *instruction, const struct object *object);

/* For a stream that a run has met on its way. Counts it only while nothing better is known. */
void pattern_count_stream(const struct sample *sample, const struct instruction *instruction,
			  int64_t step, uint32_t path, struct location location);

/* Counts what the trace shows, if anything, beside the time sample at `path` and `location`. */
void pattern_count(const struct sample *sample, const struct trace *trace, uint32_t path,
		   struct location location);

/* The child has to observe each access for itself. */
void patterns_after_fork(void);
