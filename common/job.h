/*
 * The parallel job that this process belongs to, as its innermost launcher describes it.
 *
 * The first call reads the environment and, only if that has a rank variable, /proc. It allocates
 * nothing, and must not race with another call. Later calls return the cached result.
 */
#pragma once

#include "base/util.h"

struct job {
	int32_t rank; /* negative outside a job */
	uint32_t size; /* 0 if the launcher does not say */
};

struct job job_from_environment(void);

/* A hash that is equal in all ranks of this job, and differs between jobs. 0 outside a job. */
uint64_t job_key(void);
