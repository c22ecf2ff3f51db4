/* No problem: matrices that fit the cache are multiplied along their rows. */
#include <stdio.h>
#include <stdlib.h>

#define SIZE 32
#define PRODUCTS 100000

static double left[SIZE][SIZE], right[SIZE][SIZE], product[SIZE][SIZE];

static void multiply(void)
{
	for (int i = 0; i < SIZE; i++) {
		for (int k = 0; k < SIZE; k++) {
			for (int j = 0; j < SIZE; j++)
				product[i][j] += left[i][k] * right[k][j];
		}
	}
}

int main(void)
{
	for (int i = 0; i < SIZE; i++) {
		for (int j = 0; j < SIZE; j++)
			left[i][j] = right[j][i] = (i + j) % 7;
	}
	for (int round = 0; round < PRODUCTS; round++)
		multiply();
	printf("%.0f\n", product[1][2]);
	return EXIT_SUCCESS;
}
