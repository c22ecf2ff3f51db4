/* Blames a period of CPU time on an instruction and its data, and runs ahead. Context: a sample. */
#pragma once

#include "libprof/sources/sample.h"

/* Returns the path that the time went to. */
uint32_t time_sample_count(struct sample *sample, uint64_t cpu_ns);
