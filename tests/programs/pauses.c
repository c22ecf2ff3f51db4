/* Work that is sampled and work that is not, told apart by construction. */
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../include/memwhere.h"
#include "work.h"

#define PAGE 4096UL
#define SEEN_PAGES 2000
#define UNSEEN_PAGES 10000

/* A third of the time is sampled. */
static void once(void)
{
	struct node *seen = make_ring(malloc(BIG), BIG); /* @seen */
	struct node *unseen = make_ring(malloc(BIG), BIG); /* @unseen */

	memwhere_resume();
	follow(seen, BRIEF);
	memwhere_pause();
	follow(unseen, 2 * BRIEF);
}

KEEP void spin_seen(double seconds)
{
	for (double end = cpu_seconds() + seconds; cpu_seconds() < end;) {
		for (volatile int i = 0; i < 20000; i++)
			continue;
	}
}

KEEP void spin_unseen(double seconds)
{
	for (double end = cpu_seconds() + seconds; cpu_seconds() < end;) {
		for (volatile int i = 0; i < 20001; i++)
			continue;
	}
}

/* In stretches far shorter than the clock's period. Prints the time that was not paused. */
static void often(void)
{
	double seen = 0;

	for (int step = 0; step < 1000; step++) {
		memwhere_resume();
		seen -= cpu_seconds();
		spin_seen(0.0003);
		seen += cpu_seconds();
		memwhere_pause();
		spin_unseen(0.0003);
	}
	printf("%f\n", seen);
}

static void touch(volatile char *pages, size_t first, size_t count)
{
	for (size_t i = first; i < first + count; i++)
		pages[i * PAGE] = 1;
}

static void faults(void)
{
	enum {
		STEPS = 1000
	};
	char *seen = malloc(SEEN_PAGES * PAGE); /* @seen_pages */
	char *unseen = malloc(UNSEEN_PAGES * PAGE); /* @unseen_pages */

	madvise(seen - (uintptr_t)seen % PAGE, SEEN_PAGES * PAGE, MADV_NOHUGEPAGE);
	madvise(unseen - (uintptr_t)unseen % PAGE, UNSEEN_PAGES * PAGE, MADV_NOHUGEPAGE);
	memwhere_resume();
	touch(seen, 0, SEEN_PAGES / 2);
	memwhere_pause();
	for (size_t step = 0; step < STEPS; step++) {
		touch(unseen, step * (UNSEEN_PAGES / STEPS), UNSEEN_PAGES / STEPS);
		memwhere_resume();
		touch(seen, SEEN_PAGES / 2 + step, 1);
		memwhere_pause();
	}
}

static void forked(void)
{
	memwhere_pause();
	if (fork() == 0) {
		once();
		return;
	}
	wait(NULL);
}

SCENARIO_MAIN(SCENARIO(once), SCENARIO(often), SCENARIO(faults), SCENARIO(forked))
