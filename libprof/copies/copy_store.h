/*
 * Writes to the directory that common/binary_copies.h describes, which all processes of a job
 * share. Context: async-signal-safe, with private descriptors, one thread at a time.
 */
#pragma once

#include "common/binary_copies.h"

/*
 * Returns a descriptor of `directory` to the first process of the job that claims `batch_key`, and
 * a negative value to all others, for which this costs one lookup.
 */
int copy_store_claim_batch(const char *directory, uint64_t batch_key);

/* Copies `source_fd` unless `key` has an entry. On failure, leaves an entry with the reason. */
void copy_store_add_file(int directory_fd, uint64_t key, int source_fd, uint64_t limit_bytes);
