/*
 * The calls by which a program confines itself, and syscall(), which can stand for any of the C
 * library's functions that the runtime wraps.
 */
#pragma once

/* Context: start-up. */
void syscall_hooks_init(void);
