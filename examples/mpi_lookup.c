/*
 * Problem: each MPI rank looks up keys in a large table in the order in which they came.
 * Fix (run with the argument "fixed"): sort the keys once, so that the lookups run through it.
 */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TABLE_SIZE (1U << 24)
#define KEY_COUNT (1U << 22)
#define ROUNDS 24

static int key_order(const void *first, const void *second)
{
	return (*(const uint32_t *)first > *(const uint32_t *)second) -
	       (*(const uint32_t *)first < *(const uint32_t *)second);
}

static uint64_t look_up(const uint64_t *table, const uint32_t *keys)
{
	uint64_t sum = 0;

	for (uint32_t i = 0; i < KEY_COUNT; i++)
		sum += table[keys[i]];
	return sum;
}

int main(int argc, char **argv)
{
	uint64_t sum = 0, total = 0;
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);

	uint64_t *table = malloc(TABLE_SIZE * sizeof(*table));
	uint32_t *keys = malloc(KEY_COUNT * sizeof(*keys));
	if (!table || !keys)
		abort();
	srandom((unsigned)rank + 1);
	for (uint32_t i = 0; i < TABLE_SIZE; i++)
		table[i] = i;
	for (uint32_t i = 0; i < KEY_COUNT; i++)
		keys[i] = (uint32_t)random() % TABLE_SIZE;
	if (argc > 1 && strcmp(argv[1], "fixed") == 0)
		qsort(keys, KEY_COUNT, sizeof(*keys), key_order);

	for (int round = 0; round < ROUNDS; round++) {
		sum += look_up(table, keys);
		MPI_Allreduce(&sum, &total, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
	}
	if (rank == 0)
		printf("%llu\n", (unsigned long long)total);
	free(keys);
	free(table);
	MPI_Finalize();
	return EXIT_SUCCESS;
}
