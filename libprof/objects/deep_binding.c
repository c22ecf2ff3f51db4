#include "libprof/objects/deep_binding.h"

#include <errno.h>
#include <stdatomic.h>

#include "libprof/process/lifecycle.h"
#include "libprof/support/images.h"
#include "libprof/support/interpose.h"

DEFINE_NEXT(dlopen);

void deep_binding_init(void)
{
	NEXT_RESOLVE(dlopen);
}

/* A wrapper that calls another library's definition, as jemalloc's, must not stand in for this. */
static void redirect_symbol(const char *name, void *wrapper, void *argument)
{
	const struct image *c_library = argument;
	void *original = image_function(c_library, name);

	if (original && original == dlsym(RTLD_NEXT, name))
		image_redirect_function(c_library, name, wrapper);
}

static __attribute__((noinline)) void redirect_c_library(void)
{
	static atomic_bool is_done;
	struct image runtime, c_library;
	int saved_errno = errno;

	/* Starting resolves every wrapper's next definition, which would be the wrapper later. */
	if (!is_done && lifecycle_start() && image_at((uintptr_t)redirect_symbol, &runtime) &&
	    image_at((uintptr_t)dlsym(RTLD_NEXT, "gnu_get_libc_version"), &c_library) &&
	    !atomic_exchange(&is_done, true))
		image_for_each_export(&runtime, redirect_symbol, &c_library);
	errno = saved_errno;
}

EXPORT void *dlopen(const char *file, int flags)
{
	NEXT(dlopen);
	if (flags & RTLD_DEEPBIND)
		redirect_c_library();
	/* The loader takes the search path and $ORIGIN from the return address. */
	__attribute__((musttail)) return next_dlopen(file, flags);
}
