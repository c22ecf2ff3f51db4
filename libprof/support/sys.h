/*
 * The kernel, without libc in between: other preloaded libraries wrap open() and write() and
 * allocate there. Context: async-signal-safe. Failures are -errno, and errno never changes.
 */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <time.h>

#include "libprof/arch/cpu.h"
#include "libprof/support/syscalls.h"

#define SYS_PADDED(name, a, b, c, d, e, f, ...)                                                   \
	(UNLIKELY(SYSCALL_IS_FORBIDDEN(name))                                                     \
		 ? -EPERM                                                                         \
		 : cpu_syscall(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), \
			       (long)(f)))
#define sys(...) SYS_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

static inline bool sys_failed(long result)
{
	return result < 0 && result > -4096;
}

static inline int sys_open(const char *path, int flags)
{
	return (int)sys(openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY);
}

static inline uint64_t sys_clock_ns(clockid_t clock)
{
	struct timespec now = {};

	sys(clock_gettime, clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline struct timespec timespec_of(uint64_t ns)
{
	return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

static inline void sys_sleep(uint64_t ns)
{
	struct timespec time = timespec_of(ns);

	sys(nanosleep, &time, 0);
}

/* The soft limit; `otherwise` if the kernel will not say. */
static inline rlim_t sys_limit(int resource, rlim_t otherwise)
{
	struct rlimit limit = {otherwise, otherwise};

	sys(prlimit64, 0, resource, 0, &limit);
	return limit.rlim_cur;
}

static inline struct rusage sys_usage(void)
{
	struct rusage usage = {};

	sys(getrusage, RUSAGE_SELF, &usage);
	return usage;
}

/* The kernel's signal set: bit 0 is signal 1. */
#define SIGNAL_BIT(number) (1ULL << ((number) - 1))

/* 0 for signal 0. */
static inline uint64_t get_signal_bit(int number)
{
	return number ? SIGNAL_BIT(number) : 0;
}

/* The kernel uses only the first word of the C library's set. */
static inline uint64_t sigset_get_bits(const sigset_t *set)
{
	return set->__val[0];
}

static inline void sigset_set_bits(sigset_t *set, uint64_t bits)
{
	set->__val[0] = bits;
}

static inline bool stack_holds(const stack_t *stack, uintptr_t address)
{
	return address - (uintptr_t)stack->ss_sp < stack->ss_size;
}

/* Returns the mask as it was. */
static inline uint64_t sys_signal_mask(int how, uint64_t mask)
{
	uint64_t old = 0;

	sys(rt_sigprocmask, how, &mask, &old, sizeof(mask));
	return old;
}

/* Under a limit on address space, the runtime takes at most this part of it. */
#define ADDRESS_SPACE_DIVISOR 6

/* Whether `size` more bytes keep the runtime within 1/`divisor` of that limit. */
bool pages_within_share(size_t size, unsigned divisor);

/* Zeroed pages, or nullptr. Pages that stay untouched cost address space only. */
void *pages_alloc(size_t size);
void pages_free(void *pages, size_t size);

/* Whether `address` lies in memory from pages_alloc(). */
bool pages_hold(uintptr_t address);

/* The kernel is about to lock every new mapping, which pages_alloc() must then avoid. */
void pages_expect_locking(void);

/* Returns the pages in `*slot`, which the first of any racing callers puts there. */
void *pages_ensure(void *_Atomic *slot, size_t size);

/* Zeroed, 16-byte-aligned memory that is never freed; or nullptr. At most a few pages. */
void *permanent_alloc(size_t size);
const char *permanent_string(const char *string);

/* Reads the start of a file as a string. Returns its length; 0 on failure. */
size_t sys_read_file(const char *path, char *text, size_t size);

/* Hands over each process or thread in a directory of /proc. False unless all were listed. */
bool sys_list_ids(const char *directory, void (*take)(pid_t id, void *context), void *context);
