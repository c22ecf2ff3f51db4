#include "analysis/stall/evidence.h"

#include <math.h>

#include "profile/sharing.h"

#define SLOW_HIT_NS 5.5
/* Mean latencies above that of a hit: what is noise, what is all stall, and what is all from L3. */
#define NOISE_NS 2.0
#define STALLING_NS 6.0
#define L3_NS 9.0
/* A timer with a step above this cannot tell L1 from L2. */
#define FINE_STEP_PS 2000
#define L1_CEILING_NS 4

/*
 * A slow timing counts as no more than this, so that a few stray ones decide nothing. For data
 * that should be at hand it is less: first touches of lines are timed, and those follow other work.
 */
#define TIMING_CAP_NS 60.0
#define RESIDENT_TIMING_CAP_NS 18.0
#define PRIOR_WEIGHT 2.0
/* Shares of lost lines that mean no contention, and nothing but contention. */
#define LOST_LINES_NOISE 0.1
#define LOST_LINES_FULL 0.4
#define MIN_LINES_CHECKED 8
#define MIN_LINES_WATCHED 32

void evidence_add(struct evidence *evidence, const struct db_cell *cell)
{
	if (cell->metric == METRIC_SHARING_CHECK && cell->detail < CHECK_OUTCOME_COUNT) {
		evidence->sharing_checks += cell->count;
		if (cell->detail >= CHECK_CONTENDED_APART)
			evidence->contended_checks += cell->count;
	}
	if (cell->metric >= METRIC_END_OF_HARDWARE)
		return;
	if (cell->metric >= METRIC_HIT_MODIFIED) {
		hardware_evidence_add(&evidence->hardware, cell);
	} else if (cell->metric == METRIC_LINE_KEPT) {
		evidence->lines_kept += cell->count;
		evidence->kept_ns += (double)cell->sum / 1000;
	} else if (cell->metric == METRIC_LINE_LOST) {
		evidence->lines_lost += cell->count;
	} else if (cell->metric >= METRIC_LATENCY) {
		evidence->counts[cell->metric - METRIC_LATENCY] += cell->count;
		evidence->sums_ns[cell->metric - METRIC_LATENCY] += (double)cell->sum / 1000;
	}
}

struct part {
	double count, sum_ns;
};

/* The bins from `floor_ns` up to `ceiling_ns`. */
static struct part part_of(const struct evidence *evidence, unsigned floor_ns, unsigned ceiling_ns)
{
	struct part part = {};

	for (int bin = 0; bin < LATENCY_BINS; bin++) {
		if (latency_bin_floors[bin] >= floor_ns && latency_bin_floors[bin] < ceiling_ns) {
			part.count += (double)evidence->counts[bin];
			part.sum_ns += evidence->sums_ns[bin];
		}
	}
	return part;
}

uint64_t evidence_samples(const struct evidence *evidence)
{
	uint64_t count = 0;

	if (evidence->hardware.samples)
		return evidence->hardware.samples;
	for (int bin = 0; bin < LATENCY_BINS; bin++)
		count += evidence->counts[bin];
	return count;
}

double evidence_total_ns(const struct evidence *evidence)
{
	if (evidence->hardware.samples)
		return evidence->hardware.latency_ns;
	return fmax(part_of(evidence, 0, UINT_MAX).sum_ns, 0);
}

double evidence_hit_ns(const struct evidence *evidence, double least_ns)
{
	if (evidence->lines_kept < MIN_LINES_CHECKED)
		return least_ns;
	/* Capped, since a loop that overruns L2 also loses its last lines to L3. */
	return fmax(fmin(evidence->kept_ns / (double)evidence->lines_kept, SLOW_HIT_NS), least_ns);
}

static double ramp(double value, double zero_at, double one_at)
{
	return fmin(fmax((value - zero_at) / (one_at - zero_at), 0), 1);
}

static bool has_fine_timer(const struct process_info *machine)
{
	return machine->timer_step_ps <= FINE_STEP_PS;
}

