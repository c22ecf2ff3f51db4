/*
 * Problem: the solver runs in parallel, but one thread prepares its input, which takes longer.
 * Fix (run with the argument "fixed"): prepare it in parallel too.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "work.h"

#define ITEMS 2000
#define PREPARING_STEPS 200000
#define SOLVING_STEPS 50000

static uint64_t inputs[ITEMS];

static void prepare_alone(void)
{
	for (long item = 0; item < ITEMS; item++)
		inputs[item] = work(item, PREPARING_STEPS);
}

static void prepare_together(void)
{
#pragma omp parallel for schedule(dynamic)
	for (long item = 0; item < ITEMS; item++)
		inputs[item] = work(item, PREPARING_STEPS);
}

int main(int argc, char **argv)
{
	uint64_t sum = 0;

	if (wants_fix(argc, argv))
		prepare_together();
	else
		prepare_alone();
#pragma omp parallel for schedule(dynamic) reduction(+ : sum)
	for (long item = 0; item < ITEMS; item++)
		sum += work(inputs[item], SOLVING_STEPS);
	printf("%" PRIu64 "\n", sum);
	return EXIT_SUCCESS;
}
