/*
 * Problem: all ranks make as many lookups, but only those of rank 0 are scattered over its table.
 * Fix (run with the argument "fixed"): make them in order there too.
 */
#include "job.h"

#define ENTRIES (1UL << 24)
#define PASSES 6
/* Being odd, it leads to every entry once. */
#define SCATTER 0x9e3779b1UL

int main(int argc, char **argv)
{
	struct job job = job_start(argc, argv);
	uint64_t step = job.rank == 0 && !job.is_fixed ? SCATTER : 1, sum = 0;
	uint64_t *table = malloc(ENTRIES * sizeof(*table));

	if (!table)
		abort();
	for (uint64_t i = 0; i < ENTRIES; i++)
		table[i] = i % 7;
	for (uint64_t i = 0; i < PASSES * ENTRIES; i++)
		sum += table[i * step % ENTRIES];
	free(table);
	return job_finish(&job, sum);
}
