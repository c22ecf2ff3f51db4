#include "libprof/probes/resolver.h"

#include <limits.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>

#include "common/filter_table.h"
#include "libprof/process/lifecycle.h"
#include "libprof/support/companions.h"
#include "libprof/support/private_descriptors.h"
#include "libprof/support/sys.h"
#include "libprof/support/text.h"

#define LIBRARY_PATH "LD_LIBRARY_PATH"

static char resolver_path[PATH_MAX];
static const char *environment[2];

void resolver_init(void)
{
	const char *library_path = environment_get(LIBRARY_PATH);

	companion_get_path(RESOLVER_NAME, resolver_path);

	size_t size = library_path ? sizeof(LIBRARY_PATH "=") + strlen(library_path) : 0;
	char *variable = size ? pages_alloc(size) : nullptr;
	if (variable) {
		text_append(variable, size, LIBRARY_PATH "=");
		text_append(variable, size, library_path);
	}
	environment[0] = variable;
}

bool resolver_can_run(void)
{
	return can_create_process() && !SYSCALL_IS_FORBIDDEN(execve);
}

static int exec_resolver(void *arguments)
{
	sys(prctl, PR_SET_PDEATHSIG, SIGKILL);
	for (int fd = 0; fd <= 2; fd++)
		sys(openat, AT_FDCWD, "/dev/null", O_RDWR);
	sys(execve, resolver_path, arguments, environment);
	return 1;
}

/*
 * A process that has called execve() sends SIGCHLD at its end, and wait() finds it. So the
 * resolver's parent is this process, which does neither. It ignores SIGCHLD, which keeps the
 * resolver's time out of the program's RUSAGE_CHILDREN.
 */
static int supervise_resolver(void *arguments)
{
	/* The kernel's struct sigaction starts with the handler. */
	const uintptr_t ignore_action[4] = {(uintptr_t)SIG_IGN};

	sys_signal_mask(SIG_SETMASK, ~0ULL);
	sys(prctl, PR_SET_PDEATHSIG, SIGKILL);
	sys(rt_sigaction, SIGCHLD, ignore_action, 0, sizeof(uint64_t));
	if (descriptors_leave_table())
		run_child_process(exec_resolver, arguments, SIGCHLD);
	return 0;
}

void resolver_run(const struct module *module, const char *table_path)
{
	const char *arguments[] = {resolver_path,    settings.probe_file, module->path,
				   module->build_id, table_path,	  nullptr};

	run_child_process(supervise_resolver, (void *)arguments, CLONE_FILES);
}
