/*
 * Problem: the ranks have their long rounds at different times, and a barrier ends every round.
 * Fix (run with the argument "fixed"): leave out the barrier, which nothing needs.
 */
#include "job.h"

#define ROUNDS 64
#define SHORT_STEPS 500000
#define LONG_STEPS 6000000

int main(int argc, char **argv)
{
	struct job job = job_start(argc, argv);
	uint64_t sum = 0;

	for (int round = 0; round < ROUNDS; round++) {
		sum += work(round, (round + job.rank) % 2 ? LONG_STEPS : SHORT_STEPS);
		if (!job.is_fixed)
			MPI_Barrier(MPI_COMM_WORLD);
	}
	return job_finish(&job, sum);
}
