/*
 * Problem: each thread has its own counters, but those of several threads lie in one cache line.
 * Fix (run with the argument "fixed"): leave a line's distance between them.
 */
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DRAWS 400000000L
#define LINE_BYTES 64

struct tally {
	long by_parity[2];
};

static void count_parities(struct tally *tallies, size_t spacing)
{
#pragma omp parallel
	{
		struct tally *own = &tallies[omp_get_thread_num() * spacing];

#pragma omp for schedule(static)
		for (long i = 0; i < DRAWS; i++)
			own->by_parity[(uint64_t)i * 0x9e3779b97f4a7c15 >> 63]++;
	}
}

int main(int argc, char **argv)
{
	size_t spacing =
		argc > 1 && strcmp(argv[1], "fixed") == 0 ? LINE_BYTES / sizeof(struct tally) : 1;
	size_t threads = (size_t)omp_get_max_threads();
	struct tally *tallies = aligned_alloc(LINE_BYTES, threads * LINE_BYTES);
	long odd = 0;

	if (!tallies)
		return EXIT_FAILURE;
	memset(tallies, 0, threads * LINE_BYTES);
	count_parities(tallies, spacing);
	for (size_t thread = 0; thread < threads; thread++)
		odd += tallies[thread * spacing].by_parity[1];
	printf("%ld\n", odd);
	free(tallies);
	return EXIT_SUCCESS;
}
