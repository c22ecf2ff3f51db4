/* Applies a Score-P filter, through a table for each module. Context: the probes' lock. */
#pragma once

#include "common/filter_table.h"
#include "libprof/probes/catalog.h"
#include "libprof/support/mapped_file.h"

struct filter_table {
	struct mapped_file file;
	const struct filter_decision *decisions;
	size_t decision_count;
};

/* The filter takes one turn in the selection. `text` is the content of settings.probe_file. */
void filter_init(const char *text, size_t size);

/* Whether the module has yet to see the filter, and the filter may select something there. */
bool filter_concerns(const struct module *module);

/* Runs the resolver, unless a process of this run has. On failure, adds a note and is empty. */
struct filter_table filter_table_open(const struct module *module);
void filter_table_close(struct filter_table *table);

/* nullptr if the filter does not apply to the function. */
const struct selector *filter_table_find(const struct filter_table *table,
					 const struct module *module,
					 const struct function *function);
