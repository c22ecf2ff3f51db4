/*
 * Problem: a loop reaches its cells through indexes in shuffled order, and waits for each.
 * Fix (run with the argument "fixed"): keep the indexes sorted.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT (4L << 20)
#define PASSES 32

static void shuffle(int *order)
{
	unsigned long state = 1;

	for (long i = COUNT - 1; i > 0; i--) {
		state = state * 6364136223846793005UL + 1442695040888963407UL;

		long other = (long)(state >> 33) % (i + 1);
		int kept = order[i];

		order[i] = order[other];
		order[other] = kept;
	}
}

int main(int argc, char **argv)
{
	static int order[COUNT];
	long *cells = malloc(COUNT * sizeof(*cells));
	long total = 0;

	if (!cells)
		return EXIT_FAILURE;
	for (int i = 0; i < COUNT; i++)
		cells[i] = order[i] = i;
	if (argc < 2 || strcmp(argv[1], "fixed") != 0)
		shuffle(order);

	for (int pass = 0; pass < PASSES; pass++) {
		for (long i = 0; i < COUNT; i++)
			total += cells[order[i]] ^ pass;
	}
	printf("%ld\n", total);
	free(cells);
	return EXIT_SUCCESS;
}
