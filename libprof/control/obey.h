/* Carries out commands in this process. */
#pragma once

#include "libprof/control/messages.h"

/* Context: start-up. */
void obey_init(struct answer *answer);

/* Replaces the answer. Context: the helper thread. */
void obey(const struct order *order, struct answer *answer);

/* Whether a process that starts later can do without it. */
bool obey_leaves_no_state(const struct order *order);

/* So that a child has all of a command or none of it. Context: around a fork. */
void obey_before_fork(void);
void obey_after_fork_in_parent(void);
void obey_after_fork_in_child(struct answer *answer);
