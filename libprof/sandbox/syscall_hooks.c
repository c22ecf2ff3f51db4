#include "libprof/sandbox/syscall_hooks.h"

#include <linux/seccomp.h>
#include <sys/fsuid.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "libprof/broker/client.h"
#include "libprof/control/helper.h"
#include "libprof/copies/module_copies.h"
#include "libprof/process/blocking_calls.h"
#include "libprof/process/lifecycle.h"
#include "libprof/process/signal_hooks.h"
#include "libprof/process/thread.h"
#include "libprof/sandbox/seccomp.h"
#include "libprof/support/interpose.h"
#include "libprof/support/sys.h"

/* The same on every architecture. Older headers do not name it. */
#ifndef SYS_landlock_restrict_self
#define SYS_landlock_restrict_self 446
#endif

/* Both are variadic for their callers, and pass on as many arguments as the kernel takes. */
EXPORT long syscall_hook(long number, long a, long b, long c, long d, long e,
			 long f) __asm__("syscall");
EXPORT int prctl_hook(int option, long a, long b, long c, long d) __asm__("prctl");

DEFINE_NEXT(syscall);
DEFINE_NEXT(prctl);
DEFINE_NEXT(chroot);
DEFINE_NEXT(setuid);
DEFINE_NEXT(seteuid);
DEFINE_NEXT(setreuid);
DEFINE_NEXT(setresuid);
DEFINE_NEXT(setfsuid);

void syscall_hooks_init(void)
{
	NEXT_RESOLVE(syscall);
	NEXT_RESOLVE(prctl);
	NEXT_RESOLVE(chroot);
	NEXT_RESOLVE(setuid);
	NEXT_RESOLVE(seteuid);
	NEXT_RESOLVE(setreuid);
	NEXT_RESOLVE(setresuid);
	NEXT_RESOLVE(setfsuid);
}

static void prepare_for_loss_of_access(void)
{
	int saved_errno = errno;

	/* Libraries' constructors may run before ours. */
	if (lifecycle_start()) {
		/* A module is identified by its file, when it is first seen. */
		if (this_thread) {
			modules_refresh_from_hook(this_thread);
			module_copies_rescan(this_thread);
		}
		lifecycle_ensure_file();
		broker_start();
	}
	errno = saved_errno;
}

static void prepare_for_user(uid_t effective_user)
{
	if (effective_user != (uid_t)-1 && lifecycle_start() &&
	    effective_user != (uid_t)sys(geteuid))
		prepare_for_loss_of_access();
}

EXPORT int setuid(uid_t user)
{
	prepare_for_user(user);
	return NEXT(setuid)(user);
}

EXPORT int seteuid(uid_t user)
{
	prepare_for_user(user);
	return NEXT(seteuid)(user);
}

EXPORT int setreuid(uid_t real_user, uid_t effective_user)
{
	prepare_for_user(effective_user);
	return NEXT(setreuid)(real_user, effective_user);
}

EXPORT int setresuid(uid_t real_user, uid_t effective_user, uid_t saved_user)
{
	prepare_for_user(effective_user);
	return NEXT(setresuid)(real_user, effective_user, saved_user);
}

EXPORT int setfsuid(uid_t user)
{
	prepare_for_user(user);
	return NEXT(setfsuid)(user);
}

EXPORT int chroot(const char *path)
{
	prepare_for_loss_of_access();
	return NEXT(chroot)(path);
}

/* Libraries test for a feature with a null filter, or with flags that the strict mode refuses. */
static void prepare_for_seccomp(bool is_strict, const struct sock_fprog *filter)
{
	if (is_strict || (filter && filter->filter && filter->len && filter->len <= BPF_MAXINSNS)) {
		int saved_errno = errno;

		/* Libraries' constructors may run before ours, which must not come too late. */
		if (lifecycle_start())
			seccomp_prepare_for_filter(is_strict ? nullptr : filter);
		errno = saved_errno;
	}
}

static void prepare_for_prctl(long option, long mode, long filter)
{
	/*
	 * Capabilities belong to a thread. The C library repeats setuid() and its kin on the
	 * control thread, and aborts if the results differ.
	 */
	if ((int)option == PR_SET_KEEPCAPS || (int)option == PR_SET_SECUREBITS)
		helper_stop();
	/* A broker that a descendant started would become this process's child. */
	if ((int)option == PR_SET_CHILD_SUBREAPER && mode)
		broker_start_if_privileged();
	if ((int)option == PR_SET_SECCOMP)
		prepare_for_seccomp((int)mode == SECCOMP_MODE_STRICT,
				    (int)mode == SECCOMP_MODE_FILTER ? (const void *)filter
								     : nullptr);
}

int prctl_hook(int option, long a, long b, long c, long d)
{
	NEXT(prctl);
	prepare_for_prctl(option, a, b);
	return next_prctl(option, a, b, c, d);
}

/* Everything that a call needs beforehand. */
static void prepare_for_syscall(long number, long a, long b, long c)
{
	switch (number) {
	case SYS_seccomp:
		prepare_for_seccomp((int)a == SECCOMP_SET_MODE_STRICT && !(int)b && !c,
				    (int)a == SECCOMP_SET_MODE_FILTER ? (const void *)c : nullptr);
		break;
	case SYS_prctl:
		prepare_for_prctl(a, b, c);
		break;
	case SYS_setuid:
	case SYS_setfsuid:
		prepare_for_user((uid_t)a);
		break;
	case SYS_setreuid:
	case SYS_setresuid:
		prepare_for_user((uid_t)b);
		break;
	case SYS_chroot:
	case SYS_pivot_root:
	case SYS_landlock_restrict_self:
		prepare_for_loss_of_access();
		break;
	case SYS_exit_group:
		lifecycle_save(END_EXIT);
		break;
	default:
		break;
	}
}

long syscall_hook(long number, long a, long b, long c, long d, long e, long f)
{
	typeof(syscall_hook) *next = (typeof(syscall_hook) *)(void (*)(void))NEXT(syscall);

	if (syscall_may_block(number))
		return blocking_calls_run_syscall(number, a, b, c, d, e, f);
	if (signal_hooks_handle_syscall(number, a, d))
		return signal_hooks_run_syscall(number, a, b, c);
	if (number == SYS_mlockall)
		return mlockall((int)a);
	prepare_for_syscall(number, a, b, c);
	/* clone and vfork return on another stack, or twice, so no frame of ours may be left. */
	__attribute__((musttail)) return next(number, a, b, c, d, e, f);
}

/* The linker binds the runtime's own calls of syscall(), from the code in common/, to this. */
long run_own_syscall(long number, long a, long b, long c, long d, long e,
		     long f) __asm__("__wrap_syscall");

long run_own_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	long result = syscall_number_is_forbidden(number) ? -EPERM
							  : cpu_syscall(number, a, b, c, d, e, f);

	if (sys_failed(result))
		errno = (int)-result;
	return sys_failed(result) ? -1 : result;
}
