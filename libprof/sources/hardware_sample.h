/* Gives an access that the hardware saw its call path and its object. Context: a sample. */
#pragma once

#include "common/perf/access.h"
#include "libprof/sources/sample.h"

/* `is_fresh`: the access raised this very signal, so the stack has moved on only a little. */
uint32_t hardware_sample_path(const struct sample *sample, uintptr_t ip, bool is_fresh);
void hardware_sample_count(const struct sample *sample, const struct memory_access *access,
			   uint64_t weight, bool is_fresh);
