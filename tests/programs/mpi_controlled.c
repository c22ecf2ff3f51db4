/*
 * Has its own timing switched by the two commands that it is given, and sends through a
 * communicator with its ranks reversed. See mpi_calls.c for the comments.
 */
#include <mpi.h>
#include <stdlib.h>
#include <time.h>

/* The linter loses track of requests. NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker) */

#define WORDS (4 << 20)

static int rank, out[9], in[9];

static void command(const char *line)
{
	MPI_Barrier(MPI_COMM_WORLD);
	if (rank == 0 && system(line) != 0)
		MPI_Abort(MPI_COMM_WORLD, 1);
	MPI_Barrier(MPI_COMM_WORLD);
}

static void reduce_much(void)
{
	double *addends = calloc(WORDS, sizeof(double));
	double *sums = calloc(WORDS, sizeof(double)); /* @sums */

	for (size_t i = 0; i < WORDS; i++)
		addends[i] = 1;
	for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 2;)
		MPI_Allreduce(addends, sums, WORDS, MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF);
}

int main(int count, char **arguments)
{
	MPI_Request pair[2], late;
	MPI_Message message;
	MPI_Comm reversed;

	MPI_Init(&count, &arguments); /* = 0 0 0 0 */
	unsetenv("LD_PRELOAD");
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
	MPI_Recv_init(in, 9, MPI_INT, MPI_ANY_SOURCE, 1, reversed, &pair[0]); /* = 0 0 0 0 */
	MPI_Send_init(out, 1, MPI_INT, rank, 1, reversed, &pair[1]);

	command(arguments[1]);
	MPI_Startall(2, pair); /* = 2 8 0 2 */
	MPI_Waitall(2, pair, MPI_STATUSES_IGNORE); /* = 2 0 8 2 */
	MPI_Isend(out, 2, MPI_INT, rank, 2, reversed, &late);
	MPI_Mprobe(MPI_ANY_SOURCE, 2, reversed, &message, MPI_STATUS_IGNORE);
	MPI_Mrecv(in, 9, MPI_INT, &message, MPI_STATUS_IGNORE); /* = 2 0 16 2 */
	MPI_Wait(&late, MPI_STATUS_IGNORE);
	MPI_Irecv(in, 9, MPI_INT, MPI_ANY_SOURCE, 3, reversed, &late);
	MPI_Send(out, 3, MPI_INT, rank, 3, reversed);
	MPI_Comm_free(&reversed);
	MPI_Wait(&late, MPI_STATUS_IGNORE); /* = 2 0 24 2 */
	reduce_much();

	command(arguments[2]);
	MPI_Request_free(&pair[0]); /* = 0 0 0 0 */
	MPI_Request_free(&pair[1]);
	MPI_Finalize(); /* = 0 0 0 0 */
	return 0;
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
