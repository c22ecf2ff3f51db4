/* Programs that keep the dynamic loader busy. The arguments name libraries. */
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "work.h"

KEEP void work(void)
{
	wait_on(malloc(BIG), BIG, 0.15); /* @work */
	NO_TAIL_CALL;
}

static void *load(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	if (!library)
		fprintf(stderr, "%s\n", dlerror());
	MUST(library);
	return library;
}

static void *find(void *library, const char *name)
{
	void *address = dlsym(library, name);

	MUST(address);
	return address;
}

static int touch(void *library)
{
	return ((int (*)(void))find(library, "touch"))();
}

static void *open_and_close(void *unused)
{
	for (double end = cpu_seconds() + 0.06; cpu_seconds() < end;) {
		void *library = load(program_arguments[3]);

		touch(library);
		MUST(dlclose(library) == 0);
	}
	return unused;
}

/* Allocates while the loader's lock is held. */
static int visit(struct dl_phdr_info *info, size_t size, void *unused)
{
	char *volatile name = strdup(info->dlpi_name);

	(void)size, (void)unused;
	free(name);
	return 0;
}

static void *iterate(void *unused)
{
	for (double end = cpu_seconds() + 0.06; cpu_seconds() < end;)
		dl_iterate_phdr(visit, NULL);
	return unused;
}

static void *allocate(void *unused)
{
	uint64_t state = 1;

	for (double end = cpu_seconds() + 0.06; cpu_seconds() < end;) {
		void *volatile block = malloc(next_random(&state) % 300000);

		free(block);
	}
	return unused;
}

static void *throw_often(void *unused)
{
	int (*throw_and_catch)(int) =
		(int (*)(int))find(load(program_arguments[2]), "throw_and_catch");

	for (double end = cpu_seconds() + 0.1; cpu_seconds() < end;)
		MUST(throw_and_catch(7) == 7);
	return unused;
}

KEEP void busy_loader(void)
{
	void *(*const routines[])(void *) = {open_and_close, open_and_close, iterate, allocate,
					     throw_often};
	pthread_t threads[5];

	for (int i = 0; i < 5; i++)
		MUST(pthread_create(&threads[i], NULL, routines[i], NULL) == 0);
	for (int i = 0; i < 5; i++)
		pthread_join(threads[i], NULL);
}

KEEP void throws(void)
{
	throw_often(NULL);
	work();
}

static void use_static_of(void *library)
{
	((void (*)(void))find(library, "use_static"))();
}

KEEP void same_address(void)
{
	for (char **path = program_arguments + 2; *path; path++) {
		void *library = load(*path);

		use_static_of(library);
		MUST(dlclose(library) == 0);
	}
}

/* It closes past any wrapper, as the C library closes its own plugins. */
KEEP void same_address_unseen(void)
{
	int (*close_unseen)(void *) = find(load("libc.so.6"), "dlclose");

	for (char **path = program_arguments + 2; *path; path++) {
		void *library = load(*path);

		/* Makes the profiler look at the list, which has the addresses that it had. */
		MUST(dlclose(load("libc.so.6")) == 0);
		use_static_of(library);
		MUST(close_unseen(library) == 0);
	}
}

KEEP void by_runpath(void)
{
	void *(*open_from_here)(const char *) =
		(void *(*)(const char *))find(load(program_arguments[2]), "open_from_here");

	MUST(!dlopen("hidden.so", RTLD_NOW));
	MUST(open_from_here("hidden.so"));
	MUST(open_from_here("$ORIGIN/private/other.so"));
	work();
}

static atomic_bool is_done;

/* Its table of thread-locals goes stale while it is inside malloc(). */
static void *allocate_until_done(void *unused)
{
	while (!is_done)
		allocate(NULL);
	return unused;
}

KEEP void late_thread_locals(void)
{
	pthread_t thread;

	MUST(pthread_create(&thread, NULL, allocate_until_done, NULL) == 0);
	for (char **path = program_arguments + 2; *path; path++) {
		void *library = load(*path);

		for (double end = cpu_seconds() + 0.001; cpu_seconds() < end;)
			continue;
		MUST(touch(library) == 1);
	}
	is_done = 1;
	pthread_join(thread, NULL);
	work();
}

/* Says how many fit, which must not be fewer under the profiler. */
KEEP void fills_static_tls(void)
{
	int loaded = 0;

	while (program_arguments[2 + loaded] && dlopen(program_arguments[2 + loaded], RTLD_NOW))
		loaded++;
	MUST(loaded > 0 && program_arguments[2 + loaded]);
	printf("%d libraries fit\n", loaded);
	work();
}

KEEP void early_and_late(void)
{
	wait_on(*(void **)find(RTLD_DEFAULT, "early_block"), BIG, 0.15);
}

KEEP void pending_loader_error(void)
{
	MUST(!dlerror());
	MUST(!dlopen("/absent.so", RTLD_NOW));
	work();
	/* The first call of a wrapper may look up what it wraps. */
	munmap(mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
	setenv("HAZARD", "1", 1);

	const char *error = dlerror();
	puts(error ? error : "no error");
}

KEEP void traced_io(void)
{
	int (*traced_calls)(void) = (int (*)(void))find(RTLD_DEFAULT, "traced_calls");
	int rounds = 0;

	for (double end = cpu_seconds() + 0.1; cpu_seconds() < end;) {
		int fd = open("/dev/null", O_WRONLY);

		MUST(write(fd, "x", 1) == 1);
		close(fd);
		rounds++;
	}
	work();
	printf("%d calls by others\n", traced_calls() - 2 * rounds);
}

static void count_event(int type, void *event, void *count)
{
	(void)type, (void)event;
	++*(volatile int *)count;
}

/* UCX must still see each unmapping, or it keeps stale registrations with the network card. */
KEEP void patched_mmap(void)
{
	enum {
		UCM_EVENT_VM_UNMAPPED = 1 << 17
	};
	static volatile int events;
	void *library = dlopen("libucs.so.0", RTLD_NOW | RTLD_GLOBAL);

	if (!library) {
		puts("UCX is not installed");
		exit(77);
	}

	int (*set_handler)(int, int, __typeof__(count_event) *, volatile void *) =
		find(library, "ucm_set_event_handler");
	MUST(set_handler(UCM_EVENT_VM_UNMAPPED, 0, count_event, &events) == 0);

	int flags = MAP_PRIVATE | MAP_ANONYMOUS;
	void *memory = mmap(NULL, BIG, PROT_READ | PROT_WRITE, flags, -1, 0); /* @patched */
	wait_on(memory, BIG, 0.15);
	events = 0;
	munmap(memory, BIG);
	MUST(events > 0);
}

/* The plugin's blocks and threads are known, and either side may free the other's blocks. */
KEEP void binds_deeply(void)
{
	void *library = dlopen(program_arguments[2], RTLD_LAZY | RTLD_DEEPBIND);

	MUST(library);

	void *(*work_in_thread)(void *) = find(library, "work_in_thread");
	free(work_in_thread(malloc(BIG)));
}

SCENARIO_MAIN(SCENARIO(binds_deeply), SCENARIO(work), SCENARIO(busy_loader), SCENARIO(throws),
	      SCENARIO(same_address), SCENARIO(same_address_unseen), SCENARIO(by_runpath),
	      SCENARIO(late_thread_locals), SCENARIO(fills_static_tls), SCENARIO(early_and_late),
	      SCENARIO(pending_loader_error), SCENARIO(traced_io), SCENARIO(patched_mmap))
