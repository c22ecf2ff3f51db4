/* A list of globs, one a line, or a Score-P filter. Nothing here allocates. */
#pragma once

#include <string.h>

#include "profile/probe_state.h"

#define PROBE_FILE_MAX_BYTES (64UL << 20)
#define GLOB_MAX_SIZE 4096
/* A file may start with this, and the milliseconds. */
#define PLAN_COMMENT "# Chosen for a run of "

/* After a rule, this and a library's name restrict the rule to that library. */
#define LIBRARY_COMMENT "# @"

static inline bool glob_has_wildcards(const char *glob)
{
	return strpbrk(glob, "*?[\\");
}

/* Whether it stands for itself in a filter. */
static inline bool probe_file_can_name(const char *name)
{
	return !glob_has_wildcards(name) && !strpbrk(name, " \t\r\n#@");
}

/* Wildcards leave these alone: the runtime and every unwinder depend on them. */
bool is_core_library(const char *path);

struct probe_file_rule {
	const char *glob;
	const char *library; /* from its comment; or nullptr */
	enum probe_state wanted;
	bool is_mangled; /* it applies to the linker's names only */
	bool is_file_rule; /* it applies to the paths of source files */
};

struct probe_file_result {
	const char *problem; /* nullptr if there is none */
	unsigned line; /* of the problem */
	uint64_t planned_ms; /* 0 if it does not say */
	uint64_t selecting_rule_count; /* of rules other than EXCLUDE */
	/*
	 * True for a Score-P filter, whose rules need debug information. False for a list, and for
	 * the output of `refine`: EXCLUDE *, followed only by exact symbols.
	 */
	bool needs_resolver;
};

typedef void probe_rule_callback(const struct probe_file_rule *rule, void *context);

/* Passes each rule in order to `callback`, which may be nullptr. */
struct probe_file_result probe_file_parse(const char *text, size_t size,
					  probe_rule_callback *callback, void *context);
