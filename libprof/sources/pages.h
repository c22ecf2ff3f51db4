/* On which pages, and on which node, the sampled accesses fall. Context: a sample. */
#pragma once

#include "libprof/sources/sample.h"

/* A time sample has found its thread at `address`. */
void pages_note_time(const struct sample *sample, struct location location, uintptr_t address,
		     int64_t cpu_ns);

/* Run-ahead has left its timings. */
void pages_note_timings(const struct sample *sample);

/* An access went beyond L2. It `is_scattered` if it is likely to have missed the TLB. */
void pages_note_miss(const struct sample *sample, struct location location, bool is_scattered);

void pages_after_fork(void);
