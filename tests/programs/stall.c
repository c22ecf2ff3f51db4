/* Access patterns that do and do not wait for memory. */
#include "work.h"

#define HUGE (256UL << 20)
#define TINY (8UL << 10)

KEEP void sum_for(const uint64_t *words, size_t count, double seconds)
{
	uint64_t sum = 0;

	for (double end = cpu_seconds() + seconds; cpu_seconds() < end;) {
		for (int pass = 0; pass < 1000; pass++) {
			for (size_t i = 0; i < count; i++)
				sum += words[i];
			NO_TAIL_CALL;
		}
	}
	sink = (void *)sum;
}

KEEP void hot_beside_chase(void)
{
	void *hot = memset(malloc(TINY), 1, TINY); /* @hot */
	void *front = memset(malloc(HUGE / 4), 1, HUGE / 4); /* @front */

	sum_for(hot, TINY / 8, 2 * BRIEF);
	sum_for(front, TINY / 8, 2 * BRIEF);
	wait_on(malloc(BIG), BIG, 2 * BRIEF); /* @chased */
}

KEEP double nanoseconds_a_step(struct node *node)
{
	double start = cpu_seconds();
	long steps = 0;

	for (; cpu_seconds() < start + 2 * BRIEF; steps += 100000) {
		for (int i = 0; i < 100000; i++)
			node = node->next;
	}
	sink = node;
	return (cpu_seconds() - start) / (double)steps * 1e9;
}

KEEP void own_clock(void)
{
	size_t bytes = strtoul(program_arguments[2], NULL, 10);

	printf("%f\n", nanoseconds_a_step(make_ring(malloc(bytes), bytes)));
}

KEEP void indirect(void)
{
	enum {
		INDEXES = 1 << 20
	};
	uint64_t *table = memset(malloc(HUGE / 2), 1, HUGE / 2); /* @table */
	uint32_t *indexes = malloc(INDEXES * sizeof(*indexes));
	uint64_t state = 1, sum = 0;

	for (size_t i = 0; i < INDEXES; i++)
		indexes[i] = (uint32_t)(next_random(&state) % (HUGE / 16));
	for (double end = cpu_seconds() + 2 * BRIEF; cpu_seconds() < end;) {
		if (strcmp(program_arguments[2], "gather") == 0) {
			for (size_t i = 0; i < INDEXES; i++)
				sum += table[indexes[i]]; /* @gather */
		} else {
			for (size_t i = 0; i < INDEXES; i++)
				table[indexes[i]] = i; /* @scatter */
		}
		NO_TAIL_CALL;
	}
	sink = (void *)(sum + table[0]);
}

/* Each element waits for the last one's division, which leaves the prefetcher time enough. */
KEEP void slow_stream(void)
{
	double *values = memset(malloc(HUGE / 2), 0x40, HUGE / 2);
	double result = 1;

	for (double end = cpu_seconds() + 2 * BRIEF; cpu_seconds() < end;) {
		for (size_t i = 0; i < HUGE / 16; i++)
			result = result / values[i] + 1 / (result + 3);
	}
	printf("%f\n", result);
}

SCENARIO_MAIN(SCENARIO(hot_beside_chase), SCENARIO(own_clock), SCENARIO(indirect),
	      SCENARIO(slow_stream))
