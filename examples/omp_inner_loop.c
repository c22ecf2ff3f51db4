/*
 * Problem: the short inner loop is the parallel one, so the threads mostly start and stop.
 * Fix (run with the argument "fixed"): make the outer loop parallel.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "work.h"

#define ROWS 300000
#define COLUMNS 16
#define STEPS 20

static uint64_t sum_by_cell(void)
{
	uint64_t sum = 0;

	for (long row = 0; row < ROWS; row++) {
#pragma omp parallel for reduction(+ : sum)
		for (long column = 0; column < COLUMNS; column++)
			sum += work(row + column, STEPS);
	}
	return sum;
}

static uint64_t sum_by_row(void)
{
	uint64_t sum = 0;

#pragma omp parallel for reduction(+ : sum)
	for (long row = 0; row < ROWS; row++) {
		for (long column = 0; column < COLUMNS; column++)
			sum += work(row + column, STEPS);
	}
	return sum;
}

int main(int argc, char **argv)
{
	printf("%" PRIu64 "\n", wants_fix(argc, argv) ? sum_by_row() : sum_by_cell());
	return EXIT_SUCCESS;
}
