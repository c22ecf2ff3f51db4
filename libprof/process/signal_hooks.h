/* The ways to set a signal's action, the mask or the signal stack. */
#pragma once

/* Context: start-up. */
void signal_hooks_init(void);

/* Whether system call `number`, with that first and fourth argument, is one of those ways. */
bool signal_hooks_handle_syscall(long number, long first, long fourth);
/* Makes such a call for the program, and returns as syscall() does. */
long signal_hooks_run_syscall(long number, long a, long b, long c);
