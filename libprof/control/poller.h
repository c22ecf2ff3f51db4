/*
 * The one process of a node that looks for commands. It hands them to the others, one at a time
 * and in order, and writes their answers in batches. Context: the helper thread.
 */
#pragma once

#include "libprof/control/folder.h"

/* What the helper thread has, whether or not it is the poller. */
struct helper {
	struct folder folder;
	struct control_node node;
	int stop; /* becomes readable when the thread is to end */
	struct order order;
	struct answer answer;
};

/* Returns when the thread is to end. */
void poller_run(struct helper *helper, int listener);
