/*
 * Problem: the costly items come first, so dealing them out in blocks gives rank 0 most work.
 * Fix (run with the argument "fixed"): deal them out in turn.
 */
#include "job.h"

#define ITEMS 1024
#define COSTLY_ITEMS 256
#define COSTLY_STEPS 750000
#define CHEAP_STEPS 25000

static uint64_t do_own_items(const struct job *job, uint64_t seed)
{
	uint64_t sum = 0;

	for (int item = 0; item < ITEMS; item++) {
		int owner = job->is_fixed ? item % job->size : item * job->size / ITEMS;

		if (owner == job->rank)
			sum += work(seed + item, item < COSTLY_ITEMS ? COSTLY_STEPS : CHEAP_STEPS);
	}
	return sum;
}

int main(int argc, char **argv)
{
	struct job job = job_start(argc, argv);
	uint64_t guess = do_own_items(&job, 0);

	MPI_Allreduce(MPI_IN_PLACE, &guess, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
	return job_finish(&job, do_own_items(&job, guess));
}
