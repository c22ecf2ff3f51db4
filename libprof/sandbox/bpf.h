/* What a seccomp filter does to a system call, whatever its arguments. Context: any. */
#pragma once

#include <linux/filter.h>
#include <stdint.h>

/*
 * Whether `filter` may kill the caller or raise SIGSYS, or always returns an error, for system
 * call `number` of `architecture` (an AUDIT_ARCH value). True also if it is too complex to tell.
 */
bool bpf_forbids_syscall(const struct sock_fprog *filter, uint32_t architecture, uint32_t number);
