/* The counters of --counter. What they count between two samples goes to the later one's path. */
#pragma once

#include "common/counters.h"

struct thread_counters {
	bool is_running;
	bool is_lost; /* as when the program has closed their descriptors */
	struct counter_sets sets;
	long long counted[MAX_COUNTERS];
	uint32_t last_path;
};

struct thread;

/* Context: an ordinary thread; the first once, the others on the owning thread. */
void thread_counters_init(void);
void thread_counters_start(struct thread *thread);
void thread_counters_stop(struct thread *thread);

/* Context: the owning thread, with signals blocked. */
void thread_counters_count(struct thread *thread, uint32_t path);

/* A child would read its parent's counters, and so has none. */
void thread_counters_after_fork(void);
