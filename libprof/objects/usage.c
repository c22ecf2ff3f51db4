#include "libprof/objects/usage.h"

#include "libprof/mpi/start_up.h"
#include "libprof/objects/blocks.h"
#include "libprof/process/thread.h"
#include "libprof/unwind/paths.h"

#define LAUNCHER_NAME "[MPI launcher]"

DEFINE_INTERN_TABLE(usages, struct usage, 16 * 1024, 4096 * 1024, "allocation paths times threads");

struct usage *usage_of(struct thread_usage *mine, uint32_t object_id)
{
	struct usage *usage = intern_find(&usages, object_id, mine->owner);

	if (!usage) {
		usage = intern_reserve(&usages, object_id, mine->owner);
		if (!usage)
			return nullptr;
		usage->object = object_by_id(object_id);
		usage->object_id = object_id;
		usage->block_class = BLOCK_CLASS_WIDE;
		intern_publish(&usages, &usage->entry);
	}
	mine->recent[object_id % USAGE_CACHE_SLOTS] = usage;
	return usage;
}

struct usage *usage_by_walking(struct thread *thread, const struct frame_record *record,
			       enum object_kind kind, const char *name, uint64_t key)
{
	struct thread_usage *mine = &thread->usage;
	uint32_t path = PATH_ROOT;

	if (is_mpi_launcher) {
		mine->trail.length = 0;
		mine->trail.unusable = false;
		name = name ? name : LAUNCHER_NAME;
	} else {
		walk_from_hook(thread, record, &mine->stack, &mine->trail);
		path = path_of_stack(&mine->stack, mpi_start_up_frames(&mine->stack));
	}

	struct object *object = object_at_path(kind, path, name);
	struct usage *usage = object ? usage_of(mine, object->entry.id) : nullptr;
	if (usage && key)
		path_cache_store(&mine->paths, key, &mine->trail, usage);
	return usage;
}

void usage_total(void)
{
	intern_for_each(struct usage, usage, &usages)
		usage->object->allocations = usage->object->total_bytes = 0;
	intern_for_each(struct usage, usage, &usages) {
		struct object *object = usage->object;

		object->allocations += usage->allocations;
		object->total_bytes += usage->total_bytes;
		object->peak_bytes = MAX(object->peak_bytes, (uint64_t)usage->peak_bytes);
	}
}

void usage_after_fork(void)
{
	intern_for_each(struct usage, usage, &usages)
		usage->allocations = usage->total_bytes = 0;
}
