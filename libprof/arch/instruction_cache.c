#include "libprof/arch/instruction_cache.h"

#include "libprof/probes/sites.h"

DEFINE_INTERN_TABLE(instructions, struct cached_instruction, 16 * 1024, 128 * 1024,
		    "decoded instructions");

static void decode(struct instruction *out, uintptr_t address)
{
	uint8_t bytes[INSTRUCTION_MAX_SIZE];
	size_t size = sizeof(bytes);

	/* The next page may be missing. */
	if (!guarded_copy(bytes, address, size)) {
		size = MIN(size, PAGE_BYTES - address % PAGE_BYTES);
		size = guarded_copy(bytes, address, size) ? size : 0;
	}
	sites_undo_patches(bytes, address, size);
	instruction_decode(out, address, bytes, size);
}

const struct instruction *instruction_at(struct module *likely_module, uintptr_t address,
					 unsigned *budget)
{
	struct module *module = likely_module;

	if (!module || address < module->start || address >= module->end)
		module = module_at(address);
	if (!module)
		return nullptr;

	struct cached_instruction *found = intern_find(&instructions, address, module->entry.id);
	if (found)
		return &found->decoded;
	found = budget && !*budget ? nullptr
				   : intern_reserve(&instructions, address, module->entry.id);
	if (!found)
		return nullptr;
	if (budget)
		--*budget;
	found->module = module;
	decode(&found->decoded, address);
	found = intern_publish(&instructions, &found->entry);
	return &found->decoded;
}

struct cached_instruction *instruction_by_id(uint32_t id)
{
	return intern_get(&instructions, id);
}
