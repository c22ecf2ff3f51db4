#include "libprof/openmp/binding.h"

#include <errno.h>
#include <string.h>

#include "libprof/support/images.h"
#include "libprof/support/interpose.h"
#include "libprof/unwind/modules.h"

struct binding {
	struct interned entry;
	void *_Atomic function;
	_Atomic uint64_t generation;
};

struct definitions {
	const char *name;
	void *first;
	size_t count;
};

DEFINE_INTERN_TABLE(bindings, struct binding, 1024, 64 * 1024, "callers of OpenMP");
static _Atomic uint64_t generation = 1;

DEFINE_NEXT(dlclose);

static void *look_up(void *scope, const struct entry_point *entry)
{
	/* Without a version first, since another tool's wrapper has none. */
	void *function = dlsym(scope, entry->name);

	if (function && entry->rival_version &&
	    function == dlvsym(scope, entry->name, entry->rival_version))
		function = dlvsym(scope, entry->name, entry->version);
	/* The program must not find an error of ours there. */
	dlerror();
	return function;
}

void binding_init(struct entry_point *entries, size_t count)
{
	if (!look_up(RTLD_NEXT, &(struct entry_point){.name = "omp_get_thread_num"}))
		return;
	for (size_t i = 0; i < count; i++)
		entries[i].at_start = look_up(RTLD_NEXT, &entries[i]);
}

static bool count_definition(const struct image *image, void *argument)
{
	struct definitions *definitions = argument;
	void *function = image_function(image, definitions->name);

	if (function && !address_in_runtime((uintptr_t)function) && !definitions->count++)
		definitions->first = function;
	return false;
}

bool name_is_of_openmp(const char *name)
{
	return strncmp(name, "GOMP_", 5) == 0 || strncmp(name, "omp_", 4) == 0 ||
	       strncmp(name, "__kmpc_", 7) == 0;
}

/* A runtime that became global after the caller was bound is not the caller's. */
static void *beside_other_imports(const struct entry_point *entry, const struct image *caller)
{
	struct image runtime;

	if (!image_at(image_bound_import(caller, name_is_of_openmp), &runtime))
		return nullptr;
	return image_function(&runtime, entry->name);
}

static void *as_loader_would(const struct entry_point *entry, const struct image *caller)
{
	void *function = look_up(RTLD_NEXT, entry);
	void *scope =
		function ? nullptr : dlopen(image_root(*caller).path, RTLD_LAZY | RTLD_NOLOAD);

	if (scope) {
		function = look_up(scope, entry);
		NEXT(dlclose)(scope);
	}
	return function;
}

static void *resolve(const struct entry_point *entry, uintptr_t body)
{
	struct definitions definitions = {.name = entry->name};
	int saved_errno = errno;
	void *function = nullptr;
	struct image caller;

	image_find(count_definition, &definitions, nullptr);
	/* By the body, since after a tail call the return address is in some other library. */
	if (definitions.count > 1 && image_at(body, &caller)) {
		function = beside_other_imports(entry, &caller);
		if (!function)
			function = as_loader_would(entry, &caller);
	}
	errno = saved_errno;
	return function ? function : definitions.first;
}

void *binding_of(const struct entry_point *entry, uintptr_t body)
{
	if (LIKELY(entry->at_start))
		return entry->at_start;

	struct binding *binding = intern(&bindings, body, (uintptr_t)entry);
	uint64_t now = generation;
	if (binding && binding->generation == now)
		return binding->function;

	void *function = resolve(entry, body);
	if (binding && function) {
		binding->function = function;
		binding->generation = now;
	}
	return function;
}

void bindings_expire(void)
{
	generation++;
}
