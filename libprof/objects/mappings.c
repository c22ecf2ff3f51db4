#include "libprof/objects/mappings.h"

#include "libprof/support/proc_maps.h"
#include "libprof/unwind/paths.h"

struct range_table mappings = {.limit = SIZE_MAX};

bool mappings_discover(uintptr_t address, struct range *mapping)
{
	struct kernel_mapping found;

	if (range_table_find(&mappings, address, mapping, PATIENCE_NONE))
		return true;
	if (address >= mapping->end || !proc_maps_find(address, &found))
		return false;

	/* Unnamed memory may be anything, and is counted as unknown rather than as one variable. */
	bool has_name = found.name[0] && found.name[0] != '[';
	/* The kernel joins neighbours, of which we may know some better. */
	*mapping = (struct range){
		.start = MAX(found.start, mapping->start),
		.end = MIN(found.end, mapping->end),
		.origin = found.start,
		.object = has_name ? object_at_path(OBJECT_MAPPING, PATH_ROOT, found.name)
				   : object_at_path(OBJECT_UNKNOWN, PATH_ROOT, nullptr),
		.from_kernel = true,
	};
	if (mapping->object)
		range_table_add(&mappings, mapping, PATIENCE_NONE);
	return mapping->object != nullptr;
}
