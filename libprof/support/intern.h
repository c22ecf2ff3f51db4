/*
 * A lock-free hash table that only grows. Entries have two words of key, never move, and are
 * numbered from 1 in order of creation. Context: async-signal-safe, any thread.
 */
#pragma once

#include <stdatomic.h>

#include "libprof/support/limits.h"

#define INTERN_CHUNK_BITS 10
#define INTERN_CHUNK_ENTRIES (1U << INTERN_CHUNK_BITS)

/* The first member of every entry. */
struct interned {
	uint64_t key[2];
	uint32_t next;
	uint32_t id : 31;
	uint32_t published : 1;
};

struct intern_table {
	size_t entry_size;
	uint32_t limit;
	uint32_t bucket_count;
	_Atomic uint32_t *buckets;
	void *_Atomic *chunks;
	_Atomic uint32_t last_id;
	struct limit overflow;
};

/* `buckets` is a power of two; `entries` is a multiple of INTERN_CHUNK_ENTRIES. `description_` is
 * that of a struct limit. */
#define DEFINE_INTERN_TABLE(name, type, buckets_, entries, description_)      \
	static _Atomic uint32_t name##_buckets[buckets_];                     \
	static void *_Atomic name##_chunks[(entries) / INTERN_CHUNK_ENTRIES]; \
	static struct intern_table name = {                                   \
		.entry_size = sizeof(type),                                   \
		.limit = (entries),                                           \
		.bucket_count = (buckets_),                                   \
		.buckets = name##_buckets,                                    \
		.overflow.description = (description_),                       \
		.chunks = name##_chunks,                                      \
	}

/* `id` came from a published entry. */
static inline void *intern_get(const struct intern_table *table, uint32_t id)
{
	char *chunk =
		atomic_load_explicit(&table->chunks[id >> INTERN_CHUNK_BITS], memory_order_relaxed);

	return chunk + (id % INTERN_CHUNK_ENTRIES) * table->entry_size;
}

static inline _Atomic uint32_t *intern_bucket(const struct intern_table *table, uint64_t first,
					      uint64_t second)
{
	return &table->buckets[hash_step(first, second) & (table->bucket_count - 1)];
}

static inline void *intern_find(const struct intern_table *table, uint64_t first, uint64_t second)
{
	uint32_t id =
		atomic_load_explicit(intern_bucket(table, first, second), memory_order_acquire);

	while (id) {
		struct interned *entry = intern_get(table, id);

		if (entry->key[0] == first && entry->key[1] == second)
			return entry;
		id = entry->next;
	}
	return nullptr;
}

/* A zeroed entry that nobody else sees until it is published; nullptr if the table is full. */
void *intern_reserve(struct intern_table *table, uint64_t first, uint64_t second);

/* Returns `entry`, or the entry with its key that another thread published first. */
void *intern_publish(struct intern_table *table, struct interned *entry);

/* Finds the entry or adds a zeroed one; nullptr if the table is full. */
static inline void *intern(struct intern_table *table, uint64_t first, uint64_t second)
{
	struct interned *entry = intern_find(table, first, second);

	if (LIKELY(entry))
		return entry;
	entry = intern_reserve(table, first, second);
	return entry ? intern_publish(table, entry) : nullptr;
}

/* The first published entry after `previous`, which may be nullptr; nullptr at the end. */
void *intern_next(const struct intern_table *table, const void *previous);

#define intern_for_each(type, entry, table)                              \
	for (typeof(type) *(entry) = intern_next(table, nullptr); entry; \
	     (entry) = intern_next(table, entry))

/* Only while no other thread exists. */
void intern_clear(struct intern_table *table);
