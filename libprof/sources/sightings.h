/* Which thread was last sampled at each place, in a table that forgets. Context: a sample. */
#pragma once

#include "libprof/sources/line_visit.h"
#include "libprof/sources/probe.h"

struct precedent {
	enum check_outcome outcome; /* if the line proves not to be contended */
	bool is_rival; /* another thread was on this line just now, and one of the two writes */
};

/* Notes the visit, and compares it with the one before. */
struct precedent sightings_exchange(struct probe *probe, const struct line_visit *visit,
				    const struct line_contents *contents);
