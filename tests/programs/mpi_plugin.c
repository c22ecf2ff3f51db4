/* A module that brings MPI with it, as Python's do. See mpi_calls.c for the comments. */
#include <mpi.h>
#include <stddef.h>

int run(void)
{
	int words[3] = {0};

	MPI_Init(NULL, NULL); /* = 2 0 0 0 */
	MPI_Allreduce(MPI_IN_PLACE, words, 3, MPI_INT, MPI_SUM, MPI_COMM_WORLD); /* = 2 24 24 4 */
	return MPI_Finalize() != MPI_SUCCESS; /* = 2 0 0 0 */
}

int main(void)
{
	return run();
}
