/* The record that describes one process. It is the same in its own file and in a database. */
#pragma once

#include "profile/format.h"

struct record;
struct writer;

#define CACHE_LEVELS 3

struct process_info {
	/* These four identify the process. */
	uint64_t run;
	const char *host;
	uint32_t pid;
	uint32_t exec_number;

	int32_t rank; /* negative if it is not a rank */
	uint32_t ranks_expected; /* 0 if unknown */
	const char *command;
	enum process_end end;
	uint64_t cpu_ns; /* user and kernel */
	uint64_t user_ns;
	uint64_t handler_ns; /* of that, in taking samples and writing this file */
	uint32_t threads; /* that were sampled; 0 in the process's own file */

	enum clock_kind clock;
	uint32_t rate;
	enum access_source source;
	const char *source_note; /* why no better source ran */
	bool source_failed; /* the machine has a better source, which did not work */
	uint64_t losses[LOSS_COUNT];

	const char *cpu_model;
	uint64_t cache_bytes[CACHE_LEVELS]; /* 0 if unknown */
	uint32_t timer_step_ps;
	uint32_t timer_baseline_ps;

	/* By the kernel's own count; 0 if unknown. */
	uint64_t page_faults, peak_resident_bytes;
	bool samples_faults;

	uint64_t paused_ns; /* by the wall clock; the times and faults above leave it out */
	uint64_t wall_ns; /* likewise without the pauses; 0 if unknown */
	uint32_t openmp_workers; /* the most at once, whether or not they were sampled */
	bool awaits_openmp; /* it could time regions, and has opened none yet */

	uint32_t page_bytes, line_bytes; /* 0 if unknown */

	uint32_t root_pid; /* of the ancestor that `memwhere run` started; 0 if unknown */
	uint64_t image_cpu_ns; /* as cpu_ns, but with the pauses */
	uint64_t child_cpu_ns; /* of the descendants that it has waited for */
	uint32_t terminator_pid; /* the sender of a fatal SIGTERM, if it ran the same executable */
	const char *reached_limits; /* with their counts; empty or nullptr if none */
	const char *forbidden_syscalls; /* of the runtime's, by seccomp; empty or nullptr if none */
};

static inline double process_page_bytes(const struct process_info *info)
{
	return info->page_bytes ? info->page_bytes : 4096;
}

/* What one page of the page tables maps. */
static inline double process_huge_page_bytes(const struct process_info *info)
{
	return process_page_bytes(info) * process_page_bytes(info) / sizeof(uint64_t);
}

/* Context: async-signal-safe. */
void process_info_write(const struct process_info *info, struct writer *writer);

/* Offline only. The strings point into the record. */
void process_info_read(struct process_info *info, struct record *record);
