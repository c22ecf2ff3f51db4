/*
 * The C library's calls that fail with EINTR after any handler, whatever its flags. If only the
 * runtime's handler ran, as for a late sample or a signal that the program ignores, their wrappers
 * continue with the rest of the timeout.
 */
#pragma once

/* Context: start-up. */
void blocking_calls_init(void);

/* As syscall(), with the same treatment for the system calls that block. */
long blocking_calls_run_syscall(long number, long a, long b, long c, long d, long e, long f);

bool syscall_may_block(long number);
