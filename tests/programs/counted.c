/* Page faults in known numbers, for PAPI's counters. */
#include <fcntl.h>
#include <papi.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "work.h"

#define PAGE 4096

KEEP void fault_in(size_t pages)
{
	volatile char *memory = mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)memory, pages * PAGE, MADV_NOHUGEPAGE);
	for (size_t page = 0; page < pages; page++) {
		memory[page * PAGE] = 1;
		for (volatile int i = 0; i < 20000; i++)
			continue;
	}
}

static void *on_thread(void *pages)
{
	fault_in((size_t)pages);
	return NULL;
}

KEEP void faults(void)
{
	pthread_t thread;

	MUST(pthread_create(&thread, NULL, on_thread, (void *)30000) == 0);
	fault_in(10000);
	pthread_join(thread, NULL);
}

KEEP void own_papi(void)
{
	int set = PAPI_NULL;
	long long count;

	MUST(PAPI_is_initialized() == PAPI_NOT_INITED);
	MUST(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT &&
	     PAPI_create_eventset(&set) == PAPI_OK);
	MUST(PAPI_add_named_event(set, program_arguments[2]) == PAPI_OK &&
	     PAPI_start(set) == PAPI_OK);
	fault_in(10000);
	MUST(PAPI_stop(set, &count) == PAPI_OK);
	PAPI_shutdown();
	fault_in(10000);
	printf("%lld\n", count);
}

static int descriptor_limit;

/* All numbers but one, for the profile, become one file, whose offset shows any read or write. */
static void *take_descriptors(void *unused)
{
	closefrom(3);
	MUST(open(program_arguments[0], O_RDONLY) == 3);
	for (int fd = 5; fd < descriptor_limit; fd++)
		MUST(dup2(3, fd) == fd);
	fault_in(5000);
	return unused;
}

KEEP void reuses_descriptors(void)
{
	struct rlimit limit;
	pthread_t thread;

	MUST(getrlimit(RLIMIT_NOFILE, &limit) == 0);
	descriptor_limit = (int)limit.rlim_cur;
	MUST(pthread_create(&thread, NULL, take_descriptors, NULL) == 0);
	pthread_join(thread, NULL);
	fault_in(5000);
	for (int fd = 5; fd < descriptor_limit; fd++)
		MUST(lseek(fd, 0, SEEK_CUR) == 0);
}

KEEP void lowest_descriptor(void)
{
	printf("%d\n", dup(0));
}

SCENARIO_MAIN(SCENARIO(reuses_descriptors), SCENARIO(lowest_descriptor), SCENARIO(faults),
	      SCENARIO(own_papi))
