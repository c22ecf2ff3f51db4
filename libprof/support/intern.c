#include "libprof/support/intern.h"

#include "libprof/support/sys.h"

void *intern_reserve(struct intern_table *table, uint64_t first, uint64_t second)
{
	uint32_t id = atomic_load(&table->last_id) >= table->limit
			      ? table->limit
			      : atomic_fetch_add(&table->last_id, 1) + 1;

	if (id >= table->limit) {
		limit_count_hit(&table->overflow);
		return nullptr;
	}
	if (!pages_ensure(&table->chunks[id >> INTERN_CHUNK_BITS],
			  INTERN_CHUNK_ENTRIES * table->entry_size))
		return nullptr;

	struct interned *entry = intern_get(table, id);
	entry->key[0] = first;
	entry->key[1] = second;
	entry->id = id;
	return entry;
}

void *intern_publish(struct intern_table *table, struct interned *entry)
{
	_Atomic uint32_t *bucket = intern_bucket(table, entry->key[0], entry->key[1]);
	uint32_t head = atomic_load(bucket);

	/* Set first: whoever finds the entry may name it to a thread that iterates. */
	atomic_thread_fence(memory_order_release);
	entry->published = true;
	do {
		void *rival = intern_find(table, entry->key[0], entry->key[1]);

		if (rival) {
			entry->published = false;
			return rival;
		}
		entry->next = head;
	} while (!atomic_compare_exchange_weak(bucket, &head, (uint32_t)entry->id));
	return entry;
}

void *intern_next(const struct intern_table *table, const void *previous)
{
	uint32_t last = atomic_load(&table->last_id);
	uint32_t id = previous ? ((const struct interned *)previous)->id : 0;

	while (++id <= last && id < table->limit) {
		if (!atomic_load(&table->chunks[id >> INTERN_CHUNK_BITS]))
			continue;

		struct interned *entry = intern_get(table, id);
		if (entry->published) {
			atomic_thread_fence(memory_order_acquire);
			return entry;
		}
	}
	return nullptr;
}

void intern_clear(struct intern_table *table)
{
	intern_for_each(struct interned, entry, table)
		atomic_store(intern_bucket(table, entry->key[0], entry->key[1]), 0);
	for (uint32_t i = 0; i < table->limit / INTERN_CHUNK_ENTRIES; i++) {
		if (atomic_load(&table->chunks[i]))
			pages_free(atomic_exchange(&table->chunks[i], nullptr),
				   INTERN_CHUNK_ENTRIES * table->entry_size);
	}
	atomic_store(&table->last_id, 0);
}
