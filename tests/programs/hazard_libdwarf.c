/* Preloaded in front of libdwarf. Its FUNCTION crashes, as libdwarf's may on a damaged file. */
#include <stdlib.h>

int FUNCTION(void)
{
#ifdef ABORTS
	abort();
#else
	return *(volatile int *)NULL; /* NOLINT(clang-analyzer-core.NullDereference) */
#endif
}
