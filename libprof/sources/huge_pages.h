/*
 * Whether the addresses of recent time samples lie on huge pages, and under a NUMA policy. The
 * kernel walks all page tables to say so, and is asked seldom. Context: a sample.
 */
#pragma once

#include "libprof/sources/sample.h"

void huge_pages_note(struct object *object, uintptr_t address);

/* Asks the kernel if that is due, after `cpu_ns` more of sampled time. */
void huge_pages_tend(const struct sample *sample, uint64_t cpu_ns);

void huge_pages_after_fork(void);
