/*
 * Access samples from PEBS or IBS. A thread opens its events at its first time sample, so short
 * threads never pay for them. Where they do not open or stay silent, run-ahead goes on instead.
 *
 * Context: a sample on the owning thread, unless stated.
 */
#pragma once

#include "common/perf/plan.h"
#include "libprof/sources/ring.h"
#include "profile/process.h"

struct hardware_event {
	struct ring ring, leader;
	struct perf_event_attr attributes;
	uint64_t period;
	unsigned times_full; /* in a row */
	uint64_t head_on_entry; /* later records are of the handler's own accesses */
	/* Since the period was last looked at. */
	uint64_t window_start_ns, interrupts;
};

struct thread_hardware {
	bool has_tried, is_open, has_delivered;
	uint64_t silent_ns;
	struct hardware_event events[PLAN_MAX_EVENTS];
};

struct sample;

/* Context: start-up. */
void hardware_init(void);

/* On entry to the handler. Returns whether any records wait. */
bool hardware_note_records(struct thread_hardware *hardware);

/* Counts the waiting samples. With no `sample` they are of our own accesses, and are dropped. */
void hardware_drain(struct thread_hardware *hardware, const struct sample *sample);

/* Opens the events, adapts their periods or gives them up. `cpu_ns` is the time since last. */
void hardware_tend(struct thread_hardware *hardware, uint64_t cpu_ns);

/* Context: the owning thread, as it ends. */
void hardware_close(struct thread_hardware *hardware);

/* After hardware_close(): the next sample opens the events again. */
void hardware_allow_reopening(struct thread_hardware *hardware);

/* Fills in the source and its note. Context: async-signal-safe. */
void hardware_describe(struct process_info *info);
