#include "libprof/mpi/routines.h"

const struct routine mpi_routines[] = {
#define ROUTINE(name, ...) {.profiling_name = "PMPI_" #name, __VA_ARGS__},
#include "libprof/mpi/table.h"
};
