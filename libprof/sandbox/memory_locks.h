/*
 * mlockall() for the program's own memory only. The runtime's mappings would count against
 * RLIMIT_MEMLOCK, and its sparse tables would become resident.
 */
#pragma once

/* Context: start-up. */
void memory_locks_init(void);
