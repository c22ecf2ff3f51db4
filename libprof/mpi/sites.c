#include "libprof/mpi/sites.h"

#include <string.h>

#include "libprof/process/thread.h"
#include "libprof/sources/tally.h"
#include "libprof/unwind/paths.h"

#define SIZE_CLASSES 48
/* Language bindings and other tools lie within so many frames of the call. */
#define MAX_WRAPPER_FRAMES 8

/* Bounds on the time of a transfer with no wait in it; docs/mpi.md explains them. */
#define QUICKEST_STEP_NS 2000
#define QUICKEST_BYTES_PER_NS 2
#define SLOWEST_STEP_NS 200000
#define SLOWEST_NS_PER_BYTE 10
/* The sizes of a class differ by up to this. */
#define CLASS_WIDTH 2

struct call_site {
	struct interned entry;
	struct thread *thread;
	const struct object *object; /* nullptr inside MPI */
	/* The cells are those of this thread number, and of this process. */
	uint32_t thread_number, forks;
	struct site_cells {
		struct cell *totals[METRIC_RECEIVED - METRIC_CALLS + 1];
		struct cell *sizes[SIZE_CLASSES];
	} cells;
	uint64_t best_ns[SIZE_CLASSES];
};

DEFINE_INTERN_TABLE(sites, struct call_site, 16 * 1024, 1024 * 1024, "MPI call sites");
static uint32_t forks;

static bool is_inside_mpi(const struct call_stack *stack, const struct mpi_library *library)
{
	for (size_t i = 0; library && i < stack->own_depth; i++) {
		if (stack->frames[i].pc >= library->start && stack->frames[i].pc < library->end)
			return true;
	}
	return false;
}

static bool is_fortran_binding(const struct image *image)
{
	bool is_program = !image->path[0];

	return !is_program &&
	       (image_function(image, "mpi_init_") || image_function(image, "mpi_init_f08_"));
}

static size_t count_wrapper_frames(const struct call_stack *stack, const char *name)
{
	size_t count = 0;
	struct image image;

	for (size_t i = 0; i < MAX_WRAPPER_FRAMES && i + 1 < stack->own_depth; i++) {
		const struct frame *frame = &stack->frames[i];

		if (frame->function && image_at(frame->pc, &image) &&
		    (is_fortran_binding(&image) ||
		     frame->function == (uintptr_t)image_function(&image, name)))
			count = i + 1;
	}
	return count;
}

static struct call_site *by_walking(struct thread *thread, const struct frame_record *record,
				    const struct call *call, uint64_t key)
{
	struct thread_usage *mine = &thread->usage;
	const char *name = routine_name(call->routine);

	walk_from_hook(thread, record, &mine->stack, &mine->trail);

	uint64_t path = path_of_stack(&mine->stack, 0);
	struct call_site *site = intern(&sites, path << 32 | mine->owner, (uintptr_t)call->routine);
	if (!site)
		return nullptr;
	if (!site->thread && !is_inside_mpi(&mine->stack, call->library)) {
		size_t wrappers = count_wrapper_frames(&mine->stack, name);

		site->object = object_at_path(OBJECT_MPI_CALL,
					      path_of_stack(&mine->stack, wrappers), name);
	}
	site->thread = thread;
	path_cache_store(&mine->paths, key, &mine->trail, site);
	return site;
}

struct call_site *site_of(struct thread *thread, const struct frame_record *record,
			  const struct call *call)
{
	if (!thread_enter_hook())
		return nullptr;

	uint64_t key = path_cache_key(record, (uintptr_t)call->routine);
	struct call_site *site = path_cache_find_quickly(&thread->usage.paths, key);
	if (UNLIKELY(!site))
		site = path_cache_find(&thread->usage.paths, &key);
	if (UNLIKELY(!site))
		site = by_walking(thread, record, call, key);
	thread_leave_hook(thread);
	return site && site->object ? site : nullptr;
}

uint32_t site_object(const struct call_site *site)
{
	return site->object->entry.id;
}

static void add(struct call_site *site, struct cell **cell, enum metric metric, unsigned detail,
		uint64_t amount)
{
	if (UNLIKELY(site->thread_number != site->thread->number || site->forks != forks)) {
		memset(&site->cells, 0, sizeof(site->cells));
		site->thread_number = site->thread->number;
		site->forks = forks;
	}
	if (UNLIKELY(!*cell))
		*cell = tally_cell(site->thread_number, PATH_ROOT, site->object, metric, detail);
	if (LIKELY(*cell)) {
		(*cell)->sum += (int64_t)amount;
		(*cell)->count++;
	}
}

static void add_to_total(struct call_site *site, enum metric metric, uint64_t amount)
{
	add(site, &site->cells.totals[metric - METRIC_CALLS], metric, 0, amount);
}

static unsigned size_class(uint64_t bytes)
{
	return MIN(bit_length(bytes), SIZE_CLASSES - 1U);
}

void site_add_call(struct call_site *site, uint64_t ns)
{
	add_to_total(site, METRIC_CALLS, ns);
}

void site_add_message(struct call_site *site, enum metric direction, uint64_t bytes)
{
	unsigned class = size_class(bytes);

	add_to_total(site, direction, bytes);
	add(site, &site->cells.sizes[class], METRIC_MESSAGE_SIZES, class, bytes);
}

void site_add_wait(struct call_site *site, uint64_t ns, uint64_t bytes, unsigned steps)
{
	uint64_t *best = &site->best_ns[size_class(bytes)];
	uint64_t least = steps * (uint64_t)QUICKEST_STEP_NS + bytes / QUICKEST_BYTES_PER_NS;
	uint64_t most = steps * (uint64_t)SLOWEST_STEP_NS + bytes * SLOWEST_NS_PER_BYTE;

	if (!*best || ns < *best)
		*best = ns;

	uint64_t explained = MIN(MAX(CLASS_WIDTH * *best, least), most);
	add_to_total(site, METRIC_WAIT, ns - MIN(explained, ns));
}

void sites_after_fork(void)
{
	forks++;
}
