/* The globs so far, and which of them holds for a function. Context: the probes' lock. */
#pragma once

#include "common/probe_file.h"
#include "libprof/objects/objects.h"

struct selector {
	struct interned entry;
	const char *glob, *module_glob; /* the second may be nullptr */
	struct scope *scope; /* nullptr while it wants no probe */
	enum probe_state wanted;
	bool is_mangled, is_exact;
	uint64_t turn; /* of two that match, the later holds */
	uint64_t matches;
	struct object *object; /* named by the glob, if it ought to match something */
	struct selector *next; /* among those with wildcards, or with the same name but for case */
};

/* A glob that comes again takes a new turn. nullptr if memory has run out. */
struct selector *selection_add(const struct probe_file_rule *rule);

/* Returns a new turn, for rules that are matched elsewhere. */
uint64_t selection_reserve_turn(void);

/* That of the latest glob. */
uint64_t selection_turn(void);

/* Whether any glob may want a probe there. Far cheaper than reading its symbols. */
bool selection_concerns(const struct module *module);

/* Of the globs that the module has yet to see, the one that holds; or nullptr. It counts matches.
 */
const struct selector *selection_match(const char *symbol, const struct module *module,
				       bool without_wildcards);

/* The first after `previous`, which may be nullptr. Context: async-signal-safe. */
const struct selector *selector_after(const struct selector *previous);
