/*
 * Problem: each item is computed inside the critical section that only its sum needs.
 * Fix (run with the argument "fixed"): compute outside, and add up by a reduction.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "work.h"

#define ITEMS 2000
#define STEPS 200000

static uint64_t sum_in_turn(void)
{
	uint64_t sum = 0;

#pragma omp parallel for schedule(dynamic)
	for (long item = 0; item < ITEMS; item++) {
#pragma omp critical
		sum += work(item, STEPS);
	}
	return sum;
}

static uint64_t sum_at_once(void)
{
	uint64_t sum = 0;

#pragma omp parallel for schedule(dynamic) reduction(+ : sum)
	for (long item = 0; item < ITEMS; item++)
		sum += work(item, STEPS);
	return sum;
}

int main(int argc, char **argv)
{
	printf("%" PRIu64 "\n", wants_fix(argc, argv) ? sum_at_once() : sum_in_turn());
	return EXIT_SUCCESS;
}
