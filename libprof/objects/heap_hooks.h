/* The allocator's entry points. The program's own allocator does the work; we only take notes. */
#pragma once

/* Context: start-up, before any block is tracked. */
void heap_hooks_init(void);

/* From now on, freeing a block also ends the names inside it. */
void heap_hooks_expect_names(void);
