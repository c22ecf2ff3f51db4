#include "libprof/sources/sightings.h"

#include "libprof/sources/timebase.h"
#include "libprof/support/lock.h"

#define SLOTS 4096
/* Samples seldom meet on one line of a large block, so there a place is a part of this many. */
#define PLACES_PER_BLOCK 1024
#define FORGOTTEN_AFTER_NS NS_PER_SECOND

struct sighting {
	uintptr_t place, line;
	uint64_t ticks, contents_hash;
	uint32_t thread;
	bool writes;
};

static struct {
	struct lock lock;
	struct sighting sighting;
} slots[SLOTS];

static uint64_t hash_of(const struct line_contents *contents)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < ARRAY_SIZE(contents->words); i++)
		hash = hash_step(hash, contents->words[i]);
	return hash;
}

/* The offset stands in for the size of the block, which is at least that. */
static uintptr_t place_of(const struct line_visit *visit)
{
	enum object_kind kind = visit->location.object->kind;
	uint64_t bytes = (uint64_t)visit->location.offset / PLACES_PER_BLOCK;

	if ((kind != OBJECT_HEAP && kind != OBJECT_MAPPING) || bytes < LINE_BYTES)
		return visit->line;
	return visit->line & -(1UL << (63 - __builtin_clzl(bytes)));
}

/* Few stores are sampled, so only the contents can tell that a line is not written. */
static bool is_unchanged(struct probe *probe, const struct sighting *sighting)
{
	struct line_contents contents;

	return probe_read_line(probe, sighting->line, &contents) &&
	       hash_of(&contents) == sighting->contents_hash;
}

struct precedent sightings_exchange(struct probe *probe, const struct line_visit *visit,
				    const struct line_contents *contents)
{
	struct sighting now = {place_of(visit),	  visit->line,	     visit->ticks,
			       hash_of(contents), visit->use.thread, visit->use.writes};
	size_t slot = hash_step(0, now.place) % SLOTS;
	const struct precedent none = {now.writes ? CHECK_FIRST_STORE : CHECK_FIRST_LOAD, false};

	if (!lock_try(&slots[slot].lock, PATIENCE_NONE))
		return none;

	struct sighting last = slots[slot].sighting;
	slots[slot].sighting = now;
	lock_release(&slots[slot].lock);

	if (last.place != now.place || !ticks_are_within(last.ticks, now.ticks, FORGOTTEN_AFTER_NS))
		return none;
	if (last.thread == now.thread)
		return (struct precedent){CHECK_NOT_SHARED, false};
	if (!last.writes && !now.writes && is_unchanged(probe, &last))
		return (struct precedent){CHECK_READ_BY_OTHER, false};
	return (struct precedent){
		CHECK_NOT_SHARED,
		(last.writes || now.writes) && last.line == now.line &&
			ticks_are_within(last.ticks, now.ticks, CLOSE_IN_TIME_NS),
	};
}
