/* The start and end of the examples of MPI. */
#pragma once

#include <inttypes.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "work.h"

struct job {
	int rank, size;
	bool is_fixed;
};

static inline struct job job_start(int argc, char **argv)
{
	struct job job = {.is_fixed = wants_fix(argc, argv)};

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
	MPI_Comm_size(MPI_COMM_WORLD, &job.size);
	return job;
}

/* Prints the total of the ranks' sums. */
static inline int job_finish(const struct job *job, uint64_t sum)
{
	uint64_t total = 0;

	MPI_Allreduce(&sum, &total, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
	if (job->rank == 0)
		printf("%" PRIu64 "\n", total);
	MPI_Finalize();
	return EXIT_SUCCESS;
}
