/*
 * A hardware watchpoint for one thread's next store to one byte. It fires once, sends no signal
 * and keeps no descriptor. Context: async-signal-safe, on the owning thread.
 */
#pragma once

#include "libprof/sources/ring.h"

struct watchpoint {
	struct ring ring;
	uintptr_t address;
	unsigned tag; /* of the line */
	unsigned times_set;
};

/* Does nothing under a debugger, or once the kernel has refused. Context: a sample. */
void watchpoint_set(struct watchpoint *watchpoint, int thread_id);

/* Removes it. Returns the address after the instruction that made it fire, or 0. */
uintptr_t watchpoint_take(struct watchpoint *watchpoint);
