#include "libprof/mpi/targets.h"

#include <errno.h>
#include <string.h>

#include "libprof/support/intern.h"
#include "libprof/support/interpose.h"

struct known_target {
	struct interned entry;
	struct target target;
	_Atomic uint64_t generation;
};

struct search {
	const char *name, *profiling_name;
	uintptr_t caller;
	next_finder *find_next;
	bool is_past_ours, is_from_start;
	void *first;
	size_t count, images_seen;
};

DEFINE_INTERN_TABLE(targets, struct known_target, 4096, 1024 * 1024, "callers of MPI");
static _Atomic uint64_t generation = 1;
/* These come first for every caller. */
static size_t images_at_start = SIZE_MAX;

DEFINE_NEXT(dlclose);

static bool count_image([[maybe_unused]] const struct image *image, void *count)
{
	++*(size_t *)count;
	return false;
}

__attribute__((constructor)) static void on_load(void)
{
	size_t count = 0;

	image_find(count_image, &count, nullptr);
	images_at_start = count;
}

static bool count_definition(const struct image *image, void *argument)
{
	struct search *search = argument;
	void *function = search->is_past_ours ? image_function(image, search->name) : nullptr;

	if (function && !search->count++) {
		search->first = function;
		search->is_from_start = search->images_seen < images_at_start;
	}
	search->images_seen++;
	search->is_past_ours |= image_holds(image, (void *)search->find_next);
	return false;
}

static void *in_own_scope(uintptr_t caller, const char *name)
{
	void *scope = nullptr, *function = nullptr;
	struct image image;

	/* The program's own scope is the global one, where ours comes first. */
	if (image_at(caller, &image) && image_root(image).path[0])
		scope = dlopen(image_root(image).path, RTLD_LAZY | RTLD_NOLOAD);
	if (scope) {
		function = dlsym(scope, name);
		NEXT(dlclose)(scope);
	}
	return function;
}

/* Open MPI makes itself global in MPI_Init(), but by then a module is bound to what it brought. */
static void *as_loader_would(const struct search *search, const char *name)
{
	void *function = search->is_from_start ? nullptr : in_own_scope(search->caller, name);

	if (!function)
		function = search->find_next(name);
	/* The program must not find an error of ours there. */
	dlerror();
	return function;
}

static const struct mpi_library *library_at(const void *function)
{
	struct image image;

	return image_at((uintptr_t)function, &image) ? mpi_library_of(&image) : nullptr;
}

static bool is_profiling_name(const char *name)
{
	return strncmp(name, "PMPI_", 5) == 0;
}

static bool is_named([[maybe_unused]] const struct image *image, const struct import *import,
		     void *name)
{
	return strcmp(import->name, name) == 0;
}

/* It asks the loader only where there is a choice, since the loader may be waiting for us. */
static struct target resolve(struct search *search)
{
	struct image image;

	image_find(count_definition, search, nullptr);

	void *chosen = search->count > 1 ? as_loader_would(search, search->name) : nullptr;
	struct target target = {.function = chosen ? chosen : search->first};
	if (!image_at((uintptr_t)target.function, &image))
		return target;

	target.library = mpi_library_of(&image);
	if (!target.library && search->count > 1) {
		target.library = library_at(as_loader_would(search, "PMPI_Type_size_x"));
		target.is_tool = search->name != search->profiling_name &&
				 image_find_import(&image, is_profiling_name, is_named,
						   (void *)search->profiling_name);
	}
	return target;
}

struct target target_of(const struct routine *routine, bool by_profiling_name, uintptr_t caller,
			next_finder *find_next)
{
	const char *name = by_profiling_name ? routine->profiling_name : routine_name(routine);
	struct known_target *known = intern(&targets, caller, (uintptr_t)name);
	uint64_t now = generation;

	if (LIKELY(known && known->generation == now))
		return known->target;

	int saved_errno = errno;
	struct target target = resolve(&(struct search){.name = name,
							.profiling_name = routine->profiling_name,
							.caller = caller,
							.find_next = find_next});
	if (known && target.function) {
		known->target = target;
		known->generation = now;
	}
	errno = saved_errno;
	return target;
}

void targets_expire(void)
{
	generation++;
}
