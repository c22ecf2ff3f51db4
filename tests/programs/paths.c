/* Call paths of all shapes. */
#include <alloca.h>
#include <signal.h>

#include "work.h"

KEEP void *wrapper(size_t bytes)
{
	void *memory = malloc(bytes); /* @in_wrapper */

	NO_TAIL_CALL;
	return memory;
}

KEEP void shared_wrapper(void)
{
	void *light = wrapper(BIG); /* @light */
	void *heavy = wrapper(BIG); /* @heavy */

	wait_on(light, BIG, BRIEF);
	wait_on(heavy, BIG, 3 * BRIEF);
	NO_TAIL_CALL;
}

static inline __attribute__((always_inline)) void *inlined_helper(void)
{
	return malloc(BIG); /* @in_inlined */
}

KEEP void inlined(void)
{
	wait_on(inlined_helper(), BIG, BRIEF); /* @calls_inlined */
	NO_TAIL_CALL;
}

KEEP void odd(int depth);

KEEP void even(int depth)
{
	if (depth % 50 == 0)
		wait_on(malloc(BIG), BIG, BRIEF / 3); /* @in_recursion */
	if (depth < 150)
		odd(depth + 1);
	NO_TAIL_CALL;
}

KEEP void odd(int depth)
{
	even(depth + 1);
	NO_TAIL_CALL;
}

KEEP void recursion(void)
{
	even(2);
	NO_TAIL_CALL;
}

/* Its frame has a different size each time, so only its frame pointer leads to its caller. */
KEEP void *with_alloca(size_t padding)
{
	sink = alloca(padding);

	void *memory = malloc(BIG / 4);
	sink = NULL;
	return memory;
}

KEEP void variable_frames(void)
{
	for (volatile size_t padding = 16; padding <= 160; padding += 16) {
		sink = with_alloca(padding); /* @ten_times */
		if (padding % 32 == 0)
			sink = with_alloca(padding); /* @five_times */
	}
}

static void handler(__attribute__((unused)) int number)
{
	/* NOLINTNEXTLINE(bugprone-signal-handler): raise() is synchronous */
	wait_on(malloc(BIG), BIG, BRIEF);
	NO_TAIL_CALL;
}

KEEP void in_handler(void)
{
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	NO_TAIL_CALL;
}

KEEP void parallel_region(void)
{
#pragma omp parallel num_threads(2)
	wait_on(malloc(BIG), BIG, BRIEF); /* @in_region */
}

SCENARIO_MAIN(SCENARIO(shared_wrapper), SCENARIO(inlined), SCENARIO(recursion),
	      SCENARIO(variable_frames), SCENARIO(in_handler), SCENARIO(parallel_region))
