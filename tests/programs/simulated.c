/* Programs for the stand-in kernel. Each does its work, and says what a PMU would see of it. */
#include <dlfcn.h>
#include <poll.h>

#include "simulated.h"

#define USUAL_RATE 2e8
#define KERNEL_IP 0xffffffff81000000

static struct script *script;
static char quick_table[BIG], stored_table[BIG], callers_table[BIG], returned_table[BIG],
	unwanted_table[BIG];
extern const char chase_load[];

static void announce(int slot, enum access_kind kind, uintptr_t ip, const void *start,
		     double per_second)
{
	if (!script)
		script = open_script();
	script->accesses[slot] = (struct access){kind, ip, (uintptr_t)start, per_second, 0, 0};
	__atomic_store_n(&script->accesses[slot].size, BIG, __ATOMIC_RELEASE);
}

KEEP void chase(struct node *node, double seconds)
{
	for (double end = cpu_seconds() + seconds; cpu_seconds() < end;) {
#pragma GCC unroll 1
		for (int i = 0; i < 50000; i++)
			__asm__ volatile("chase_load: mov (%0), %0" : "+r"(node)); /* @chase */
	}
}

KEEP void has_returned(void)
{
	sink = NULL;
}

KEEP void mixture(void)
{
	struct node *ring = make_ring(malloc(BIG), BIG); /* @ring */

	announce(0, LOAD_FROM_DRAM, (uintptr_t)chase_load, ring, USUAL_RATE);
	announce(1, LOAD_FROM_L1, (uintptr_t)chase_load, quick_table, USUAL_RATE);
	announce(2, STORE_MISS, (uintptr_t)chase_load, stored_table, USUAL_RATE);
	/* The signal comes after the thread has called on from this function. */
	announce(3, LOAD_FROM_L1, (uintptr_t)mixture, callers_table, USUAL_RATE);
	/* The profiler's own code, the kernel, and an op that is no access. */
	announce(4, LOAD_FROM_DRAM, (uintptr_t)dlsym(RTLD_DEFAULT, "free"), unwanted_table,
		 USUAL_RATE);
	announce(5, LOAD_FROM_DRAM, KERNEL_IP, unwanted_table, USUAL_RATE);
	announce(6, NO_MEMORY, (uintptr_t)chase_load, unwanted_table, USUAL_RATE);
	/* Or after it has returned. Last, since only the newest sample of a batch is trusted. */
	announce(7, LOAD_FROM_L1, (uintptr_t)has_returned, returned_table, USUAL_RATE);
	chase(ring, 4 * BRIEF);
	NO_TAIL_CALL;
}

/* For equal times: many accesses that hit, then a ninth as many that miss. */
KEEP void two_speeds(void)
{
	struct node *ring = make_ring(malloc(BIG), BIG);

	announce(0, LOAD_FROM_L1, (uintptr_t)chase_load, ring, 9 * USUAL_RATE);
	chase(ring, 4 * BRIEF);
	announce(0, LOAD_FROM_DRAM, (uintptr_t)chase_load, ring, USUAL_RATE);
	chase(ring, 4 * BRIEF);
}

KEEP void chase_with_access_kind(enum access_kind kind)
{
	struct node *ring = make_ring(malloc(BIG), BIG); /* @relabeled */

	announce(0, kind, (uintptr_t)chase_load, ring, USUAL_RATE);
	chase(ring, 2 * BRIEF);
	NO_TAIL_CALL;
}

KEEP void slow_l2_hits(void)
{
	chase_with_access_kind(SLOW_LOAD_FROM_L2);
}

KEEP void tlb_misses(void)
{
	chase_with_access_kind(LOAD_WITH_TLB_MISS);
}

KEEP void burst(void)
{
	struct node *ring = make_ring(malloc(BIG), BIG);

	announce(0, LOAD_FROM_DRAM, (uintptr_t)chase_load, ring, USUAL_RATE);
	for (int i = 0; i < 6; i++) {
		chase(ring, BRIEF / 2);
		script->accesses[0].burst = 100000;
	}
}

/* A sample's signal arrives when the thread is already in the kernel. */
KEEP void late_signal(void)
{
	struct node *ring = make_ring(malloc(BIG), BIG);

	announce(0, LOAD_FROM_DRAM, (uintptr_t)chase_load, ring, USUAL_RATE);
	chase(ring, BRIEF);
	script->accesses[0].per_second = 0;
	for (int i = 0; i < 5; i++) {
		script->accesses[0].burst = 1;
		MUST(poll(NULL, 0, 20) == 0);
		script->accesses[0].burst = 1;
		MUST(usleep(20000) == 0);
	}
}

SCENARIO_MAIN(SCENARIO(mixture), SCENARIO(two_speeds), SCENARIO(burst), SCENARIO(late_signal),
	      SCENARIO(slow_l2_hits), SCENARIO(tlb_misses))
