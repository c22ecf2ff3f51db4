#include "libprof/sandbox/memory_locks.h"

#include <string.h>
#include <sys/mman.h>

#include "libprof/process/lifecycle.h"
#include "libprof/process/workspace.h"
#include "libprof/support/interpose.h"
#include "libprof/support/private_libraries.h"
#include "libprof/support/proc_maps.h"
#include "libprof/unwind/modules.h"

DEFINE_NEXT(mlockall);

void memory_locks_init(void)
{
	NEXT_RESOLVE(mlockall);
}

struct lock_pass {
	bool is_locking; /* otherwise it only adds up the sizes */
	int lock_flags;
	size_t program_bytes;
};

static bool is_runtime_mapping(uintptr_t start, const char *line)
{
	return pages_hold(start) || address_in_runtime(start) || private_libraries_hold(start) ||
	       strstr(line, "[perf_event]");
}

static bool visit_mapping(void *argument, const char *line)
{
	struct lock_pass *pass = argument;
	uintptr_t start, end;

	if (!proc_maps_take_range(&line, &start, &end) || start >> USER_ADDRESS_BITS)
		return false;
	if (is_runtime_mapping(start, line)) {
		if (pass->is_locking)
			sys(munlock, start, end - start);
		return false;
	}
	pass->program_bytes += end - start;
	/* As in mlockall(), a mapping that cannot be populated is no error. */
	if (pass->is_locking)
		sys(mlock2, start, end - start, pass->lock_flags);
	return false;
}

static void visit_mappings(void *pass)
{
	proc_maps_read("/proc/thread-self/maps", visit_mapping, pass);
}

EXPORT int mlockall(int flags)
{
	struct lock_pass pass = {.lock_flags = flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0};
	int saved_errno = errno;

	if (flags & MCL_FUTURE)
		pages_expect_locking();
	if (flags & MCL_CURRENT && lifecycle_start() && !SYSCALL_IS_FORBIDDEN(mlock2))
		workspace_call_anyhow(visit_mappings, &pass);
	errno = saved_errno;
	if (!pass.program_bytes)
		return NEXT(mlockall)(flags);

	/* This populates nothing, and succeeds for a privileged process. */
	if (NEXT(mlockall)(MCL_CURRENT | MCL_ONFAULT | (flags & ~MCL_FUTURE)) != 0 &&
	    (errno != ENOMEM || pass.program_bytes > sys_limit(RLIMIT_MEMLOCK, 0)))
		return -1;
	errno = saved_errno;
	pass.is_locking = true;
	workspace_call_anyhow(visit_mappings, &pass);
	return flags & MCL_FUTURE ? next_mlockall(flags & ~MCL_CURRENT) : 0;
}
