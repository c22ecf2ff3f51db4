/*
 * Problem: each rank sends its whole array to a neighbour that needs only the edge.
 * Fix (run with the argument "fixed"): send the edge.
 */
#include "job.h"

#define CELLS (128 << 10)
#define EDGE 256
#define ROUNDS 4000
#define STEPS 60000

int main(int argc, char **argv)
{
	static uint64_t cells[CELLS], theirs[CELLS];
	struct job job = job_start(argc, argv);
	int next = (job.rank + 1) % job.size, previous = (job.rank + job.size - 1) % job.size;
	int count = job.is_fixed ? EDGE : CELLS;

	for (int i = 0; i < CELLS; i++)
		cells[i] = i;
	for (int round = 0; round < ROUNDS; round++) {
		MPI_Sendrecv(cells, count, MPI_UINT64_T, next, 0, theirs, count, MPI_UINT64_T,
			     previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		cells[round % EDGE] = work(theirs[round % EDGE], STEPS);
	}
	return job_finish(&job, cells[0]);
}
