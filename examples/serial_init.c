/*
 * Problem: one thread initialises an array that all threads then use. A page goes to the node of
 * the thread that touches it first, so on a NUMA machine all of it lies on one node.
 * Fix (run with the argument "fixed"): initialise it in parallel, on the same schedule.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CELLS (64 << 20)
#define STEPS 4
/* One cell on each cache line. */
#define STRIDE 8

int main(int argc, char **argv)
{
	int is_fixed = argc > 1 && strcmp(argv[1], "fixed") == 0;
	double *field = malloc(CELLS * sizeof(*field));

	if (!field)
		return EXIT_FAILURE;
#pragma omp parallel for schedule(static) if (is_fixed)
	for (size_t i = 0; i < CELLS; i++)
		field[i] = (double)(i % 7);

	for (int step = 0; step < STEPS; step++) {
#pragma omp parallel for schedule(static)
		for (size_t i = 0; i < CELLS; i += STRIDE)
			field[i] += 1;
	}
	printf("%.0f\n", field[CELLS / 2]);
	free(field);
	return EXIT_SUCCESS;
}
