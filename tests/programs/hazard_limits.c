/* Descriptors, resource limits, and file systems that fail. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "work.h"

#define THREADS 2000
#define THREAD_STACK (64UL << 10)

KEEP void work(void)
{
	wait_on(malloc(BIG), BIG, 0.15); /* @work */
	NO_TAIL_CALL;
}

static void limit(int resource, rlim_t value)
{
	MUST(setrlimit(resource, &(struct rlimit){value, value}) == 0);
}

KEEP void reuses_descriptors(void)
{
	char name[16];

	closefrom(3);
	for (int fd = 3; fd < 40; fd++) {
		snprintf(name, sizeof(name), "file%d", fd);
		MUST(open(name, O_WRONLY | O_CREAT, 0600) == fd);
	}
	work();
	for (int fd = 3; fd < 40; fd++)
		MUST(write(fd, "mine", 4) == 4);
}

static void *work_on_thread(void *unused)
{
	work();
	return unused;
}

static void *exec_in_vain(void *unused)
{
	for (int i = 0; i < 200; i++)
		MUST(execl("not_executable", "child", NULL) < 0 && errno == EACCES);
	return work_on_thread(unused);
}

/* The lowest free number is the program's, whatever the profiler does on another thread. */
static void watch_lowest_descriptor(void *(*routine)(void *))
{
	pthread_t worker;
	int surprises = 0;

	closefrom(3);
	MUST(pthread_create(&worker, NULL, routine, NULL) == 0);
	while (pthread_tryjoin_np(worker, NULL) != 0) {
		int fd = dup(0);

		surprises |= fd != 3;
		close(fd);
	}
	puts(surprises ? "descriptor 3 was taken" : "descriptor 3 was always free");
}

KEEP void counts_on_lowest_descriptor(void)
{
	watch_lowest_descriptor(work_on_thread);
}

KEEP void counts_on_lowest_descriptor_at_exec(void)
{
	MUST(creat("not_executable", 0600) >= 0);
	watch_lowest_descriptor(exec_in_vain);
}

KEEP void uses_up_descriptors(void)
{
	int count = 0;

	closefrom(3);
	limit(RLIMIT_NOFILE, 32);
	while (dup(0) >= 0)
		count++;
	work();
	printf("%d descriptors\n", count);
}

static pthread_barrier_t all_started;

static void *stay(void *unused)
{
	pthread_barrier_wait(&all_started);
	return unused;
}

static void *allocate(void *unused)
{
	void *volatile block = malloc(100);

	free(block);
	return unused;
}

static pthread_t start(void *(*routine)(void *))
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK);
	MUST(pthread_create(&thread, &attributes, routine, NULL) == 0);
	pthread_attr_destroy(&attributes);
	return thread;
}

KEEP void live_threads(void)
{
	static pthread_t threads[THREADS];

	pthread_barrier_init(&all_started, NULL, THREADS + 1);
	for (int i = 0; i < THREADS; i++)
		threads[i] = start(stay);
	MUST(dup(0) >= 0);
	stay(NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	work();
}

KEEP void short_threads(void)
{
	for (int i = 0; i < THREADS; i++)
		pthread_join(start(allocate), NULL);
	work();
}

KEEP void limits_file_size(void)
{
	limit(RLIMIT_FSIZE, 100);
	work();
	puts("done");
}

/* Makes a system call fail if an argument has any of these bits, or always for no bits. */
static void refuse(unsigned call, unsigned argument, unsigned bits, unsigned error)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
			 offsetof(struct seccomp_data, args) + 8 * argument),
		BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, bits, 0, bits != 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = {sizeof(filter) / sizeof(filter[0]), filter};

	MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

KEEP void disk_fills(void)
{
	/* Every descriptor but stdin and stdout. */
	refuse(SYS_write, 0, ~1U, ENOSPC);
	refuse(SYS_pwrite64, 0, 0, ENOSPC);
	refuse(SYS_fallocate, 0, 0, ENOSPC);
	work();
	puts("done");
}

/* Arguments: the profile's file, and one that is to take all space once that has a snapshot. */
KEEP void fills_disk(void)
{
	static const char block[4096];
	int fd = creat(program_arguments[3], 0600);
	struct stat status;

	do
		work();
	while (stat(program_arguments[2], &status) == 0 && status.st_size == 0);
	while (write(fd, block, sizeof(block)) > 0)
		continue;
	MUST(errno == ENOSPC);
	work();
	puts("done");
}

/* Permission bits would not stop root. */
KEEP void turns_read_only(void)
{
	refuse(SYS_openat, 2, O_WRONLY | O_RDWR | O_CREAT, EROFS);
	work();
	puts("done");
}

static int remove_entry(const char *path, [[maybe_unused]] const struct stat *status,
			[[maybe_unused]] int type, [[maybe_unused]] struct FTW *position)
{
	return remove(path);
}

KEEP void directory_vanishes(void)
{
	MUST(nftw(program_arguments[2], remove_entry, 2, FTW_DEPTH | FTW_PHYS) == 0 ||
	     errno == ENOENT);
	work();
	puts("done");
}

/* Runs the other arguments as on a parallel file system with few features. */
KEEP void on_plain_file_system(void)
{
	refuse(SYS_flock, 0, 0, ENOSYS);
	refuse(SYS_fallocate, 0, 0, EOPNOTSUPP);
	refuse(SYS_mmap, 3, MAP_SHARED, ENODEV);
	MUST(execvp(program_arguments[2], program_arguments + 2) == 0);
}

KEEP void makes_many_mappings(void)
{
	const int flags = MAP_PRIVATE | MAP_ANONYMOUS;

	for (int i = 0; i < 70000; i++)
		MUST(mmap(NULL, 4096, PROT_NONE, flags, -1, 0) != MAP_FAILED);
	wait_on(mmap(NULL, BIG, PROT_READ | PROT_WRITE, flags, -1, 0), BIG, 0.15); /* @last */
	NO_TAIL_CALL;
}

/* The blocks need more tables than the profiler's share of the address space can hold. */
KEEP void outgrows_tables(void)
{
	work();
	MUST(setrlimit(RLIMIT_AS, &(struct rlimit){64 << 20, 64 << 20}) == 0);
	for (size_t i = 0; i < 200000; i++)
		sink = malloc(100 + i % 100);
}

SCENARIO_MAIN(SCENARIO(outgrows_tables), SCENARIO(makes_many_mappings), SCENARIO(work),
	      SCENARIO(reuses_descriptors), SCENARIO(counts_on_lowest_descriptor),
	      SCENARIO(counts_on_lowest_descriptor_at_exec), SCENARIO(uses_up_descriptors),
	      SCENARIO(live_threads), SCENARIO(short_threads), SCENARIO(limits_file_size),
	      SCENARIO(disk_fills), SCENARIO(fills_disk), SCENARIO(turns_read_only),
	      SCENARIO(directory_vanishes), SCENARIO(on_plain_file_system))
