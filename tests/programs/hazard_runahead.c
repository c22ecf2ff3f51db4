/* Memory just ahead of the program that nothing may touch. */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "work.h"

#define PAGE 4096UL
#define PAGES 2048UL

static char *area;
static volatile long total;

/* Only the even pages are the program's to read. */
static void map_area(int flags, int fd)
{
	area = mmap(NULL, PAGES * PAGE, PROT_READ | PROT_WRITE, flags, fd, 0);
	MUST(area != MAP_FAILED);
	madvise(area, PAGES * PAGE, MADV_NOHUGEPAGE);
	for (size_t page = 0; page < PAGES; page += 2)
		memset(area + page * PAGE, 1, PAGE);
}

static void map_anonymous(void)
{
	map_area(MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

/* A stride that, carried on, leads straight into the next page. */
KEEP void read_page(const volatile char *page)
{
	long sum = 0;

	for (size_t i = 0; i < PAGE; i += 64)
		sum += page[i];
	total = sum;
}

struct junction {
	const volatile struct junction *next, *forbidden;
	long double weight;
};

/* Run-ahead does not compute with long doubles, so it has to guess, and takes wrong turns. */
KEEP void take_right_turns(const volatile struct junction *junction)
{
	for (int i = 0; i < 20000; i++)
		junction = junction->weight > 0.5 ? junction->next : junction->forbidden;
	total = (long)junction;
}

static struct junction *junction_in(size_t page)
{
	return (struct junction *)(area + page % PAGES * PAGE + page / 2 % 64 * 64);
}

KEEP void read_even_pages(void)
{
	for (size_t page = 0; page < PAGES; page += 2)
		*junction_in(page) =
			(struct junction){junction_in(page * 5 + 2), junction_in(page + 1), 1};
	for (double end = cpu_seconds() + 0.2; cpu_seconds() < end;) {
		take_right_turns(junction_in(0));
		for (size_t page = 0; page < PAGES; page += 16)
			read_page(area + page * PAGE);
	}
}

/* They are resident, so only a fault shows that they are out of bounds. */
static void guard_odd_pages(void)
{
	for (size_t page = 1; page < PAGES; page += 2) {
		area[page * PAGE] = 1;
		MUST(syscall(SYS_mprotect, area + page * PAGE, PAGE, PROT_NONE) == 0);
	}
}

KEEP void guard_pages(void)
{
	map_anonymous();
	guard_odd_pages();
	read_even_pages();
}

/* A fault while its signal is blocked kills, whatever the handler. */
KEEP void guard_pages_with_faults_blocked(void)
{
	sigset_t all;

	sigfillset(&all);
	MUST(sigprocmask(SIG_BLOCK, &all, NULL) == 0);
	guard_pages();
}

static atomic_bool is_done;

/* Replaces each page in one step, so that nobody else can map into a hole. */
static void *drop_odd_pages(void *unused)
{
	for (size_t page = 1; !is_done; page = (page + 2) % PAGES) {
		int protection = page % 3 ? PROT_READ | PROT_WRITE : PROT_NONE;
		char *start = area + page * PAGE;

		MUST(syscall(SYS_mmap, start, PAGE, protection,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != -1);
		if (protection != PROT_NONE)
			*start = 1;
	}
	return unused;
}

static void *unmap_odd_pages(void *unused)
{
	for (size_t page = 1; page < PAGES; page += 2) {
		area[page * PAGE] = 1;
		usleep(50);
		MUST(syscall(SYS_munmap, area + page * PAGE, PAGE) == 0);
	}
	return unused;
}

static void read_beside(void *(*other)(void *))
{
	pthread_t thread;

	map_anonymous();
	MUST(pthread_create(&thread, NULL, other, NULL) == 0);
	read_even_pages();
	is_done = 1;
	pthread_join(thread, NULL);
}

KEEP void replaced_by_other_thread(void)
{
	read_beside(drop_odd_pages);
}

KEEP void unmapped_by_other_thread(void)
{
	read_beside(unmap_odd_pages);
}

KEEP void truncated_file(void)
{
	int fd = open("data", O_RDWR | O_CREAT, 0600);

	/* It will hold addresses, which differ between runs. */
	MUST(unlink("data") == 0);
	MUST(ftruncate(fd, PAGES * PAGE) == 0);
	map_area(MAP_SHARED, fd);
	/* Each odd page shows the file's last page, which is then cut off. */
	for (size_t page = 1; page < PAGES; page += 2) {
		MUST(mmap(area + page * PAGE, PAGE, PROT_READ, MAP_SHARED | MAP_FIXED, fd,
			  (PAGES - 1) * PAGE) != MAP_FAILED);
		read_page(area + page * PAGE);
	}
	MUST(ftruncate(fd, (PAGES - 1) * PAGE) == 0);
	read_even_pages();
}

KEEP void untouched_pages(void)
{
	unsigned char residence[PAGES];
	int resident = 0;

	map_anonymous();
	read_even_pages();
	MUST(mincore(area, PAGES * PAGE, residence) == 0);
	for (size_t page = 1; page < PAGES; page += 2)
		resident += residence[page] & 1;
	printf("%d untouched pages are resident\n", resident);
}

static atomic_int faults;

static void *serve_faults(void *descriptor)
{
	int fd = (int)(intptr_t)descriptor;
	struct uffd_msg message;

	while (read(fd, &message, sizeof(message)) == sizeof(message)) {
		struct uffdio_zeropage zero = {
			.range = {message.arg.pagefault.address & ~(PAGE - 1), PAGE}};

		faults++;
		ioctl(fd, UFFDIO_ZEROPAGE, &zero);
	}
	return NULL;
}

KEEP void user_faults(void)
{
	long fd = syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
	pthread_t server;

	if (fd < 0) {
		puts("this machine refuses userfaultfd");
		exit(77);
	}
	map_anonymous();

	struct uffdio_register range = {.range = {(uintptr_t)area, PAGES * PAGE},
					.mode = UFFDIO_REGISTER_MODE_MISSING};
	MUST(ioctl((int)fd, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) == 0);
	MUST(ioctl((int)fd, UFFDIO_REGISTER, &range) == 0);
	MUST(pthread_create(&server, NULL, serve_faults, (void *)fd) == 0);
	read_even_pages();
	read_page(area + PAGE);
	printf("%d faults\n", faults);
}

static sigjmp_buf recovery;

static void on_fault(int number, siginfo_t *info, void *context)
{
	(void)number, (void)context;
	faults++;
	sink = info->si_addr;
	siglongjmp(recovery, 1);
}

static void fault_on_purpose(void)
{
	for (volatile size_t page = 1; page < PAGES; page += 2) {
		if (sigsetjmp(recovery, 1) == 0)
			read_page(area + page * PAGE);
		MUST(sink == area + page * PAGE);
	}
}

KEEP void own_fault_handler(void)
{
	struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};

	MUST(sigaction(SIGSEGV, &action, NULL) == 0 && sigaction(SIGBUS, &action, NULL) == 0);
	guard_pages();
	fault_on_purpose();
	printf("%d faults\n", faults);
}

KEEP void own_fault_handler_by_system_call(void)
{
	struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
	unsigned long raw[4];

	/* Borrows the C library's return trampoline from a signal that nobody wraps. */
	MUST(sigaction(SIGRTMAX - 1, &action, NULL) == 0);
	MUST(syscall(SYS_rt_sigaction, SIGRTMAX - 1, NULL, raw, 8) == 0);
	MUST(syscall(SYS_rt_sigaction, SIGSEGV, raw, NULL, 8) == 0);
	guard_pages();
	fault_on_purpose();
	printf("%d faults\n", faults);
}

/* Like a collector's write barrier: the handler opens the page, and the access is tried again. */
static void open_page(int number, siginfo_t *info, void *context)
{
	(void)number, (void)context;
	faults++;
	mprotect((void *)((uintptr_t)info->si_addr & ~(PAGE - 1)), PAGE, PROT_READ);
	for (int i = 0; i < 100; i++)
		read_page(area);
}

KEEP void resuming_fault_handler(void)
{
	struct sigaction action = {.sa_sigaction = open_page, .sa_flags = SA_SIGINFO};

	MUST(sigaction(SIGSEGV, &action, NULL) == 0);
	guard_pages();
	for (size_t page = 0; page < PAGES; page++)
		read_page(area + page * PAGE);
	printf("%d faults\n", faults);
}

SCENARIO_MAIN(SCENARIO(guard_pages), SCENARIO(guard_pages_with_faults_blocked),
	      SCENARIO(replaced_by_other_thread), SCENARIO(unmapped_by_other_thread),
	      SCENARIO(truncated_file), SCENARIO(untouched_pages), SCENARIO(user_faults),
	      SCENARIO(own_fault_handler), SCENARIO(own_fault_handler_by_system_call),
	      SCENARIO(resuming_fault_handler))
