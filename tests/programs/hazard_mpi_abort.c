/* One rank aborts the job, and the launcher ends the other. */
#include <mpi.h>
#include <unistd.h>

#include "work.h"

int main(int count, char **arguments)
{
	int rank;

	MPI_Init(&count, &arguments);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	wait_on(malloc(BIG), BIG, 0.15); /* @work */
	MPI_Barrier(MPI_COMM_WORLD);
	if (rank == 0)
		MPI_Abort(MPI_COMM_WORLD, 5);
	sleep(100);
	puts("woken");
	return 0;
}
