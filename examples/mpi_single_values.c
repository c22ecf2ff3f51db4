/*
 * Problem: the ranks exchange an edge value by value.
 * Fix (run with the argument "fixed"): send it as one message.
 */
#include "job.h"

#define EDGE 1000
#define ROUNDS 800
#define STEPS 150000

int main(int argc, char **argv)
{
	static uint64_t edge[EDGE], theirs[EDGE];
	struct job job = job_start(argc, argv);
	int next = (job.rank + 1) % job.size, previous = (job.rank + job.size - 1) % job.size;
	int count = job.is_fixed ? EDGE : 1;

	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < EDGE; i += count)
			MPI_Sendrecv(&edge[i], count, MPI_UINT64_T, next, 0, &theirs[i], count,
				     MPI_UINT64_T, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		edge[0] = work(theirs[0], STEPS);
	}
	return job_finish(&job, edge[0]);
}
