#include "libprof/sources/tally.h"

#include <string.h>

#include "libprof/sources/timebase.h"
#include "libprof/support/sys.h"
#include "libprof/unwind/paths.h"

#define THREAD_BITS (64 - METRIC_BITS - DETAIL_BITS)
#define FIRST_RANGES 8
#define GROWTH 4
/* Time decides the ranking, so only its cells get all the ranges that the format allows. */
#define EVIDENCE_RANGES 32

/* Sorted and disjoint, with room for one too many. */
struct offset_sketch {
	size_t count, capacity;
	struct offset_range ranges[];
};

DEFINE_INTERN_TABLE(cells, struct cell, 64 * 1024, 4096 * 1024, nullptr);

static void join_closest_pair(struct offset_sketch *sketch)
{
	struct offset_range *ranges = sketch->ranges;
	size_t best = 0;

	for (size_t i = 1; i + 1 < sketch->count; i++) {
		if (ranges[i + 1].high - ranges[i].low < ranges[best + 1].high - ranges[best].low)
			best = i;
	}
	ranges[best].high = ranges[best + 1].high;
	ranges[best].count += ranges[best + 1].count;
	sketch->count--;
	memmove(&ranges[best + 1], &ranges[best + 2], (sketch->count - best - 1) * sizeof(*ranges));
}

static void sketch_add(struct offset_sketch *sketch, int64_t offset, uint64_t count)
{
	struct offset_range *ranges = sketch->ranges;
	size_t at = 0;

	while (at < sketch->count && ranges[at].high < offset)
		at++;
	if (at < sketch->count && ranges[at].low <= offset) {
		ranges[at].count += count;
		return;
	}
	memmove(&ranges[at + 1], &ranges[at], (sketch->count - at) * sizeof(*ranges));
	ranges[at] = (struct offset_range){offset, offset, count};
	if (++sketch->count > sketch->capacity)
		join_closest_pair(sketch);
}

/* The old one is left as it is, for a snapshot that may be reading it. */
static void grow_sketch(struct cell *cell, size_t limit)
{
	const struct offset_sketch *old = cell->sketch;
	size_t capacity = old ? old->capacity * GROWTH : FIRST_RANGES;

	struct offset_sketch *sketch =
		capacity > limit ? nullptr
				 : permanent_alloc(sizeof(*sketch) +
						   (capacity + 1) * sizeof(sketch->ranges[0]));

	if (!sketch)
		return;
	sketch->capacity = capacity;
	if (old) {
		sketch->count = old->count;
		memcpy(sketch->ranges, old->ranges, old->count * sizeof(old->ranges[0]));
	} else {
		sketch_add(sketch, cell->lowest, cell->count);
	}
	atomic_store_explicit(&cell->sketch, sketch, memory_order_release);
}

/* Offsets tell a block's fields apart, and the variables of a module or a frame too. */
static size_t range_limit(enum object_kind kind, enum metric metric)
{
	if (kind == OBJECT_STATIC || kind == OBJECT_TLS || kind == OBJECT_STACK)
		return metric == METRIC_TIME ? CELL_MAX_RANGES : EVIDENCE_RANGES;
	return metric == METRIC_TIME && kind != OBJECT_UNKNOWN ? FIRST_RANGES : 0;
}

static void note_offset(struct cell *cell, struct location location)
{
	const struct offset_sketch *sketch = cell->sketch;
	size_t limit = range_limit(location.object->kind, cell_key(cell).metric);

	if (!limit)
		return;
	if (!cell->count)
		cell->lowest = cell->highest = location.offset;
	if (sketch ? sketch->count == sketch->capacity : location.offset != cell->lowest)
		grow_sketch(cell, limit);
	if (cell->sketch)
		sketch_add(cell->sketch, location.offset, 1);
	cell->lowest = MIN(cell->lowest, location.offset);
	cell->highest = MAX(cell->highest, location.offset);
}

static void note_in_strips(struct cell *cell, struct location location)
{
	unsigned place = strip_slot((uint64_t)location.offset, location.extent);

	if (!cell->strips)
		cell->strips = permanent_alloc(sizeof(struct strips));

	struct strips *strips = cell->strips;
	if (!strips)
		return;
	strips->when[strips_reach(strips, timebase_elapsed_ms())]++;
	if (place < STRIP_SLOTS)
		strips->where[place]++;
}

struct cell *tally_cell(uint32_t thread, uint32_t path, const struct object *object,
			enum metric metric, uint64_t detail)
{
	uint64_t id = object ? object->entry.id : 0;

	if (path == PATH_LOST)
		return nullptr;
	return intern(&cells, id << 32 | path,
		      (detail << METRIC_BITS | metric) << THREAD_BITS |
			      thread % (1U << THREAD_BITS));
}

bool tally_add(uint32_t thread, uint32_t path, struct location location, enum metric metric,
	       uint64_t detail, int64_t amount)
{
	const struct object *object = location.object;
	struct cell *cell = tally_cell(thread, path, object, metric, detail);

	if (!cell)
		return false;
	if (object)
		note_offset(cell, location);
	if (object && metric == METRIC_TIME && object->kind != OBJECT_UNKNOWN)
		note_in_strips(cell, location);
	cell->sum += amount;
	atomic_thread_fence(memory_order_release);
	cell->count++;
	return true;
}

const struct cell *cell_after(const struct cell *previous)
{
	return intern_next(&cells, previous);
}

struct cell_key cell_key(const struct cell *cell)
{
	const uint64_t *key = cell->entry.key;

	return (struct cell_key){(uint32_t)key[0], (uint32_t)(key[0] >> 32),
				 key[1] % (1U << THREAD_BITS), (uint8_t)(key[1] >> THREAD_BITS),
				 key[1] >> (THREAD_BITS + METRIC_BITS)};
}

size_t cell_ranges(const struct cell *cell, struct offset_range ranges[CELL_MAX_RANGES])
{
	const struct offset_sketch *sketch = cell->sketch;
	struct cell_key key = cell_key(cell);

	if (!key.object || !range_limit(object_by_id(key.object)->kind, key.metric))
		return 0;
	if (!sketch) {
		ranges[0] = (struct offset_range){cell->lowest, cell->highest, cell->count};
		return 1;
	}

	size_t count = MIN(sketch->count, sketch->capacity);
	memcpy(ranges, sketch->ranges, count * sizeof(*ranges));
	/* The owner may be moving them. */
	for (size_t i = 0; i < count; i++)
		ranges[i].high = MAX(ranges[i].high, ranges[i].low);
	return count;
}

bool cell_strips(const struct cell *cell, struct strips *strips)
{
	if (!cell->strips)
		return false;
	*strips = *cell->strips;
	strips_reach(strips, timebase_elapsed_ms());
	return true;
}

void tally_after_fork(void)
{
	intern_clear(&cells);
}
