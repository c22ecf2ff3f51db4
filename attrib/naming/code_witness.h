/* What the machine code says of a call. */
#pragma once

#include "attrib/naming/holders.h"
#include "attrib/naming/subject.h"

struct testimony {
	GArray *holders; /* best first */
	const char *steps; /* from any of them to the block's pointer */
};

struct testimony code_witness_ask(const struct site *site, const struct subject *subject);

/* The register argument that a variable of the site's real function stands for; or -1. */
int code_witness_argument(const struct site *site, struct die *variable);

/* Whether DWARF says anywhere where the variable is. */
bool code_witness_knows(const struct site *site, struct die *variable);

/* Whether the function frees what the site's call returns. */
bool code_witness_frees(const struct site *site);
