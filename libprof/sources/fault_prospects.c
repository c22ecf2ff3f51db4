#include "libprof/sources/fault_prospects.h"

#include "libprof/objects/footprint.h"
#include "libprof/process/thread.h"

#define MIN_UNTOUCHED_BYTES (4UL << 20)
#define SLOTS 1024

/* By hash, the later in the place of the earlier. A torn one costs only a wrong answer. */
static struct fresh_memory prospects[SLOTS];

/* Mapped files are left out: MPI's shared segments stay mostly untouched for good. */
static bool may_matter(const struct fresh_memory *memory)
{
	struct object *object = memory->object;

	return memory->size >= MIN_UNTOUCHED_BYTES &&
	       !(object && (object->name || fault_object_repeats(object)));
}

void fault_prospects_add(const struct fresh_memory *memory)
{
	if (may_matter(memory))
		prospects[hash_step(0, memory->start) % SLOTS] = *memory;
}

bool fault_prospect_is_open(const struct fresh_memory *memory)
{
	return may_matter(memory) && footprint_untouched_bytes(memory->start, memory->size) >=
					     (ssize_t)MIN_UNTOUCHED_BYTES;
}

static bool is_live(const struct fresh_memory *memory)
{
	return !memory->object ||
	       locate(this_thread, memory->start, false).object == memory->object;
}

bool fault_prospects_remain(void)
{
	for (size_t i = 0; i < SLOTS; i++) {
		struct fresh_memory memory = prospects[i];

		if (!memory.size)
			continue;
		if (is_live(&memory) && fault_prospect_is_open(&memory))
			return true;
		prospects[i].size = 0;
	}
	return false;
}
