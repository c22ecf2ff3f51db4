/*
 * Disjoint address ranges, each of one object. Changes and lookups take logarithmic time.
 * Context: async-signal-safe. A change that finds the table busy for too long is dropped.
 */
#pragma once

#include "libprof/objects/objects.h"
#include "libprof/support/lock.h"

struct range {
	uintptr_t start, end;
	uintptr_t origin; /* where it began before any part was removed */
	struct object *object;
	bool from_kernel; /* found in the kernel's list, so its end may have gone unseen */
};

/* Readers take no lock: they read again if `version` was odd or has moved. */
struct range_table {
	struct range_node *root, *spare;
	size_t count, limit;
	_Atomic uint64_t version;
	struct lock lock;
};

/* Replaces whatever lay there. False if the range was dropped. */
bool range_table_add(struct range_table *table, const struct range *range, uint64_t patience_ns);
void range_table_remove(struct range_table *table, uintptr_t start, uintptr_t end,
			uint64_t patience_ns);

/* On a miss, `range` is the gap around `address`, or empty if the table was busy. */
bool range_table_find(struct range_table *table, uintptr_t address, struct range *range,
		      uint64_t patience_ns);

void range_table_after_fork(struct range_table *table);
