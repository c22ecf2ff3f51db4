/* One memory access, whichever hardware saw it. Context: async-signal-safe. */
#pragma once

#include "common/perf/record.h"
#include "profile/format.h"

struct memory_access {
	uint64_t ip, address; /* the address is 0 if the hardware gave none */
	uint32_t cycles; /* 0 if it gave no latency */
	bool is_timed; /* a miss would have had a latency */
	enum memory_level level;
	bool is_store;
	bool hit_modified; /* the line was dirty in another core's cache */
	bool missed_tlb, is_locked;
};

/* The processor that wrote IBS registers, for its errata. */
struct cpu_signature {
	unsigned family, model;
};

/* Each returns false if the sample is of neither a load nor a store. */
bool access_from_data_source(const struct perf_sample *sample, struct memory_access *access);
/* The same, for a data source that the kernel has derived from IBS registers. */
bool access_from_ibs_data_source(const struct perf_sample *sample, struct memory_access *access);
bool access_from_ibs(const struct perf_sample *sample, struct cpu_signature cpu,
		     struct memory_access *access);

typedef void metric_receiver(void *context, enum metric metric, int64_t amount);

/* Calls `receive` for each metric that the access counts once towards. */
void access_count(const struct memory_access *access, uint64_t weight, double cycle_ps,
		  metric_receiver *receive, void *context);
