/*
 * Problem: a token goes round, and each rank passes it on only after work that does not change it.
 * Fix (run with the argument "fixed"): send first, and work afterwards.
 */
#include "job.h"

#define ROUNDS 40
#define STEPS 5000000

int main(int argc, char **argv)
{
	struct job job = job_start(argc, argv);
	int next = (job.rank + 1) % job.size, previous = (job.rank + job.size - 1) % job.size;
	uint64_t token = 0, sum = 0;

	for (int round = 0; round < ROUNDS; round++) {
		if (round > 0 || job.rank > 0)
			MPI_Recv(&token, 1, MPI_UINT64_T, previous, 0, MPI_COMM_WORLD,
				 MPI_STATUS_IGNORE);
		token++;
		if (!job.is_fixed)
			sum += work(token, STEPS);
		if (round + 1 < ROUNDS || next > 0)
			MPI_Send(&token, 1, MPI_UINT64_T, next, 0, MPI_COMM_WORLD);
		if (job.is_fixed)
			sum += work(token, STEPS);
	}
	return job_finish(&job, sum);
}
