/*
 * Problem: an OpenMP loop needs one field of each 256-byte struct, and fetches a line for it.
 * Fix (run with the argument "fixed"): give that field an array of its own.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT 1000000
#define STEPS 150

struct particle {
	long charge;
	double state[31];
};

static long total_of_structs(void)
{
	struct particle *particles = malloc(COUNT * sizeof(*particles));
	long total = 0;

	if (!particles)
		exit(EXIT_FAILURE);
	for (long i = 0; i < COUNT; i++)
		particles[i].charge = i % 3;
	for (int step = 0; step < STEPS; step++) {
#pragma omp parallel for reduction(+ : total)
		for (long i = 0; i < COUNT; i++)
			total += particles[i].charge;
	}
	free(particles);
	return total;
}

static long total_of_array(void)
{
	long *charges = malloc(COUNT * sizeof(*charges));
	long total = 0;

	if (!charges)
		exit(EXIT_FAILURE);
	for (long i = 0; i < COUNT; i++)
		charges[i] = i % 3;
	for (int step = 0; step < STEPS; step++) {
#pragma omp parallel for reduction(+ : total)
		for (long i = 0; i < COUNT; i++)
			total += charges[i];
	}
	free(charges);
	return total;
}

int main(int argc, char **argv)
{
	printf("%ld\n",
	       argc > 1 && strcmp(argv[1], "fixed") == 0 ? total_of_array() : total_of_structs());
	return EXIT_SUCCESS;
}
