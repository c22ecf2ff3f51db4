/*
 * Problem: each step sweeps over an array that no cache holds, and fetches all of it again.
 * Fix (run with the argument "fixed"): take one block at a time through all steps.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CELLS (16L << 20)
#define BLOCK 2048L
#define STEPS 96

static void advance(double *cells, long count, int step)
{
#pragma omp simd simdlen(8)
	for (long i = 0; i < count; i++)
		cells[i] += step;
}

int main(int argc, char **argv)
{
	long block = argc > 1 && strcmp(argv[1], "fixed") == 0 ? BLOCK : CELLS;
	double *cells = malloc(CELLS * sizeof(*cells));

	if (!cells)
		return EXIT_FAILURE;
	for (long i = 0; i < CELLS; i++)
		cells[i] = (double)(i % 7);

	for (long start = 0; start < CELLS; start += block) {
		for (int step = 0; step < STEPS; step++)
			advance(cells + start, block, step);
	}
	printf("%.0f\n", cells[CELLS / 2]);
	free(cells);
	return EXIT_SUCCESS;
}
