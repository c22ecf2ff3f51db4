/* The runtime's side of protocol.h. */
#pragma once

#include "libprof/broker/protocol.h"

/* `directory` is the profile's, and must outlive the process. Context: start-up. */
void broker_init(const char *directory);
void broker_after_fork(void);

/* Makes sure that a broker runs, while this process still has access. Context: any thread. */
void broker_start(void);
/* For a process that may lose its access later, when starting one would be harder. */
void broker_start_if_privileged(void);

/*
 * Returns the descriptor for BROKER_OPEN, otherwise 0; or -errno, which is -ECONNREFUSED if no
 * broker runs. Context: async-signal-safe, with private descriptors.
 */
int broker_send_request(enum broker_operation operation, const char *name, int open_flags);
