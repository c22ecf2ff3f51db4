/* Preloaded: the first look at a file whose name ends in $HELD_UP waits for a line of input. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void hold_up(const char *path)
{
	static int has_waited;
	const char *ending = getenv("HELD_UP"), *found = ending ? strstr(path, ending) : NULL;
	char byte;

	if (found && strcmp(found, ending) == 0 && !has_waited++ &&
	    read(STDIN_FILENO, &byte, 1) < 0)
		abort();
}

FILE *fopen(const char *path, const char *mode)
{
	hold_up(path);
	return ((typeof(fopen) *)dlsym(RTLD_NEXT, "fopen"))(path, mode);
}

int stat(const char *path, struct stat *status)
{
	hold_up(path);
	return ((typeof(stat) *)dlsym(RTLD_NEXT, "stat"))(path, status);
}
