/* Has no OpenMP runtime. Follows its arguments: now, lazy or global LIBRARY; solve; close. */
#include <dlfcn.h>

#include "work.h"

extern void weak_gomp(void) __asm__("GOMP_parallel") __attribute__((weak));
extern void weak_kmp(void) __asm__("__kmpc_fork_call") __attribute__((weak));

int main(int count, char **arguments)
{
	void *libraries[8];
	int loaded = 0;

	MUST(!weak_gomp && !weak_kmp);
	MUST(!dlsym(RTLD_DEFAULT, "GOMP_parallel") && !dlsym(RTLD_DEFAULT, "__kmpc_fork_call"));
	for (int i = 1; i < count; i++) {
		const char *word = arguments[i];

		if (strcmp(word, "solve") == 0) {
			for (int j = 0; j < loaded; j++)
				((void (*)(void))dlsym(libraries[j], "solve"))();
		} else if (strcmp(word, "close") == 0) {
			MUST(loaded && dlclose(libraries[--loaded]) == 0);
		} else {
			int mode = strcmp(word, "lazy") == 0 ? RTLD_LAZY : RTLD_NOW;

			mode |= strcmp(word, "global") == 0 ? RTLD_GLOBAL : RTLD_LOCAL;
			libraries[loaded] = dlopen(arguments[++i], mode);
			MUST(libraries[loaded++]);
		}
	}
	return EXIT_SUCCESS;
}
