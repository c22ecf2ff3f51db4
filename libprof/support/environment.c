#include "libprof/support/environment.h"

#include <stdlib.h>

#include "libprof/support/interpose.h"

DEFINE_NEXT(setenv);

void environment_export(const char *name, const char *value)
{
	/* The C library's: a shell has its own, which is not ready yet. */
	NEXT(setenv)(name, value, 1);
}
