/* A bar on stderr, if that is a terminal, for work that has taken over two seconds. */
#pragma once

#include "attrib/load.h"

/* Starts the clock, or goes on to another step, whose end cannot be foreseen. */
void progress_step(const char *name);
/* The same for reading profiles and finding their names, which report through `load`. */
void progress_follow(struct load_options *load);
/* Takes the bar away, if there is one. Must come before anything else is printed. */
void progress_end(void);
