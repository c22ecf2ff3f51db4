/* The bytes that a call's arguments describe. */
#pragma once

#include "libprof/mpi/call.h"

#define NO_MESSAGE (-1)

struct volume {
	int64_t sent, received; /* each may be NO_MESSAGE */
};

/*
 * Leaves out what a status will tell. Only for a call that has succeeded: a query about a bad
 * handle would raise an error of its own.
 */
struct volume volume_of(const struct call *call);
