/* Arm's Statistical Profiling Extension, whose packets perf stores as the hardware wrote them. */
#pragma once

#include "common/perf/access.h"

struct spe_sample {
	struct memory_access access;
	bool in_kernel;
	bool has_thread;
	uint32_t thread;
};

/* Whether the data source packets of this MIDR have Neoverse's meaning. */
bool spe_knows_sources(uint64_t midr);

/* Takes packets up to the end of the next load or store. False if there is none. */
bool spe_take_sample(struct byte_cursor *trace, bool knows_sources, struct spe_sample *sample);
