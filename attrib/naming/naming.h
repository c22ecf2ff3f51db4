/* Finds out what the program calls a block, from the code and the source along a call path. */
#pragma once

#include "attrib/database.h"
#include "attrib/source_text.h"

/* Sets the namings of a heap object or mapping. The addresses of its path have their positions. */
void name_allocation(struct db_object *object, struct source_cache *sources);

/* Sets the naming of the pointer through which the frame's instruction reaches memory. */
void name_pointer(struct db_frame *frame, struct source_cache *sources);
