/*
 * The dynamic sections of loaded libraries. Unlike dlsym(), this does not wait for a dlopen(),
 * whose constructors may be waiting for the calling thread. Context: an ordinary thread.
 */
#pragma once

#include <link.h>

#include "base/util.h"

struct image {
	const char *path;
	uintptr_t bias, start, end;
	const ElfW(Dyn) * dynamic;
	uintptr_t sealed_start, sealed_end; /* read-only once it is loaded */
	uintptr_t first_segment_end; /* which has the symbol table */
	int first_segment_protection;
	uint64_t loads; /* of libraries, in the whole process so far */
};

struct import {
	const char *name;
	const char *version; /* may be nullptr */
	void **slot;
};

typedef bool image_test(const struct image *image, void *argument);

/* The first image in load order that passes `test`. `found` may be nullptr. */
bool image_find(image_test *test, void *argument, struct image *found);
bool image_at(uintptr_t address, struct image *found);

/* Of a shared library in any link namespace. Context: async-signal-safe. */
struct image image_from_link_map(const struct link_map *library);

/* The library that the program opened, and for whose sake `image` was loaded. */
struct image image_root(struct image image);

/* In its default version. nullptr unless the image itself defines the function. */
void *image_function(const struct image *image, const char *name);

/* Changes the image's symbol table, so that the loader binds later uses of `name` to `target`. */
bool image_redirect_function(const struct image *image, const char *name, void *target);

/* Calls `visitor` for each symbol that an image with a GNU hash table defines. */
typedef void export_visitor(const char *name, void *address, void *argument);
void image_for_each_export(const struct image *image, export_visitor *visitor, void *argument);

typedef bool import_test(const struct image *image, const struct import *import, void *argument);

/* Whether `test` passes one of the image's imports that have a `wanted` name. */
bool image_find_import(const struct image *image, bool (*wanted)(const char *name),
		       import_test *test, void *argument);

bool image_holds(const struct image *image, const void *address);

/* Where the loader has bound one of the image's imports whose name is `wanted`; 0 for none. */
uintptr_t image_bound_import(const struct image *image, bool (*wanted)(const char *name));
