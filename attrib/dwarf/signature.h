/* A C++ function's signature as GCC prints it in __PRETTY_FUNCTION__, rebuilt from DWARF. */
#pragma once

#include "attrib/dwarf/die.h"

struct signature_style {
	/* Since GCC 12, a parameter's type omits its scope if that is the function's own. */
	bool omits_own_scope;
	/*
	 * GCC prints a template's types as declared: `T max(T, T) [with T = int]`. DWARF has only
	 * the instance, so a type that equals a template argument is taken for that parameter,
	 * unless this is set: `int max(int, int)`, as of an explicit specialization.
	 */
	bool has_concrete_types;
};

/* Interned. */
const char *format_signature(struct die *function, struct signature_style style);

/* Whether the entry, or a class or function around it, is an instance of a template. */
bool is_template_instance(struct die *die);
