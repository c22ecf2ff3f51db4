/* What a Fortran statement says about its allocations and its call. */
#pragma once

#include "attrib/naming/c_statement.h"

/* Of struct written: the objects of an ALLOCATE statement, in order. Empty for any other. */
GArray *fortran_allocated(const GArray *tokens);

/* An argument of a CALL statement, from 0. The object of a type-bound procedure is the first. */
struct written fortran_argument(const GArray *tokens, unsigned index);
