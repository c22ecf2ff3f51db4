#include "libprof/process/blocking_calls.h"

#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/msg.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <threads.h>
#include <unistd.h>

#include "libprof/process/signals.h"
#include "libprof/support/interpose.h"
#include "libprof/support/sys.h"

#define NS_PER_US 1000

/* What programs that are built with _FORTIFY_SOURCE call. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
int __poll_chk(struct pollfd *fds, nfds_t count, int timeout, size_t size);
int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
		const sigset_t *mask, size_t size);
/* NOLINTEND(bugprone-reserved-identifier) */
/* The C library has these from versions 2.30 and 2.35. */
/* NOLINTBEGIN(readability-redundant-declaration) */
int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline);
int epoll_pwait2(int fd, struct epoll_event *events, int count, const struct timespec *timeout,
		 const sigset_t *mask);
/* NOLINTEND(readability-redundant-declaration) */

struct blocking_call {
	struct signal_counts counts; /* at the start */
	int saved_errno;
	uint64_t start_ns, elapsed_ns;
	struct timespec remaining;
};

static uint64_t read_clock_ns(void)
{
	struct timespec now = {};

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

ALWAYS_INLINE struct blocking_call begin_call(bool has_relative_timeout)
{
	return (struct blocking_call){
		.counts = signal_counts,
		.saved_errno = errno,
		.start_ns = has_relative_timeout && sample_signal ? read_clock_ns() : 0,
	};
}

/* After a failure with EINTR. */
static bool should_continue(struct blocking_call *call)
{
	struct signal_counts counts = signal_counts;

	if (counts.spurious_interruptions == call->counts.spurious_interruptions)
		return false;
	call->counts.spurious_interruptions = counts.spurious_interruptions;
	if (call->start_ns)
		call->elapsed_ns = read_clock_ns() - call->start_ns;
	/* Last, so that a handler has the least time in which to go unnoticed. */
	if (signal_counts.to_program != call->counts.to_program)
		return false;
	errno = call->saved_errno;
	return true;
}

/* Both round up, and give 0 once the timeout has expired. */
static long get_remaining(const struct blocking_call *call, long timeout, uint64_t unit_ns)
{
	return timeout > 0 ? MAX(timeout - (long)(call->elapsed_ns / unit_ns), 0) : timeout;
}

static const struct timespec *get_remaining_time(struct blocking_call *call,
						 const struct timespec *timeout)
{
	if (!timeout || !call->elapsed_ns)
		return timeout;

	struct timespec elapsed = timespec_of(call->elapsed_ns);
	bool borrows = timeout->tv_nsec < elapsed.tv_nsec;

	call->remaining = (struct timespec){
		timeout->tv_sec - elapsed.tv_sec - borrows,
		timeout->tv_nsec - elapsed.tv_nsec + (borrows ? (long)NS_PER_SECOND : 0),
	};
	if (call->remaining.tv_sec < 0)
		call->remaining = (struct timespec){};
	return &call->remaining;
}

#define REMAINING_MS ((int)get_remaining(&call, timeout, NS_PER_MS))
#define REMAINING_TIME get_remaining_time(&call, timeout)

/* clang-format off */
/* Each has its type, name, parameters, whether its timeout is relative, and its arguments. */
#define CALLS_THAT_SET_ERRNO(X) \
	X(int, poll, (struct pollfd *a, nfds_t b, int timeout), timeout > 0, (a, b, REMAINING_MS)) \
	X(int, __poll_chk, (struct pollfd *a, nfds_t b, int timeout, size_t c), timeout > 0, \
	  (a, b, REMAINING_MS, c)) \
	X(int, ppoll, (struct pollfd *a, nfds_t b, const struct timespec *timeout, const sigset_t *c), \
	  timeout, (a, b, REMAINING_TIME, c)) \
	X(int, __ppoll_chk, \
	  (struct pollfd *a, nfds_t b, const struct timespec *timeout, const sigset_t *c, size_t d), \
	  timeout, (a, b, REMAINING_TIME, c, d)) \
	/* Linux updates the timeout. */ \
	X(int, select, (int a, fd_set *b, fd_set *c, fd_set *d, struct timeval *e), false, \
	  (a, b, c, d, e)) \
	X(int, pselect, \
	  (int a, fd_set *b, fd_set *c, fd_set *d, const struct timespec *timeout, const sigset_t *e), \
	  timeout, (a, b, c, d, REMAINING_TIME, e)) \
	X(int, epoll_wait, (int a, struct epoll_event *b, int c, int timeout), timeout > 0, \
	  (a, b, c, REMAINING_MS)) \
	X(int, epoll_pwait, (int a, struct epoll_event *b, int c, int timeout, const sigset_t *d), \
	  timeout > 0, (a, b, c, REMAINING_MS, d)) \
	X(int, epoll_pwait2, \
	  (int a, struct epoll_event *b, int c, const struct timespec *timeout, const sigset_t *d), \
	  timeout, (a, b, c, REMAINING_TIME, d)) \
	X(int, usleep, (useconds_t timeout), true, \
	  ((useconds_t)get_remaining(&call, timeout, NS_PER_US))) \
	X(int, pause, (void), false, ()) \
	X(int, sigsuspend, (const sigset_t *a), false, (a)) \
	X(int, sigwaitinfo, (const sigset_t *a, siginfo_t *b), false, (a, b)) \
	X(int, sigtimedwait, (const sigset_t *a, siginfo_t *b, const struct timespec *timeout), \
	  timeout, (a, b, REMAINING_TIME)) \
	X(int, sem_timedwait, (sem_t *a, const struct timespec *b), false, (a, b)) \
	X(int, sem_clockwait, (sem_t *a, clockid_t b, const struct timespec *c), false, (a, b, c)) \
	/* With SO_RCVTIMEO or SO_SNDTIMEO, whose timeout starts over. */ \
	X(ssize_t, recv, (int a, void *b, size_t c, int d), false, (a, b, c, d)) \
	X(ssize_t, recvfrom, (int a, void *b, size_t c, int d, __SOCKADDR_ARG e, socklen_t *f), \
	  false, (a, b, c, d, e, f)) \
	X(ssize_t, recvmsg, (int a, struct msghdr *b, int c), false, (a, b, c)) \
	X(ssize_t, send, (int a, const void *b, size_t c, int d), false, (a, b, c, d)) \
	X(ssize_t, sendto, \
	  (int a, const void *b, size_t c, int d, __CONST_SOCKADDR_ARG e, socklen_t f), false, \
	  (a, b, c, d, e, f)) \
	X(ssize_t, sendmsg, (int a, const struct msghdr *b, int c), false, (a, b, c)) \
	X(int, accept, (int a, __SOCKADDR_ARG b, socklen_t *c), false, (a, b, c)) \
	X(int, accept4, (int a, __SOCKADDR_ARG b, socklen_t *c, int d), false, (a, b, c, d)) \
	X(ssize_t, msgrcv, (int a, void *b, size_t c, long d, int e), false, (a, b, c, d, e)) \
	X(int, msgsnd, (int a, const void *b, size_t c, int d), false, (a, b, c, d)) \
	X(int, semop, (int a, struct sembuf *b, size_t c), false, (a, b, c)) \
	X(int, semtimedop, (int a, struct sembuf *b, size_t c, const struct timespec *timeout), \
	  timeout, (a, b, c, REMAINING_TIME))

/* Each has its name, parameters, test for an interruption, and arguments. */
#define SLEEPS(X) \
	X(nanosleep, (const struct timespec *duration, struct timespec *unslept), \
	  result < 0 && errno == EINTR, (duration, &call.remaining)) \
	X(thrd_sleep, (const struct timespec *duration, struct timespec *unslept), result == -1, \
	  (duration, &call.remaining))

/* NOLINTBEGIN(bugprone-macro-parentheses): `arguments` has its own */
#define DEFINE_CALL(type, name, parameters, has_relative_timeout, arguments) \
	DEFINE_NEXT(name); \
	EXPORT type name parameters \
	{ \
		for (struct blocking_call call = begin_call(has_relative_timeout);;) { \
			type result = NEXT(name) arguments; \
			if (LIKELY(result >= 0) || errno != EINTR || !should_continue(&call)) \
				return result; \
		} \
	}

#define DEFINE_SLEEP(name, parameters, is_interrupted, arguments) \
	DEFINE_NEXT(name); \
	EXPORT int name parameters \
	{ \
		for (struct blocking_call call = begin_call(false);; duration = &call.remaining) { \
			int result = NEXT(name) arguments; \
			if (!(is_interrupted) || !should_continue_sleep(&call, unslept)) \
				return result; \
		} \
	}
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

static bool should_continue_sleep(struct blocking_call *call, struct timespec *unslept)
{
	if (should_continue(call))
		return true;
	if (unslept)
		*unslept = call->remaining;
	return false;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
CALLS_THAT_SET_ERRNO(DEFINE_CALL)
SLEEPS(DEFINE_SLEEP)
DEFINE_NEXT(clock_nanosleep);
DEFINE_NEXT(sleep);
DEFINE_NEXT(syscall);

EXPORT int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
			   struct timespec *unslept)
{
	bool is_relative = !(flags & TIMER_ABSTIME);

	for (struct blocking_call call = begin_call(false);;) {
		int error = NEXT(clock_nanosleep)(clock, flags, time, &call.remaining);

		if (error != EINTR ||
		    !should_continue_sleep(&call, is_relative ? unslept : nullptr))
			return error;
		if (is_relative)
			time = &call.remaining;
	}
}

/* Its result cannot tell an interruption in the last second from success, but the counts can. */
EXPORT unsigned sleep(unsigned seconds)
{
	struct blocking_call call = begin_call(true);
	struct timespec unslept = {.tv_sec = NEXT(sleep)(seconds)};

	if (errno == EINTR && should_continue(&call) &&
	    nanosleep(get_remaining_time(&call, &(struct timespec){.tv_sec = seconds}), &unslept) ==
		    0)
		return 0;
	return (unsigned)unslept.tv_sec;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

#define RESOLVE_CALL(type, name, ...) NEXT_RESOLVE(name);
#define RESOLVE_SLEEP(name, ...) NEXT_RESOLVE(name);

void blocking_calls_init(void)
{
	CALLS_THAT_SET_ERRNO(RESOLVE_CALL)
	SLEEPS(RESOLVE_SLEEP)
	NEXT_RESOLVE(clock_nanosleep);
	NEXT_RESOLVE(sleep);
	NEXT_RESOLVE(syscall);
}

enum timeout_kind {
	TIMEOUT_UNCHANGED, /* there is none, it is absolute, or the kernel updates it */
	TIMEOUT_MS,
	TIMEOUT_TIMESPEC,
};

static const struct blocking_syscall {
	long number;
	enum timeout_kind timeout_kind;
	int timeout_index;
} blocking_syscalls[] = {
	{SYS_futex, TIMEOUT_TIMESPEC, 3},
	{SYS_ppoll, TIMEOUT_UNCHANGED, 0},
	{SYS_pselect6, TIMEOUT_UNCHANGED, 0},
	{SYS_epoll_pwait, TIMEOUT_MS, 3},
	{SYS_rt_sigtimedwait, TIMEOUT_TIMESPEC, 2},
	{SYS_io_getevents, TIMEOUT_TIMESPEC, 4},
#ifdef SYS_poll
	{SYS_poll, TIMEOUT_MS, 2},
	{SYS_select, TIMEOUT_UNCHANGED, 0},
	{SYS_epoll_wait, TIMEOUT_MS, 3},
#endif
};

static const struct blocking_syscall *find_blocking_syscall(long number)
{
	for (size_t i = 0; i < ARRAY_SIZE(blocking_syscalls); i++) {
		if (blocking_syscalls[i].number == number)
			return &blocking_syscalls[i];
	}
	return nullptr;
}

bool syscall_may_block(long number)
{
	return find_blocking_syscall(number) != nullptr;
}

long blocking_calls_run_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	long passed[] = {a, b, c, d, e, f};
	const struct blocking_syscall *blocking = find_blocking_syscall(number);
	bool is_relative = number != SYS_futex || (b & FUTEX_CMD_MASK) == FUTEX_WAIT;
	enum timeout_kind kind = is_relative ? blocking->timeout_kind : TIMEOUT_UNCHANGED;
	long timeout = passed[blocking->timeout_index];

	for (struct blocking_call call = begin_call(kind != TIMEOUT_UNCHANGED && timeout);;) {
		long result = NEXT(syscall)(number, passed[0], passed[1], passed[2], passed[3],
					    passed[4], passed[5]);

		if (LIKELY(result != -1) || errno != EINTR || !should_continue(&call))
			return result;
		if (kind == TIMEOUT_MS)
			passed[blocking->timeout_index] =
				get_remaining(&call, (int)timeout, NS_PER_MS);
		else if (kind == TIMEOUT_TIMESPEC)
			passed[blocking->timeout_index] =
				(long)get_remaining_time(&call, (const struct timespec *)timeout);
	}
}
