/*
 * What a Score-P filter selects in one module. The resolver writes the table, and the runtime maps
 * it. It lasts for one run, and holds a header, the decisions by rising address, the notes, and
 * their texts, each with a terminating zero.
 */
#pragma once

#include "base/util.h"

/* Installed beside the runtime. Its arguments: FILTER MODULE BUILD-ID TABLE. */
#define RESOLVER_NAME "memwhere-filter"
/* In the profile's directory. */
#define FILTER_TABLE_DIRECTORY ".filter"

struct filter_table_header {
	uint64_t decision_count, note_count;
};

struct filter_decision {
	uint64_t address; /* in the module's file */
	uint32_t has_variants; /* an IFUNC symbol shares its address with its resolver function */
	uint32_t state; /* an enum probe_state */
};

struct filter_note {
	uint64_t count;
	uint32_t kind; /* an enum probe_note */
	uint32_t text_offset; /* from the first text */
};

static inline int compare_filter_decisions(const void *first, const void *second)
{
	const struct filter_decision *a = first, *b = second;

	return a->address != b->address ? (a->address < b->address ? -1 : 1)
					: (int)a->has_variants - (int)b->has_variants;
}
