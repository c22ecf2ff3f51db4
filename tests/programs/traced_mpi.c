/* Rank 0 sends messages of 1, 2, 3... bytes, and rank 1 answers each with twice as many. */
#include <mpi.h>

#define ROUNDS 50

int main(int count, char **arguments)
{
	static char bytes[2 * ROUNDS];
	int rank;

	MPI_Init(&count, &arguments);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int size = 1; size <= ROUNDS; size++) {
		if (rank == 0)
			MPI_Send(bytes, size, MPI_CHAR, 1, size % 3, MPI_COMM_WORLD);
		MPI_Recv(bytes, sizeof(bytes), MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG,
			 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		if (rank == 1)
			MPI_Send(bytes, 2 * size, MPI_CHAR, 0, 9, MPI_COMM_WORLD);
	}
	return MPI_Finalize();
}
