/*
 * Problem: a buffer is sized for the worst case and mostly never touched. It still counts against
 * `ulimit -v` and the kernel's commit limit, in every rank.
 * Fix (run with the argument "fixed"): allocate what is used.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_EVENTS (64 << 20)
#define EVENTS (5 << 20)
#define PASSES 20

int main(int argc, char **argv)
{
	size_t capacity = argc > 1 && strcmp(argv[1], "fixed") == 0 ? EVENTS : MAX_EVENTS;
	double *events = malloc(capacity * sizeof(*events));
	double sum = 0;

	if (!events)
		return EXIT_FAILURE;
	for (size_t i = 0; i < EVENTS; i++)
		events[i] = (double)(i % 7);
	for (int pass = 0; pass < PASSES; pass++) {
		for (size_t i = 0; i < EVENTS; i++)
			sum += events[i];
	}
	printf("%.0f\n", sum);
	free(events);
	return EXIT_SUCCESS;
}
