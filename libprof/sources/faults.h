/*
 * Samples of page faults. They gather in a ring for each thread, which is read at the thread's
 * time samples, when a second event says that it is filling up, and before a large block goes.
 */
#pragma once

#include "libprof/sources/fault_sample.h"
#include "libprof/sources/ring.h"
#include "libprof/support/lock.h"
#include "profile/process.h"

struct thread_faults {
	struct lock lock; /* any thread may open, read or close the ring */
	atomic_bool is_live;
	bool has_tried;
	struct ring ring, bell;
	uint32_t period; /* 0 if it has never had a ring */
	uint64_t last_sample_ns;
	/* Since the period was last looked at. */
	uint64_t window_start_ns, window_samples;
	struct fault_repeats repeats;
};

struct thread;

/* Context: start-up, on the main thread. */
void faults_init(void);

/* Context: the owning thread, as it starts and ends. */
void faults_thread_start(struct thread *thread);
void faults_thread_stop(struct thread *thread);

/* In this process, and not only in its parent. Context: async-signal-safe. */
bool faults_have_begun(void);

/* The program has asked for this much fresh memory; `object` may be nullptr. Context: a hook. */
void faults_expect(struct object *object, uintptr_t start, size_t bytes);

/* Counts the waiting samples while a block of this size can still be found. Context: a hook. */
void faults_settle(struct thread *thread, size_t bytes);

/* Opens the ring, reads it or adapts its period. Context: a sample, for `cpu_ns` of time. */
void faults_tend(struct thread *thread, uint64_t cpu_ns);

/* Reads every thread's ring. Context: the workspace. */
void faults_drain_all(void);

/* Around a rest. Context: the workspace. */
void faults_close_all(void);
void faults_reopen_all(void);

/* No more signals for this thread. Context: async-signal-safe, on the owning thread. */
void faults_silence(struct thread *thread);
/* Undoes that. Context: the workspace. */
void faults_restore_signal(struct thread *thread);

/* Fills in the kernel's totals. Context: async-signal-safe. */
void faults_describe(struct process_info *info);

void faults_after_fork(void);
