/*
 * A thread's sample clock. Both kinds count user time only and signal only in user mode, so they
 * never cut a system call short, and neither keeps a descriptor open.
 *
 * Context: async-signal-safe, on the owning thread.
 */
#pragma once

#include <signal.h>

#include "libprof/sources/ring.h"
#include "profile/format.h"

struct thread_clock {
	bool is_running, is_paused, has_gap;
	bool is_cold; /* another task may have run between the interrupt and this sample */
	long preemptions;
	enum clock_kind kind;
	int timer;
	struct ring ring;
	uint64_t period_ns;
	uint64_t last_reading_ns, sampled_ns;
	uint64_t own_cost_ns; /* of the handler, since the last time sample */
	uint64_t last_cost_ns; /* of the last time sample alone */
	uint64_t periods_due;
	uint32_t samples;
};

struct thread;

void clock_start(struct thread *thread);
void clock_stop(struct thread *thread);
/* After clock_stop(), with the time that has been sampled so far. */
void clock_restart(struct thread *thread);
/* While the program has a use for the blocked signal. The profile tells of the gap. */
void clock_pause(struct thread *thread);
void clock_resume(struct thread *thread);
/* In the child of a fork, which inherits no clock. */
void clock_forget(struct thread *thread);

/* Whether a clock, a PMU or another rank sent it. Looks closely only if `program_cares`. */
bool clock_sent(const siginfo_t *info, bool program_cares);

/* The CPU time that the sample being taken stands for; 0 if the signal was not the clock's. */
uint64_t clock_take(struct thread *thread, const siginfo_t *info);

/* The better of the kinds that this process has used. */
enum clock_kind clock_kind_used(void);
