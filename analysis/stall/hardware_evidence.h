/* Access samples whose level the hardware has told. */
#pragma once

#include "attrib/database.h"

/* All but `samples` and `latency_counts` are sums of weights. */
struct hardware_evidence {
	uint64_t samples, latency_counts[LATENCY_BINS];
	double loads[LEVEL_ANSWER_COUNT], stores[LEVEL_ANSWER_COUNT];
	double hits_modified, tlb_misses, locked;
	double timed, latency_ns;
	/* The parts of `latency_ns` below L2_L3_OVERLAP_NS, and from there to L3_FLOOR_NS. */
	double fast_ns, intermediate_ns;
};

void hardware_evidence_add(struct hardware_evidence *evidence, const struct db_cell *cell);

/* Leaves the shares as they are if no sample has a level. */
void hardware_evidence_levels(const struct hardware_evidence *evidence, double shares[LEVEL_COUNT]);

/* Of the weight of all loads and stores; NAN if there are none. */
double hardware_evidence_share(const struct hardware_evidence *evidence, double weight);

double hardware_evidence_stall_part(const struct hardware_evidence *evidence, double prior);
