/* Call paths, as a tree that all threads share. Context: async-signal-safe. */
#pragma once

#include "libprof/unwind/walk.h"

#define PATH_ROOT 0
#define PATH_LOST UINT32_MAX /* memory ran out */

struct path_node {
	struct interned entry;
	uint32_t written_in; /* the snapshot writer's own */
};

/* The path that continues `parent` with a frame at `pc`. */
uint32_t path_extend(uint32_t parent, const struct module *module, uintptr_t pc);

/* Stands for callers that are not known. */
uint32_t path_partial(void);

/* The path of the stack without its `skipped` innermost frames. */
uint32_t path_of_stack(struct call_stack *stack, size_t skipped);

struct path_node *path_node(uint32_t path);

static inline uint32_t path_node_parent(const struct path_node *node)
{
	return (uint32_t)node->entry.key[0];
}

/* 0 outside every module. */
static inline uint32_t path_node_module(const struct path_node *node)
{
	return (uint32_t)(node->entry.key[0] >> 32);
}

static inline uint64_t path_node_offset(const struct path_node *node)
{
	return node->entry.key[1];
}
