/*
 * The program and its libraries. dl_iterate_phdr() deadlocks in a handler, and a wrapper around
 * dlopen() would lose the caller's RUNPATH, so the list is read from the loader's link map, as a
 * debugger reads it. A module is never freed: once unloaded, it is only no longer live.
 */
#pragma once

#include "libprof/support/intern.h"

struct module {
	struct interned entry;
	uintptr_t start, end;
	uintptr_t bias; /* added to the addresses in the file */
	bool is_go; /* by its notes */
	uintptr_t eh_frame_header;
	uintptr_t link_map;
	size_t tls_size;
	const char *path, *loader_name;
	const char *build_id; /* in hex; empty if there is none */
	uintptr_t build_id_address; /* 0 if there is none, or it is shorter than a word */
	uint64_t build_id_word;
	uint64_t file_size, file_time; /* tell a rebuild where there is no build-id */
	uint32_t listed_in, sorted_in; /* the last scan that did so */
	uint64_t probed_to_turn; /* of the last glob that it has seen since it was loaded */
	bool has_sites;
	atomic_bool live;
	uint32_t written_in; /* the snapshot writer's own */
	bool is_copy_checked; /* private to libprof/copies/module_copies.c */
};

/* Changes whenever a module is unloaded. */
extern _Atomic uint32_t modules_unloads;

/* Context: start-up. */
void modules_init(void);

/* Catches up with the loader. Context: the workspace. */
void modules_refresh(uint64_t patience_ns);

struct thread;

/* The same, from a hook on `thread`. */
void modules_refresh_from_hook(struct thread *thread);

/* Catches up if no module is known there. Context: a hook on `thread`. */
struct module *module_at_from_hook(struct thread *thread, uintptr_t address);

/* Context: async-signal-safe. */
struct module *module_at(uintptr_t address);
struct module *module_by_id(uint32_t id);
/* Iterates over all modules ever loaded. Starts and ends with nullptr. */
struct module *module_after(const struct module *previous);
/* In the loader's order; nullptr after the last. */
struct module *module_in_list(size_t number);

bool address_in_loader(uintptr_t address);

/* The linker's names for the ends of this library. */
extern const char runtime_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
extern const char runtime_end[] __asm__("_end") __attribute__((visibility("hidden")));

static inline bool address_in_runtime(uintptr_t address)
{
	return address >= (uintptr_t)runtime_start && address < (uintptr_t)runtime_end;
}

/* The module whose TLS block, for the calling thread, holds `address`. Context: the workspace. */
struct module *module_with_tls_at(uintptr_t address, uintptr_t *offset);

void modules_after_fork(void);
