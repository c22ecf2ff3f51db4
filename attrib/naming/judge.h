/* Weighs the code against the source. */
#pragma once

#include "attrib/naming/code_witness.h"

struct ruling {
	struct holder holder; /* of kind ROOT_NONE if neither knows */
	const char *steps; /* from it to the block's pointer */
	struct expression stand_in; /* for a pointer that is returned, what keeps it here too */
};

/* `written` is what the source says, with `written_steps` to go from there. */
struct ruling judge(const struct site *site, const struct testimony *code,
		    const struct expression *written, const char *written_steps);
