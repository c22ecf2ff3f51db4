/*
 * A mock of Open MPI 6's libraries, and a program that uses them. With -DBACKEND it is libopen_mpi,
 * which defines the handles; with -DFRONTEND it is libmpi, which defines the routines.
 */
#include <stdlib.h>

#define ELEMENT_BYTES 4

extern char ompi_mpi_comm_world[512], ompi_mpi_op_no_op[512], ompi_mpi_int[512];
int ompi_mpi_init(void);
int MPI_Init(int *count, char ***arguments);
int MPI_Send(const void *buffer, int count, void *type, int rank, int tag, void *communicator);

#if defined(BACKEND)
char ompi_mpi_comm_world[512], ompi_mpi_op_no_op[512], ompi_mpi_int[512];

int ompi_mpi_init(void)
{
	return 0;
}
#elif defined(FRONTEND)
int MPI_Init(int *count, char ***arguments)
{
	return count || arguments || ompi_mpi_init();
}

int MPI_Send(const void *buffer, int count, void *type, int rank, int tag, void *communicator)
{
	return !buffer || count < 0 || type != ompi_mpi_int || rank < 0 || tag < 0 ||
	       communicator != ompi_mpi_comm_world;
}

int PMPI_Type_size_x(void *type, long long *size)
{
	*size = ELEMENT_BYTES;
	return type != ompi_mpi_int;
}

/* A send on MPI_COMM_WORLD needs none of these, provided that its handle is recognized. */
#define UNEXPECTED(name)      \
	int PMPI_##name(void) \
	{                     \
		abort();      \
	}
/* clang-format off */
UNEXPECTED(Initialized) UNEXPECTED(Comm_rank) UNEXPECTED(Comm_size) UNEXPECTED(Comm_remote_size)
UNEXPECTED(Comm_test_inter) UNEXPECTED(Comm_group) UNEXPECTED(Comm_remote_group)
UNEXPECTED(Group_translate_ranks) UNEXPECTED(Group_free) UNEXPECTED(Topo_test)
UNEXPECTED(Cartdim_get) UNEXPECTED(Cart_shift) UNEXPECTED(Graph_neighbors_count)
UNEXPECTED(Dist_graph_neighbors_count)
/* clang-format on */
#else
int main(void)
{
	int values[3] = {0};

	return MPI_Init(NULL, NULL) || MPI_Send(values, 3, ompi_mpi_int, 0, 0, ompi_mpi_comm_world);
}
#endif
