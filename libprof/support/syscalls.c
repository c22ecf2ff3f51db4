#include "libprof/support/syscalls.h"

#include <stddef.h>

#define DESCRIBE_SYSCALL(name, need) {#name, SYS_##name, NEED_##need},

const struct syscall_info runtime_syscalls[RUNTIME_SYSCALL_COUNT] = {
	RUNTIME_SYSCALLS(DESCRIBE_SYSCALL)};
atomic_bool forbidden_syscalls[RUNTIME_SYSCALL_COUNT];

bool syscalls_lack(enum syscall_need need)
{
	for (size_t i = 0; i < RUNTIME_SYSCALL_COUNT; i++) {
		if (forbidden_syscalls[i] && runtime_syscalls[i].need >= need)
			return true;
	}
	return false;
}

bool syscall_number_is_forbidden(long number)
{
	for (size_t i = 0; i < RUNTIME_SYSCALL_COUNT; i++) {
		if (forbidden_syscalls[i] && runtime_syscalls[i].number == number)
			return true;
	}
	return false;
}
