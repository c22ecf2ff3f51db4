/*
 * Uses data of the program, a library and a plugin. With the argument "wait", it first prints a
 * line and reads its input to the end. With "kill", it raises SIGKILL once directory $2 is
 * modified by a snapshot.
 */
#include <dlfcn.h>
#include <signal.h>
#include <sys/stat.h>

#include "work.h"

void run_program(void), run_library(void);

static struct timespec get_modification_time(const char *path)
{
	struct stat status;

	MUST(stat(path, &status) == 0);
	return status.st_mtim;
}

static void spin_until_modified(const char *path)
{
	struct timespec before = get_modification_time(path), now = before;

	while (now.tv_sec == before.tv_sec && now.tv_nsec == before.tv_nsec) {
		for (volatile int i = 0; i < 1000000; i++)
			continue;
		now = get_modification_time(path);
	}
}

int main(int count, char **arguments)
{
	const char *mode = count > 1 ? arguments[1] : "";
	void *plugin = dlopen("./plugin.so", RTLD_NOW);

	MUST(plugin);
	if (strcmp(mode, "wait") == 0) {
		puts("loaded");
		fflush(stdout);
		while (getchar() != EOF)
			continue;
	}
	run_program();
	run_library();
	((void (*)(void))dlsym(plugin, "run_plugin"))();
	if (strcmp(mode, "kill") == 0) {
		spin_until_modified(arguments[2]);
		raise(SIGKILL);
	}
	return EXIT_SUCCESS;
}
