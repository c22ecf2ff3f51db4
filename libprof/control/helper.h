/*
 * The thread through which a process obeys `memwhere ctl`. It exists only with --control, is not
 * sampled, takes no signal and has a descriptor table of its own.
 */
#pragma once

/* Returns once the commands so far have been applied. Context: start-up. */
void helper_init(const char *measurement_directory);

/* Waits for it to end, so that it cannot be the last thread. Context: an ordinary thread. */
void helper_stop(void);

void helper_after_fork(void);
