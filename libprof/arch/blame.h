/*
 * Which instruction a time sample waited for. The interrupt is taken when the oldest instruction
 * retires, so it lands just after the one that stalled. Context: the workspace.
 */
#pragma once

#include "libprof/arch/machine.h"

#define BLAME_HISTORY 6

struct blame {
	const struct instruction *instruction; /* nullptr unless it touches data */
	/* What ran up to the interrupt, itself included. Empty if it has yet to run. */
	const struct instruction *const *history;
	size_t history_length, position;
	bool is_unanalyzed; /* `instruction` is nullptr because the code could not be decoded */
};

/* `function` is the first address of the function around `at`, or 0. */
struct blame blame_find(const struct instruction *at, uintptr_t function,
			const struct machine *machine);

/* The registers as they were before history[start], as far as they can be known. */
void blame_rewind(const struct blame *blame, size_t start, struct machine *machine);

/* A pointer into the same object, but for the displacement, if its register has survived. */
struct value blame_base(const struct blame *blame, const struct machine *machine);