/* One coarse timing says little, but the mean of many gives the mixture. */
static double count_in_nearest_caches(const struct evidence *evidence)
{
	struct part cached = part_of(evidence, 0, DRAM_FLOOR_NS);
	double hit_ns = evidence_hit_ns(evidence, NEAR_HIT_NS);

	if (cached.count == 0)
		return 0;
	return cached.count * (1 - ramp(cached.sum_ns / cached.count - hit_ns, NOISE_NS, L3_NS));
}

double evidence_latency_ns(const struct evidence *evidence, const struct process_info *machine)
{
	struct part cached = part_of(evidence, 0, DRAM_FLOOR_NS);
	double count = (double)evidence_samples(evidence), total_ns = evidence_total_ns(evidence);

	if (evidence->hardware.samples)
		return evidence->hardware.timed > 0 ? total_ns / evidence->hardware.timed : NAN;
	if (count == 0)
		return NAN;
	/* The interrupt moves L1 into L2. What cannot be told apart is taken to be half of each. */
	if (!has_fine_timer(machine) && cached.count > 0) {
		double as_timed_ns = fmin(cached.sum_ns / cached.count, NEAR_HIT_NS + NOISE_NS);

		total_ns -=
			count_in_nearest_caches(evidence) * (as_timed_ns - L1_HIT_PS / 1000.0) / 2;
	}
	return fmax(total_ns / count, 1);
}

void evidence_levels(const struct evidence *evidence, const struct process_info *machine,
		     double shares[LEVEL_COUNT])
{
	double cached = part_of(evidence, 0, DRAM_FLOOR_NS).count;
	double total = (double)evidence_samples(evidence);

	for (int level = 0; level < LEVEL_COUNT; level++)
		shares[level] = NAN;
	if (evidence->hardware.samples)
		hardware_evidence_levels(&evidence->hardware, shares);
	if (evidence->hardware.samples || total == 0)
		return;

	shares[LEVEL_DRAM] = 1 - cached / total;
	if (has_fine_timer(machine)) {
		shares[LEVEL_L1] = part_of(evidence, 0, L1_CEILING_NS).count / total;
		shares[LEVEL_L2] = part_of(evidence, L1_CEILING_NS, L3_FLOOR_NS).count / total;
		shares[LEVEL_L3] = part_of(evidence, L3_FLOOR_NS, DRAM_FLOOR_NS).count / total;
	} else {
		shares[LEVEL_L1] = count_in_nearest_caches(evidence) / total;
		shares[LEVEL_L3] = cached / total - shares[LEVEL_L1];
	}
}

static double contention_by(uint64_t lost, uint64_t checked)
{
	if (checked < MIN_LINES_CHECKED)
		return 0;
	return ramp((double)lost / (double)checked, LOST_LINES_NOISE, LOST_LINES_FULL);
}

double evidence_contention(const struct evidence *evidence)
{
	/* On a busy machine lines also get lost to nobody, which watching them tells apart. */
	if (evidence->sharing_checks >= MIN_LINES_WATCHED && !evidence->contended_checks)
		return 0;
	return fmax(
		contention_by(evidence->lines_lost, evidence->lines_kept + evidence->lines_lost),
		contention_by(evidence->contended_checks, evidence->sharing_checks));
}

double evidence_stall_part(const struct evidence *evidence, double hit_ns, double prior)
{
	struct part cached = part_of(evidence, 0, DRAM_FLOOR_NS);
	double count = (double)evidence_samples(evidence);
	double missing = prior;

	if (evidence->hardware.samples) {
		missing = hardware_evidence_stall_part(&evidence->hardware, prior);
	} else if (count > 0) {
		double cap_ns =
			RESIDENT_TIMING_CAP_NS + prior * (TIMING_CAP_NS - RESIDENT_TIMING_CAP_NS);
		double capped_mean = (cached.sum_ns + (count - cached.count) * cap_ns) / count;

		missing = (ramp(capped_mean - evidence_hit_ns(evidence, hit_ns), NOISE_NS,
				STALLING_NS) *
				   count +
			   prior * PRIOR_WEIGHT) /
			  (count + PRIOR_WEIGHT);
	}
	return fmax(missing, evidence_contention(evidence));
}
