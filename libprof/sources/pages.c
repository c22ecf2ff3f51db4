#include "libprof/sources/pages.h"

#include <linux/mempolicy.h>

#include "libprof/process/thread.h"
#include "libprof/sources/huge_pages.h"
#include "libprof/unwind/paths.h"

#define MISS_FLOOR_PS 16000
/* For each object, enough to tell a span of gigabytes by how seldom a page comes again. */
#define VISITS_REMEMBERED 2048
#define MAX_NODES 1024

/* Of one page; or with page 0, of all of the object's. */
struct visits {
	struct interned entry;
	_Atomic uint32_t count;
};

DEFINE_INTERN_TABLE(visited, struct visits, 8 * 1024, 64 * 1024, nullptr);

static _Atomic enum {
	NODES_UNKNOWN,
	NODES_ONE,
	NODES_SEVERAL
} nodes;

static bool has_several_nodes(void)
{
	if (nodes == NODES_UNKNOWN) {
		uint64_t allowed[MAX_NODES / 64] = {};
		int count = 0;

		sys(get_mempolicy, 0, allowed, MAX_NODES, 0, MPOL_F_MEMS_ALLOWED);
		for (size_t i = 0; i < ARRAY_SIZE(allowed); i++)
			count += __builtin_popcountl(allowed[i]);
		nodes = count > 1 ? NODES_SEVERAL : NODES_ONE;
	}
	return nodes == NODES_SEVERAL;
}

/* move_pages() with no target only asks, and unlike get_mempolicy() faults nothing in. */
static void count_node(const struct sample *sample, struct location location, uintptr_t address,
		       enum metric metric, int64_t amount)
{
	uintptr_t page = address & ~(PAGE_BYTES - 1);
	int of_page = -1, of_thread = -1;

	if (has_several_nodes() && sys(move_pages, 0, 1, &page, 0, &of_page, 0) == 0 &&
	    of_page >= 0 && sys(getcpu, 0, &of_thread, 0) == 0)
		sample_count_detail(sample, PATH_ROOT, location, metric, of_page != of_thread,
				    amount);
}

static enum page_visit visit(const struct object *object, uintptr_t address)
{
	uint64_t key = object->entry.id;
	struct visits *all = intern(&visited, key, 0);
	struct visits *page = all && all->count < VISITS_REMEMBERED
				      ? intern(&visited, key, address / PAGE_BYTES)
				      : nullptr;

	if (!page)
		return VISIT_UNREMEMBERED;
	all->count++;
	return MIN(page->count++, (uint32_t)VISIT_LATER);
}

void pages_note_time(const struct sample *sample, struct location location, uintptr_t address,
		     int64_t cpu_ns)
{
	if (location.object && location.object->kind != OBJECT_STACK)
		count_node(sample, location, address, METRIC_TIME_BY_NODE, cpu_ns);
	if (!object_may_be_large(location.object))
		return;
	if (threads_have_multiplied())
		sample_count_detail(sample, PATH_ROOT, location, METRIC_TIME_BY_THREAD,
				    sample->thread->number % THREADS_TOLD_APART, cpu_ns);
	sample_count_detail(sample, PATH_ROOT, location, METRIC_PAGE_VISITS,
			    visit(location.object, address), 0);
	huge_pages_note(location.object, address);
}

void pages_note_miss(const struct sample *sample, struct location location, bool is_scattered)
{
	if (object_may_be_large(location.object))
		sample_count_detail(sample, PATH_ROOT, location, METRIC_MISSES, is_scattered, 0);
}

/* A stream is timed only once in a run, so it never has such a fellow. */
static bool has_distant_fellow(const struct runahead *state, const struct timing *timing)
{
	for (const struct timing *other = state->timings;
	     other < state->timings + state->timing_count; other++) {
		if (other->instruction == timing->instruction &&
		    magnitude((int64_t)(other->address - timing->address)) > 2 * PAGE_BYTES)
			return true;
	}
	return false;
}

void pages_note_timings(const struct sample *sample)
{
	const struct runahead *state = &sample->thread->runahead;

	for (const struct timing *timing = state->timings;
	     timing < state->timings + state->timing_count; timing++) {
		if (timing->picoseconds < MISS_FLOOR_PS)
			continue;

		struct location location = locate(sample->thread, timing->address, false);
		pages_note_miss(sample, location, has_distant_fellow(state, timing));
		if (location.object && timing->picoseconds >= DRAM_FLOOR_NS * 1000L)
			count_node(sample, location, timing->address, METRIC_DRAM_BY_NODE, 1);
	}
}

void pages_after_fork(void)
{
	intern_clear(&visited);
	huge_pages_after_fork();
}
