/*
 * Problem: a matrix's rows are 4,096 bytes long, so all of a column competes for one cache set, and
 * its lines are gone before the next column can use them.
 * Fix (run with the argument "fixed"): pad each row by one cache line.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SIZE 512
#define PADDING 8
#define PASSES 1200

int main(int argc, char **argv)
{
	size_t pitch = SIZE + (argc > 1 && strcmp(argv[1], "fixed") == 0 ? PADDING : 0);
	long *matrix = malloc(sizeof(long) * SIZE * pitch);
	long total = 0;

	if (!matrix)
		return EXIT_FAILURE;
	for (size_t i = 0; i < SIZE * pitch; i++)
		matrix[i] = (long)(i / pitch + i % pitch);

	for (int pass = 0; pass < PASSES; pass++) {
		for (size_t column = 0; column < SIZE; column++) {
			for (size_t row = 0; row < SIZE; row++)
				total += matrix[row * pitch + column] ^ pass;
		}
	}
	printf("%ld\n", total);
	free(matrix);
	return EXIT_SUCCESS;
}
