#include "analysis/stall/hardware_evidence.h"

#include <math.h>

/* The cost of a cache or TLB miss whose latency was not measured, in L1 hits. */
#define MISS_COST 20.0
#define HIT_NS (L1_HIT_PS / 1000.0)
/* Most accesses hit even in a loop that stalls, so it takes several to show that none miss. */
#define PRIOR_WEIGHT 4.0

void hardware_evidence_add(struct hardware_evidence *evidence, const struct db_cell *cell)
{
	double sum = (double)cell->sum;

	if (cell->metric >= METRIC_MEASURED_LATENCY) {
		unsigned bin = cell->metric - METRIC_MEASURED_LATENCY;

		evidence->latency_ns += sum / 1000;
		evidence->latency_counts[bin] += cell->count;
		if (latency_bin_floors[bin] < L2_L3_OVERLAP_NS)
			evidence->fast_ns += sum / 1000;
		else if (latency_bin_floors[bin] < L3_FLOOR_NS)
			evidence->intermediate_ns += sum / 1000;
	} else if (cell->metric >= METRIC_LOAD_FROM) {
		bool is_store = cell->metric >= METRIC_STORE_FROM;

		(is_store ? evidence->stores
			  : evidence->loads)[cell->metric - (is_store ? METRIC_STORE_FROM
								      : METRIC_LOAD_FROM)] += sum;
		evidence->samples += cell->count;
	} else if (cell->metric == METRIC_LATENCY_WEIGHT) {
		evidence->timed += sum;
	} else if (cell->metric == METRIC_HIT_MODIFIED) {
		evidence->hits_modified += sum;
	} else {
		*(cell->metric == METRIC_TLB_MISS ? &evidence->tlb_misses : &evidence->locked) +=
			sum;
	}
}

static double sum_of(const double *weights, int end)
{
	double sum = 0;

	for (int level = 0; level < end; level++)
		sum += weights[level];
	return sum;
}

double hardware_evidence_share(const struct hardware_evidence *evidence, double weight)
{
	double all = sum_of(evidence->loads, LEVEL_ANSWER_COUNT) +
		     sum_of(evidence->stores, LEVEL_ANSWER_COUNT);

	return all > 0 ? weight / all : NAN;
}

void hardware_evidence_levels(const struct hardware_evidence *evidence, double shares[LEVEL_COUNT])
{
	/* Stores may be sampled at another rate, and may say only that they missed L1. */
	bool has_loads = sum_of(evidence->loads, LEVEL_BEYOND_L1) > 0;
	const double *weights = has_loads ? evidence->loads : evidence->stores;
	double total = sum_of(weights, LEVEL_BEYOND_L1);

	if (total <= 0 || (!has_loads && weights[LEVEL_BEYOND_L1] > 0))
		return;
	for (int level = 0; level < LEVEL_COUNT; level++)
		shares[level] = weights[level] / total;
	shares[LEVEL_L1] += weights[LEVEL_IN_FLIGHT] / total;
}

/* Summed over accesses with a total weight of `weight`. */
struct access_cost {
	double weight, hit_ns, miss_ns;
};

static struct access_cost estimate_cost_by_level(const double *weights)
{
	double known = sum_of(weights, LEVEL_UNKNOWN), hits = weights[LEVEL_L1] + weights[LEVEL_L2];

	return (struct access_cost){known, hits * HIT_NS, (known - hits) * MISS_COST * HIT_NS};
}

/* The level matters only for a latency that both an L2 hit and an L3 hit can have. */
static struct access_cost split_measured_latency(const struct hardware_evidence *evidence)
{
	double l2 = evidence->loads[LEVEL_L2], l3 = evidence->loads[LEVEL_L3];
	/* The thread totals of a database from version 0.1.0 have all latencies in bin 0. */
	double fast_ns = fmin(evidence->fast_ns, evidence->timed * L2_L3_OVERLAP_NS);
	double hit_ns = fast_ns + evidence->intermediate_ns * (l3 > 0 ? l2 / (l2 + l3) : 1);

	return (struct access_cost){evidence->timed, hit_ns, evidence->latency_ns - hit_ns};
}

/* A measured latency may exclude the page walk, so a TLB miss costs at least MISS_COST. */
static double compute_miss_share(struct access_cost cost, double tlb_miss_share)
{
	double miss_ns = fmax(cost.miss_ns, tlb_miss_share * cost.weight * MISS_COST * HIT_NS);
	double hit_ns = fmax(cost.hit_ns * (1 - tlb_miss_share), 0);

	return miss_ns > 0 ? miss_ns / (miss_ns + hit_ns) : 0;
}

double hardware_evidence_stall_part(const struct hardware_evidence *evidence, double prior)
{
	struct access_cost loads = estimate_cost_by_level(evidence->loads);
	struct access_cost stores = estimate_cost_by_level(evidence->stores);
	double tlb_miss_share = hardware_evidence_share(evidence, evidence->tlb_misses);
	double count = (double)evidence->samples;

	if (loads.weight + stores.weight + evidence->timed <= 0)
		return prior;

	double timed_share = loads.weight > 0 ? CLAMP(evidence->timed / loads.weight, 0, 1) : 1;
	double load_part =
		timed_share * compute_miss_share(split_measured_latency(evidence), tlb_miss_share) +
		(1 - timed_share) * compute_miss_share(loads, tlb_miss_share);
	double part = fmax(load_part, compute_miss_share(stores, tlb_miss_share));

	return (part * count + prior * PRIOR_WEIGHT) / (count + PRIOR_WEIGHT);
}
