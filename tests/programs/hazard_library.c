/* Libraries that get in a profiler's way. A macro picks the part that each build has. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <unistd.h>

#include "work.h"

#ifndef TLS_BYTES
#define TLS_BYTES 64
#endif

static __thread volatile char local[TLS_BYTES];

int touch(void)
{
	return ++local[0];
}

/* Searches by this library's own RUNPATH. */
void *open_from_here(const char *name)
{
	void *library = dlopen(name, RTLD_NOW);

	NO_TAIL_CALL;
	return library;
}

#ifdef DEEPLY_BOUND
static void *allocate_and_work(void *unused)
{
	void *block = malloc(BIG); /* @plugin */

	(void)unused;
	wait_on(block, BIG, 0.15);
	return block;
}

void *work_in_thread(void *block)
{
	pthread_t thread;

	free(block);
	MUST(pthread_create(&thread, NULL, allocate_and_work, NULL) == 0);
	pthread_join(thread, &block);
	return block;
}
#endif

#ifdef EARLY_AND_LATE
void *early_block;

static void *allocate(void *unused)
{
	sink = realloc(calloc(1, 100), 100000);
	free(sink);
	return unused;
}

static void allocate_everywhere(void)
{
	pthread_t thread;

	allocate(NULL);
	/* A failed lookup allocates its message. */
	MUST(!dlsym(RTLD_DEFAULT, "no_such_symbol") && dlerror());
	MUST(pthread_create(&thread, NULL, allocate, NULL) == 0);
	pthread_join(thread, NULL);
}

/* The constructor of a linked library runs before that of a preloaded one. */
__attribute__((constructor)) static void early(void)
{
	early_block = malloc(BIG); /* @early */
	allocate_everywhere();
}

__attribute__((destructor)) static void late(void)
{
	allocate_everywhere();
	wait_on(early_block, BIG, 0.05);
	free(early_block);
	puts("late");
}
#endif

#ifdef WRAPS_IO
/* Like an I/O tracer: it allocates under a lock, and counts what it sees. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int calls;

static void *trace(const char *name)
{
	pthread_mutex_lock(&lock);
	sink = malloc(5000);
	free(sink);
	calls++;
	pthread_mutex_unlock(&lock);
	return dlsym(RTLD_NEXT, name);
}

int traced_calls(void)
{
	return calls;
}

int open(const char *path, int flags, ...)
{
	va_list rest;

	va_start(rest, flags);
	int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
	va_end(rest);
	return ((__typeof__(open) *)trace("open"))(path, flags, mode);
}

ssize_t write(int fd, const void *bytes, size_t size)
{
	return ((__typeof__(write) *)trace("write"))(fd, bytes, size);
}
#endif
