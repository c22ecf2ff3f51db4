/* The facts about this process and its machine that go into the profile. */
#pragma once

#include <signal.h>

#include "common/measurement.h"
#include "profile/process.h"

/* CPU time counts from here. Context: start-up. */
void description_mark_start(void);

/* Context: an ordinary thread, at start-up. */
void description_init(struct process_info *info, const struct measurement *measurement);

/* Since the start, pauses included. Context: async-signal-safe. */
uint64_t description_cpu_ns(void);

/* Of the descendants that have been waited for. Context: async-signal-safe. */
uint64_t description_get_child_cpu_ns(void);

/* The signal of `info` is about to end the process. Context: async-signal-safe. */
void description_record_fatal_signal(const siginfo_t *info);

/* What changes as the run goes. Context: async-signal-safe. */
void description_update(struct process_info *info);

void description_after_fork(struct process_info *info);
