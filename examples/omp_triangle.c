/*
 * Problem: later rows cost more, so the thread that gets the last of them works longest.
 * Fix (run with the argument "fixed"): hand the rows out as threads become free.
 */
#include <inttypes.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#include "work.h"

#define ROWS 2000
#define STEPS_PER_CELL 250

int main(int argc, char **argv)
{
	uint64_t sum = 0;

	omp_set_schedule(wants_fix(argc, argv) ? omp_sched_dynamic : omp_sched_static, 0);
#pragma omp parallel for schedule(runtime) reduction(+ : sum)
	for (long row = 0; row < ROWS; row++)
		sum += work(row, row * STEPS_PER_CELL);
	printf("%" PRIu64 "\n", sum);
	return EXIT_SUCCESS;
}
