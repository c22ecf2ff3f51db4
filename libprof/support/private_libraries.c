#include "config.h"

#include "libprof/support/private_libraries.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <zlib.h>

#include "libprof/support/forwarding.h"
#include "libprof/support/images.h"
#include "libprof/support/sys.h"

/* clang-format off */
#define ZLIB_FUNCTIONS(X) \
	X(int, deflateInit2_, (z_streamp a, int b, int c, int d, int e, int f, const char *g, int h), \
	  (a, b, c, d, e, f, g, h)) \
	X(int, deflate, (z_streamp a, int b), (a, b)) \
	X(int, deflateReset, (z_streamp a), (a)) \
	X(uLong, crc32, (uLong a, const Bytef *b, uInt c), (a, b, c))

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
ZLIB_FUNCTIONS(FORWARD)
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
/* clang-format on */

static struct link_map *c_library_map;

static long return_zero(void)
{
	return 0;
}

static int return_failure(void)
{
	return -1;
}

static void *allocate_array(size_t count, size_t size)
{
	return pages_alloc(count * size);
}

/* What the other private libraries get in place of the C library's functions. */
static const struct override {
	const char *name;
	void *function;
} overrides[] = {
	/*
	 * The runtime has blocked all signals before it calls a library. Setting the mask through
	 * the C library would unblock the two that it reserves, and one is fatal to its timer
	 * thread.
	 */
	{"sigprocmask", (void *)return_zero},
	{"pthread_sigmask", (void *)return_zero},
	/* libunwind opens a pipe that only local unwinding uses. */
	{"pipe2", (void *)return_failure},
	/* They allocate once, for which a second heap would map a megabyte. */
	{"malloc", (void *)pages_alloc},
	{"calloc", (void *)allocate_array},
	{"realloc", (void *)return_zero},
	{"free", (void *)return_zero},
};

static bool override_c_library(void)
{
	struct image c_library = image_from_link_map(c_library_map);

	for (const struct override *each = overrides; each < overrides + ARRAY_SIZE(overrides);
	     each++) {
		if (image_function(&c_library, each->name) &&
		    !image_redirect_function(&c_library, each->name, each->function))
			return false;
	}
	return true;
}

bool private_libraries_load(void)
{
	/* RTLD_NOW: lazy binding would enter the loader from a signal handler. */
	void *library = dlmopen(LM_ID_NEWLM, LIBC_SO, RTLD_NOW);
	bool resolved = true;
	Lmid_t namespace;

	if (!library || dlinfo(library, RTLD_DI_LMID, &namespace) != 0 ||
	    dlinfo(library, RTLD_DI_LINKMAP, &c_library_map) != 0 || !override_c_library())
		return false;
	library = dlmopen(namespace, ZLIB_SONAME, RTLD_NOW);
	if (!library)
		return false;
	ZLIB_FUNCTIONS(RESOLVE)
	return resolved && processor_libraries_load(namespace);
}

bool private_libraries_hold(uintptr_t address)
{
	for (const struct link_map *library = c_library_map; library; library = library->l_next) {
		/* The loader is in every namespace, and is the program's. */
		if (!library->l_addr || library->l_addr == _r_debug.r_ldbase)
			continue;

		struct image image = image_from_link_map(library);
		if (image_holds(&image, (const void *)address))
			return true;
	}
	return false;
}
