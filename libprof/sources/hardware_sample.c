#include "libprof/sources/hardware_sample.h"

#include "libprof/process/thread.h"
#include "libprof/sources/pages.h"
#include "libprof/sources/sharing.h"
#include "libprof/sources/timebase.h"
#include "libprof/support/lock.h"
#include "libprof/unwind/paths.h"

struct destination {
	const struct sample *sample;
	uint32_t path;
	struct location location;
};

static void receive(void *context, enum metric metric, int64_t amount)
{
	const struct destination *destination = context;

	sample_count(destination->sample, destination->path, destination->location, metric, amount);
}

/* Between the access and the signal, the thread may have called or returned. */
static uint32_t caller_path_of(struct call_stack *stack, uintptr_t function, bool is_fresh)
{
	for (size_t i = 0; function && i < stack->depth; i++) {
		if (stack->frames[i].function == function)
			return path_of_stack(stack, i + 1);
	}
	return is_fresh ? path_of_stack(stack, 0) : path_partial();
}

uint32_t hardware_sample_path(const struct sample *sample, uintptr_t ip, bool is_fresh)
{
	const struct rule *rule = rule_find_or_make(ip, PATIENCE_SAMPLE);

	return path_extend(caller_path_of(sample->stack, rule ? rule->function : 0, is_fresh),
			   rule ? rule->module : module_at(ip), ip);
}

/* A line that is handed over in turn is found modified too, so this only says where to look. */
static void check_modified_line(const struct destination *at, const struct memory_access *access)
{
	struct thread *thread = at->sample->thread;
	const struct instruction *instruction = instruction_at(nullptr, access->ip, nullptr);

	if (!instruction || !instruction_touches_data(instruction))
		return;
	probe_begin(&thread->runahead.probe, thread_random(thread));
	sharing_check(at->sample, &(struct sampled_access){instruction, access->address, at->path,
							   at->location, METRIC_SIDE_HIT_MODIFIED});
}

void hardware_sample_count(const struct sample *sample, const struct memory_access *access,
			   uint64_t weight, bool is_fresh)
{
	uintptr_t ip = access->ip;

	if (address_in_runtime(ip) || ip >> USER_ADDRESS_BITS ||
	    access->address >> USER_ADDRESS_BITS)
		return;

	struct value address = {.bits = access->address, .known = access->address != 0};
	struct destination destination = {
		sample,
		hardware_sample_path(sample, ip, is_fresh),
		location_or_unknown(sample_locate(sample, address, true)),
	};
	access_count(access, weight, timebase_cycle_ps(), receive, &destination);
	if (access->hit_modified && is_fresh && address.known)
		check_modified_line(&destination, access);
	if (access->missed_tlb || (access->level >= LEVEL_L3 && access->level <= LEVEL_REMOTE))
		pages_note_miss(sample, destination.location, access->missed_tlb);
}
