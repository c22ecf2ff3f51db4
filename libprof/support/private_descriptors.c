#include "libprof/support/private_descriptors.h"

#include <errno.h>
#include <linux/close_range.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "libprof/process/thread.h"
#include "libprof/support/sys.h"

/* Room for the frames of this function and of clone(). */
#define STACK_GAP 1024
/* The kernel's default for fs.nr_open. */
#define MAX_DESCRIPTORS (1UL << 20)

struct call {
	void (*function)(void *);
	void *argument;
};

static int run(void *argument)
{
	const struct call *call = argument;

	call->function(call->argument);
	return 0;
}

/* An empty table where the kernel can make one: closing a copied descriptor flushes its file. */
static int run_unshared(void *argument)
{
	if (sys(close_range, 0, ~0U, CLOSE_RANGE_UNSHARE) < 0)
		sys(unshare, CLONE_FILES);
	return run(argument);
}

bool descriptors_leave_table(void)
{
	if (sys(close_range, 0, ~0U, CLOSE_RANGE_UNSHARE) == 0)
		return true;
	if (sys(unshare, CLONE_FILES) < 0)
		return false;
	for (rlim_t fd = MIN(sys_limit(RLIMIT_NOFILE, 0), MAX_DESCRIPTORS); fd--;)
		sys(close, fd);
	return true;
}

__attribute__((noinline)) int clone_and_suspend(int (*function)(void *), void *argument, int flags)
{
	void *stack = (void *)(((uintptr_t)__builtin_frame_address(0) - STACK_GAP) & ~15UL);
	int saved_errno = errno;
	/* The C library's wrapper ends the child by that call. */
	int id = SYSCALL_IS_FORBIDDEN(clone) || SYSCALL_IS_FORBIDDEN(exit)
			 ? -1
			 : clone(function, stack, flags | CLONE_VM | CLONE_VFORK, argument);

	errno = saved_errno;
	return id;
}

bool can_create_process(void)
{
	struct stat own = {}, of_children = {};

	return !SYSCALL_IS_FORBIDDEN(clone) && !SYSCALL_IS_FORBIDDEN(wait4) &&
	       sys(newfstatat, AT_FDCWD, "/proc/thread-self/ns/pid", &own, 0) == 0 &&
	       sys(newfstatat, AT_FDCWD, "/proc/thread-self/ns/pid_for_children", &of_children,
		   0) == 0 &&
	       own.st_ino == of_children.st_ino;
}

void run_child_process(int (*function)(void *), void *argument, int flags)
{
	int child = clone_and_suspend(function, argument, flags);

	while (child > 0 && sys(wait4, child, 0, __WALL, 0) == -EINTR)
		continue;
}

void with_private_descriptors(void (*function)(void *), void *argument)
{
	const int like_a_thread =
		CLONE_FILES | CLONE_FS | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM;
	struct call call = {function, argument};
	int saved_errno = errno;

	/* Unknown to the C library. If no thread can be had, data is worth the risk. */
	if (!threads_have_multiplied() || clone_and_suspend(run_unshared, &call, like_a_thread) < 0)
		run(&call);
	errno = saved_errno;
}
