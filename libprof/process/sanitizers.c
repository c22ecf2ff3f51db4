#include "libprof/process/sanitizers.h"

#include "libprof/support/interpose.h"

bool process_has_sanitizer(void)
{
	/* Every sanitizer that replaces the allocator defines it. */
	return dlsym(RTLD_DEFAULT, "__sanitizer_get_allocated_size") != nullptr;
}

/* AddressSanitizer would refuse to run behind another preloaded library. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
EXPORT const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}
