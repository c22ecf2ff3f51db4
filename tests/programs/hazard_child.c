/* Says whether the profiler's runtime was preloaded into it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void)
{
	const char *list = getenv("LD_PRELOAD");

	puts(list && strstr(list, "libmemwhere") ? "preloaded" : "alone");
	return EXIT_SUCCESS;
}
