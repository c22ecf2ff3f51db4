/* An OMPT tool that reports each parallel region. */
#include <stdio.h>

#define OMPT_CALLBACK_PARALLEL_BEGIN 3

typedef int set_callback(int event, void (*callback)(void));

static void on_region(void)
{
	puts("region");
}

static int initialize(set_callback *(*look_up)(const char *name))
{
	look_up("ompt_set_callback")(OMPT_CALLBACK_PARALLEL_BEGIN, on_region);
	return 1;
}

static void finalize(void)
{
}

void *ompt_start_tool(void)
{
	static void *tool[] = {(void *)initialize, (void *)finalize, NULL};

	return tool;
}
