/* One call of an MPI routine. */
#pragma once

#include "libprof/mpi/library.h"
#include "libprof/mpi/routines.h"

struct call {
	const struct routine *routine;
	const struct mpi_library *library;
	uintptr_t *arguments;
};

static inline uintptr_t call_word(const struct call *call, position at)
{
	return call->arguments[at - 1];
}

static inline int call_int(const struct call *call, position at)
{
	return (int)call_word(call, at);
}

static inline void *call_pointer(const struct call *call, position at)
{
	return (void *)call_word(call, at);
}

/* The int that the argument points to. */
static inline int call_result(const struct call *call, position at)
{
	return *(const int *)call_pointer(call, at);
}

/* The handle that the argument points to. */
static inline uintptr_t call_handle(const struct call *call, position at)
{
	return handle_in_array(call->library, call_pointer(call, at), 0);
}
