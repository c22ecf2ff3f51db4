/*
 * Fits LD_PRELOAD to a program that is about to start. One that the runtime would disturb gets a
 * list without ours, and one with another allocator gets the library of operators too. Under a
 * seccomp filter, it is also told which system calls are forbidden. Context: async-signal-safe,
 * also in a child of vfork().
 */
#pragma once

#include <alloca.h>
#include <stddef.h>

/* A program's file, as the calls that start one name it. */
struct preload_target {
	int directory; /* as for execveat() */
	const char *file;
	bool searches_path;
};

struct preload_change {
	size_t size; /* of the memory that preload_apply() needs; 0 if nothing changes */
	bool removes, adds_operators;
};

struct preload_change preload_plan(struct preload_target target, char *const environment[]);
char *const *preload_apply(struct preload_change change, char *const environment[], void *memory);

/* The environment to pass on. It lives on the caller's stack, which alone an exec cannot leak. */
#define PRELOAD_FIT(environment, ...)                                                    \
	({                                                                               \
		struct preload_change change =                                           \
			preload_plan((struct preload_target){__VA_ARGS__}, environment); \
		change.size ? preload_apply(change, environment, alloca(change.size))    \
			    : (environment);                                             \
	})
