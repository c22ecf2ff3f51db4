/*
 * A library that is opened with RTLD_DEEPBIND searches its own dependencies before the preloaded
 * runtime, and so binds malloc() and its kin in the C library. Before the first such library is
 * loaded, the C library's symbol table is changed to give the runtime's wrappers.
 */
#pragma once

/* Context: start-up. */
void deep_binding_init(void);
