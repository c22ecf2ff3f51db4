/* Functions by the names that they have in the source. */
#pragma once

#include "attrib/dwarf/die.h"

/* With its namespace and class. A clone or an outlined body goes by the function that it is of. */
const char *die_function_name(struct die *function);

/* Whether the compiler made it of an OpenMP construct. */
bool die_is_outlined(struct die *function);
