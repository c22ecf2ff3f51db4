/*
 * Every system call that the runtime makes, and whether a seccomp filter forbids it. sys() takes
 * only these, and fails with EPERM in place of a forbidden one. Context: async-signal-safe.
 */
#pragma once

#include <stdatomic.h>
#include <sys/syscall.h>

/* What is lost without a system call. */
enum syscall_need {
	NEED_OPTIONAL, /* one measurement */
	NEED_CONTROL, /* the control thread */
	NEED_SAMPLING, /* all samples, or all snapshots */
	NEED_START_UP, /* the whole runtime, since the C library makes the call for us */
};

/* clang-format off */
#define RUNTIME_SYSCALLS(X) \
	X(close, START_UP) X(getpid, START_UP) X(getppid, START_UP) X(mmap, START_UP) \
	X(mprotect, START_UP) X(munmap, START_UP) X(openat, START_UP) X(read, START_UP) \
	X(rt_sigaction, START_UP) X(rt_sigreturn, START_UP) X(uname, START_UP) \
	\
	X(clock_gettime, SAMPLING) X(fstat, SAMPLING) X(futex, SAMPLING) X(getrusage, SAMPLING) X(gettid, SAMPLING) \
	X(kill, SAMPLING) X(newfstatat, SAMPLING) X(pread64, SAMPLING) X(prlimit64, SAMPLING) \
	X(renameat, SAMPLING) X(rt_sigprocmask, SAMPLING) X(rt_tgsigqueueinfo, SAMPLING) \
	X(sigaltstack, SAMPLING) X(timer_create, SAMPLING) X(timer_delete, SAMPLING) \
	X(timer_settime, SAMPLING) X(write, SAMPLING) \
	\
	X(accept4, CONTROL) X(bind, CONTROL) X(clone, CONTROL) X(clone3, CONTROL) \
	X(connect, CONTROL) X(exit, CONTROL) X(exit_group, CONTROL) X(geteuid, CONTROL) \
	X(getsockopt, CONTROL) X(listen, CONTROL) X(mkdirat, CONTROL) X(ppoll, CONTROL) \
	X(recvfrom, CONTROL) X(sendto, CONTROL) X(signalfd4, CONTROL) X(socket, CONTROL) \
	X(tgkill, CONTROL) \
	\
	X(capget, OPTIONAL) X(close_range, OPTIONAL) X(execve, OPTIONAL) X(faccessat, OPTIONAL) \
	X(fchmod, OPTIONAL) X(fcntl, OPTIONAL) X(fstatfs, OPTIONAL) X(get_mempolicy, OPTIONAL) \
	X(getcpu, OPTIONAL) X(getdents64, OPTIONAL) X(getrandom, OPTIONAL) X(ioctl, OPTIONAL) \
	X(kcmp, OPTIONAL) X(madvise, OPTIONAL) X(membarrier, OPTIONAL) X(mincore, OPTIONAL) \
	X(mlock2, OPTIONAL) X(move_pages, OPTIONAL) X(mremap, OPTIONAL) X(munlock, OPTIONAL) \
	X(nanosleep, OPTIONAL) X(perf_event_open, OPTIONAL) X(prctl, OPTIONAL) \
	X(readlinkat, OPTIONAL) X(recvmsg, OPTIONAL) X(rt_sigpending, OPTIONAL) \
	X(rt_sigqueueinfo, OPTIONAL) X(rt_sigtimedwait, OPTIONAL) X(sched_getscheduler, OPTIONAL) \
	X(setsid, OPTIONAL) X(setsockopt, OPTIONAL) X(shmctl, OPTIONAL) X(unlinkat, OPTIONAL) \
	X(unshare, OPTIONAL) X(wait4, OPTIONAL)

#define SYSCALL_INDEX(name, need) SYSCALL_##name,
enum runtime_syscall {
	RUNTIME_SYSCALLS(SYSCALL_INDEX)
	RUNTIME_SYSCALL_COUNT
};
/* clang-format on */

struct syscall_info {
	const char *name;
	long number;
	enum syscall_need need;
};

extern const struct syscall_info runtime_syscalls[RUNTIME_SYSCALL_COUNT];
/* An element never becomes false again. */
extern atomic_bool forbidden_syscalls[RUNTIME_SYSCALL_COUNT];

#define SYSCALL_IS_FORBIDDEN(name) \
	atomic_load_explicit(&forbidden_syscalls[SYSCALL_##name], memory_order_relaxed)

/* Whether any call with this `need`, or a greater one, is forbidden. */
bool syscalls_lack(enum syscall_need need);

bool syscall_number_is_forbidden(long number);
