/*
 * Keeps the runtime's system calls within the program's seccomp filters. A filter that the program
 * installs is analysed first; one that it has inherited is tried out in a child process.
 */
#pragma once

#include <linux/filter.h>
#include <stddef.h>

/* The result for this process's filters, which new images inherit together with the filters. */
#define ENV_SECCOMP "MEMWHERE_SECCOMP"

/* Finds out what inherited filters forbid. Context: start-up, before any other system call. */
void seccomp_init(void);

/* The program is about to install `filter`, or with nullptr the strict mode. */
void seccomp_prepare_for_filter(const struct sock_fprog *filter);

/* Whether the caller is a child of vfork() that has installed a filter. Clears that flag. */
bool seccomp_take_vfork_filter(void);

/* Spares the process's descendants the trial. Context: start-up. */
void seccomp_export_result(void);

/* The environment's entry ENV_SECCOMP; nullptr if there is no filter. */
const char *seccomp_get_environment_entry(void);

/* The names of the forbidden calls, the most needed first; empty if there are none. */
const char *seccomp_get_forbidden_names(void);
