/*
 * Runs the resolver, the program that applies a Score-P filter to a module. Debug information is
 * read in a process of its own, so that damaged or huge DWARF cannot harm the profiled program.
 * Context: the probes' lock.
 */
#pragma once

#include "libprof/unwind/modules.h"

/* Records the resolver's path and environment, before the program can change either. */
void resolver_init(void);

/* False under a seccomp filter that forbids starting a program. */
bool resolver_can_run(void);

/* Returns when the resolver has ended. If it succeeded, `table_path` exists. */
void resolver_run(const struct module *module, const char *table_path);
