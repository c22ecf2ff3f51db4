/* Another profiler, which names the library that called it. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

int MPI_Allreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op operation,
		  MPI_Comm communicator)
{
	int result = PMPI_Allreduce(from, to, count, type, operation, communicator);
	Dl_info caller;

	if (dladdr(__builtin_return_address(0), &caller))
		printf("called by %s\n", caller.dli_fname);
	return result;
}
