/*
 * Problem: threads initialise an array from its start, but share it out from its end to use it.
 * On a NUMA machine, with OMP_PROC_BIND=spread, each then works on pages of another node.
 * Fix (run with the argument "fixed"): share it out the same way in both loops.
 */
#include <stdio.h>
#include <stdlib.h>

#include "work.h"

#define CELLS (32L << 20)
#define STEPS 40

int main(int argc, char **argv)
{
	bool is_fixed = wants_fix(argc, argv);
	double *field = malloc(CELLS * sizeof(*field));

	if (!field)
		return EXIT_FAILURE;
#pragma omp parallel for schedule(static)
	for (long i = 0; i < CELLS; i++)
		field[i] = (double)(i % 7);

	for (int step = 0; step < STEPS; step++) {
#pragma omp parallel for schedule(static)
		for (long i = 0; i < CELLS; i++)
			field[is_fixed ? i : CELLS - 1 - i] += 1;
	}
	printf("%.0f\n", field[CELLS / 2]);
	free(field);
	return EXIT_SUCCESS;
}
