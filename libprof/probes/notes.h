/* What the report must say about the probe file. */
#pragma once

#include "libprof/objects/objects.h"
#include "profile/probe_note.h"

struct note {
	struct interned entry;
	struct object *_Atomic object; /* named by the note's text; nullptr if memory has run out */
	enum probe_note kind;
	uint64_t count;
};

/* Adds `count` to the note with this kind and text. Context: the probes' lock. */
void add_probe_note(enum probe_note kind, const char *text, uint64_t count);

/* The first after `previous`, which may be nullptr. Context: async-signal-safe. */
const struct note *get_next_probe_note(const struct note *previous);
