#include "libprof/probes/sites.h"

#include <string.h>
#include <sys/mman.h>

#include "libprof/support/sys.h"
#include "libprof/unwind/paths.h"

#define ARENA_BYTES (256 * 1024UL)
#define ARENA_STUBS (ARENA_BYTES / STUB_BYTES)
#define MAX_ARENAS 1024
#define LOWEST_ADDRESS (64 * 1024UL)
/* The first steps of the search for a gap are small, since little is free below a fixed address. */
#define STEPS_PER_DOUBLING 16

DEFINE_INTERN_TABLE(sites, struct site, 32 * 1024, MAX_SITES, nullptr);
struct intern_table *const site_table = &sites;

static struct arena {
	uintptr_t start;
	size_t used;
	bool is_writable;
	struct site **owners;
} arenas[MAX_ARENAS];
static _Atomic size_t arena_count;

struct site *site_add(struct module *module, uintptr_t start, const char *title)
{
	struct site *last = intern_find(&sites, start, 0);

	while (last && last->successor)
		last = last->successor;

	struct object *object =
		object_at_path(OBJECT_PROBE, path_extend(PATH_ROOT, module, start), title);
	struct site *site =
		object ? intern_reserve(&sites, start, last ? last->entry.id : 0) : nullptr;
	if (!site)
		return nullptr;
	site->start = start;
	site->module = module;
	module->has_sites = true;
	site->object = object;
	intern_publish(&sites, &site->entry);
	if (last)
		last->successor = site;
	return site;
}

void site_set_state(struct site *site, enum probe_state state, uint64_t cpu_ns)
{
	site->state = state;
	if (site->own_handler)
		return;
	site->past_states |= 1U << state;
	stopwatch_set(&site->counted, state == PROBE_COUNTED, cpu_ns);
	stopwatch_set(&site->timed, state == PROBE_TIMED, cpu_ns);
}

struct site *site_covering(uintptr_t address)
{
	for (size_t back = 0; arena_count && back < PATCH_MAX_OFFSET + PATCH_BYTES; back++) {
		struct site *site = site_at(address - back);

		if (site && site->stub && address - site_patch(site) < PATCH_BYTES)
			return site;
	}
	return nullptr;
}

void sites_undo_patches(uint8_t *copy, uintptr_t address, size_t size)
{
	/* Only an instruction that starts in a patch can reach into one, or the other way round. */
	const struct site *site = site_covering(address);

	if (site) {
		size_t skipped = address - site_patch(site);

		memcpy(copy, site->prologue.original + skipped, MIN(size, PATCH_BYTES - skipped));
	}
}

static bool is_in_reach(uintptr_t arena, const struct module *module)
{
	return MAX(arena + ARENA_BYTES, module->end) - MIN(arena, module->start) < STUB_REACH;
}

/* Before Linux 4.17, the address is only a hint. */
static uintptr_t map_near(uintptr_t address, const struct module *module)
{
	long start = sys(mmap, address, ARENA_BYTES, PROT_READ | PROT_EXEC,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE |
				 (address ? MAP_FIXED_NOREPLACE : 0),
			 -1, 0);

	if (sys_failed(start))
		return 0;
	if (is_in_reach((uintptr_t)start, module))
		return (uintptr_t)start;
	sys(munmap, start, ARENA_BYTES);
	return 0;
}

/* Below the module, since the heap or the stack grows above it. Failing that, far above. */
static uintptr_t find_gap(const struct module *module)
{
	uintptr_t found = map_near(0, module), base = module->start & ~(PAGE_BYTES - 1);

	for (uintptr_t below = ARENA_BYTES;
	     !found && below + LOWEST_ADDRESS <= base && is_in_reach(base - below, module);
	     below += MAX(ARENA_BYTES, below / STEPS_PER_DOUBLING & ~(ARENA_BYTES - 1)))
		found = map_near(base - below, module);
	for (uintptr_t at = base + STUB_REACH - 2 * ARENA_BYTES; !found && at > module->end;
	     at -= ARENA_BYTES)
		found = map_near(at, module);
	return found;
}

static struct arena *arena_for(const struct module *module)
{
	for (size_t i = arena_count; i--;) {
		if (arenas[i].used < ARENA_STUBS && is_in_reach(arenas[i].start, module))
			return &arenas[i];
	}
	if (arena_count == MAX_ARENAS || module->end - module->start >= STUB_REACH)
		return nullptr;

	struct arena *arena = &arenas[arena_count];
	if (!arena->owners)
		arena->owners = permanent_alloc(ARENA_STUBS * sizeof(struct site *));
	arena->start = arena->owners ? find_gap(module) : 0;
	if (!arena->start)
		return nullptr;
	arena_count++;
	return arena;
}

uint8_t *stub_alloc(const struct module *module, struct site *owner)
{
	struct arena *arena = arena_for(module);

	if (!arena || (!arena->is_writable && sys(mprotect, arena->start, ARENA_BYTES,
						  PROT_READ | PROT_WRITE | PROT_EXEC) < 0))
		return nullptr;
	arena->is_writable = true;
	arena->owners[arena->used] = owner;
	return (uint8_t *)arena->start + STUB_BYTES * arena->used++;
}

void stubs_seal(void)
{
	for (struct arena *arena = arenas; arena < arenas + arena_count; arena++) {
		if (arena->is_writable)
			sys(mprotect, arena->start, ARENA_BYTES, PROT_READ | PROT_EXEC);
		arena->is_writable = false;
	}
}

bool stub_set_bypass(const struct site *site, bool is_on)
{
	uintptr_t page = site->stub & ~(PAGE_BYTES - 1);

	if (sys(mprotect, page, PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC) < 0)
		return false;
	stub_write_bypass((uint8_t *)site->stub, is_on);
	sys(mprotect, page, PAGE_BYTES, PROT_READ | PROT_EXEC);
	return true;
}

uintptr_t stub_origin(uintptr_t pc)
{
	for (const struct arena *arena = arenas; arena < arenas + arena_count; arena++) {
		uintptr_t offset = pc - arena->start;
		const struct site *site =
			offset < ARENA_BYTES ? arena->owners[offset / STUB_BYTES] : nullptr;

		if (site && site->stub)
			return site->start + prologue_place_of(&site->prologue, site->stub, pc);
	}
	return pc;
}

uintptr_t stub_copied_from(uintptr_t pc)
{
	uintptr_t origin = stub_origin(pc);
	const struct site *site = origin == pc ? nullptr : site_covering(origin);

	return site && pc == site->stub + site->prologue.moved[origin - site_patch(site)] ? origin
											  : pc;
}
