#include "analysis/stall/amounts.h"

void amounts_add(struct amounts *amounts, struct evidence *evidence, const struct db_cell *cell,
		 double stall_part)
{
	if (cell->metric == METRIC_COUNTER && cell->object &&
	    cell->object->place_in_kind < MAX_COUNTERS)
		amounts->counters[cell->object->place_in_kind] += (double)cell->sum;
	if (cell->metric == METRIC_TIME_UNANALYZED)
		amounts->unanalyzed_seconds += (double)cell->sum / NS_PER_SECOND;
	if (cell->metric != METRIC_TIME) {
		evidence_add(evidence, cell);
		return;
	}

	double seconds = (double)cell->sum / NS_PER_SECOND;
	amounts->time_samples += cell->count;
	amounts->cpu_seconds += seconds;
	amounts->stall_seconds += seconds * stall_part;
}

void amounts_conclude(struct amounts *amounts, const struct evidence *evidence,
		      const struct process_info *machine)
{
	amounts->access_samples = evidence_samples(evidence);
	amounts->summed_latency_ns = evidence_total_ns(evidence);
	amounts->latency_ns = evidence_latency_ns(evidence, machine);
}

double amounts_share(const struct amounts *part, const struct amounts *whole)
{
	if (whole->time_samples)
		return share_of(part->stall_seconds, whole->stall_seconds);
	if (whole->summed_latency_ns > 0)
		return part->summed_latency_ns / whole->summed_latency_ns;
	return share_of((double)part->access_samples, (double)whole->access_samples);
}
