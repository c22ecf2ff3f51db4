/*
 * Rank R allocates R + 1 blocks, and rank 0 prints the size of the job. Given a file name, the
 * ranks then work until that file exists.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "work.h"

int main(int count, char **arguments)
{
	int rank, size;
	void *block = NULL;

	MPI_Init(&count, &arguments);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	MUST(rank >= 0);
	for (int i = 0; i <= rank; i++) {
		free(block);
		block = malloc(BIG); /* @block */
		wait_on(block, BIG, 0.03);
	}
	MPI_Barrier(MPI_COMM_WORLD);
	if (rank == 0)
		printf("size %d\n", size);
	fflush(stdout);
	while (count > 1 && access(arguments[1], F_OK) != 0) {
		wait_on(block, BIG, 0.01);
		usleep(100000);
	}
	free(block);
	MPI_Finalize();
	return 0;
}
