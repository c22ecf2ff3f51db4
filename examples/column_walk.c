/*
 * Problem: summing a matrix column by column uses 8 bytes of each 64-byte cache line.
 * Fix (run with the argument "fixed"): walk it row by row, as it lies in memory.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROWS 16384
#define COLUMNS 1024
#define PASSES 8

static void sum_by_column(const double *matrix, double *sums)
{
	for (size_t column = 0; column < COLUMNS; column++) {
		for (size_t row = 0; row < ROWS; row++)
			sums[column] += matrix[row * COLUMNS + column];
	}
}

static void sum_by_row(const double *matrix, double *sums)
{
	for (size_t row = 0; row < ROWS; row++) {
		for (size_t column = 0; column < COLUMNS; column++)
			sums[column] += matrix[row * COLUMNS + column];
	}
}

int main(int argc, char **argv)
{
	static double sums[COLUMNS];
	double *matrix = malloc(sizeof(double) * ROWS * COLUMNS);

	if (!matrix)
		return EXIT_FAILURE;
	for (size_t i = 0; i < (size_t)ROWS * COLUMNS; i++)
		matrix[i] = (double)(i % 7);

	for (int pass = 0; pass < PASSES; pass++) {
		if (argc > 1 && strcmp(argv[1], "fixed") == 0)
			sum_by_row(matrix, sums);
		else
			sum_by_column(matrix, sums);
	}
	printf("%.0f\n", sums[0] + sums[COLUMNS - 1]);
	free(matrix);
	return EXIT_SUCCESS;
}
