#include "libprof/sandbox/seccomp.h"

#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/kcmp.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "common/settings.h"
#include "libprof/control/helper.h"
#include "libprof/process/lifecycle.h"
#include "libprof/process/output.h"
#include "libprof/process/workspace.h"
#include "libprof/sandbox/bpf.h"
#include "libprof/support/environment.h"
#include "libprof/support/private_descriptors.h"
#include "libprof/support/proc_maps.h"
#include "libprof/support/text.h"

#define MAX_LISTED_NAMES 4
#define ENTRY_PREFIX ENV_SECCOMP "="

static uint64_t filter_count;
static thread_local bool has_vfork_filter;
/* The number of filters, a colon, and a 0 or 1 for each of runtime_syscalls. */
static char environment_entry[sizeof(ENTRY_PREFIX) + 24 + RUNTIME_SYSCALL_COUNT];
static char forbidden_names[128];

static void describe_forbidden(const bool forbidden[RUNTIME_SYSCALL_COUNT])
{
	size_t count = 0;

	environment_entry[0] = forbidden_names[0] = '\0';
	text_append(environment_entry, sizeof(environment_entry), ENTRY_PREFIX);
	text_append_number(environment_entry, sizeof(environment_entry), filter_count);
	text_append(environment_entry, sizeof(environment_entry), ":");
	for (size_t i = 0; i < RUNTIME_SYSCALL_COUNT; i++) {
		text_append(environment_entry, sizeof(environment_entry), forbidden[i] ? "1" : "0");
		if (!forbidden[i] || count++ >= MAX_LISTED_NAMES)
			continue;
		text_append(forbidden_names, sizeof(forbidden_names), count > 1 ? ", " : "");
		text_append(forbidden_names, sizeof(forbidden_names), runtime_syscalls[i].name);
	}
	if (count <= MAX_LISTED_NAMES)
		return;
	text_append(forbidden_names, sizeof(forbidden_names), " and ");
	text_append_number(forbidden_names, sizeof(forbidden_names), count - MAX_LISTED_NAMES);
	text_append(forbidden_names, sizeof(forbidden_names), " more");
}

static void forbid_syscalls(const bool forbidden[RUNTIME_SYSCALL_COUNT])
{
	for (size_t i = 0; i < RUNTIME_SYSCALL_COUNT; i++)
		forbidden_syscalls[i] |= forbidden[i];
}

/* Kernels before 5.9 give only the mode. */
static bool parse_filter_count(void *count, const char *line)
{
	const char *value = strchrnul(line, '\t');

	if (strncmp(line, "Seccomp", strlen("Seccomp")) != 0 || !*value++)
		return false;

	bool is_count = line[strlen("Seccomp")] == '_';
	uint64_t number = text_take_number(&value, 10);
	*(uint64_t *)count = is_count ? number : number != 0;
	return is_count || !number;
}

static bool parse_inherited_result(bool forbidden[RUNTIME_SYSCALL_COUNT])
{
	const char *text = environment_get(ENV_SECCOMP);
	uint64_t known_count = text ? text_take_number(&text, 10) : 0;

	if (!text || *text++ != ':' || strlen(text) != RUNTIME_SYSCALL_COUNT)
		return false;
	for (size_t i = 0; i < RUNTIME_SYSCALL_COUNT; i++)
		forbidden[i] = text[i] == '1';
	if (known_count < filter_count)
		return false;
	filter_count = known_count;
	return true;
}

/* Our own filter makes every call fail, and only a fatal action of another filter overrules it. */
[[noreturn]] static void try_syscalls(size_t start, size_t end)
{
	struct sock_filter fail_all[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
	};
	struct sock_fprog program = {ARRAY_SIZE(fail_all), fail_all};

	sys(prlimit64, 0, RLIMIT_CORE, &(struct rlimit){}, 0);
	sys(prctl, PR_SET_DUMPABLE, 0);
	sys(prctl, PR_SET_NO_NEW_PRIVS, 1);

	bool is_ready = sys(prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
	for (size_t i = start; is_ready && i < end; i++) {
		if (i != SYSCALL_exit_group)
			cpu_syscall(runtime_syscalls[i].number, 0, 0, 0, 0, 0, 0);
	}
	cpu_syscall(SYS_exit_group, !is_ready, 0, 0, 0, 0, 0);
	unreachable();
}

/* Whether a child survives runtime_syscalls from `start` to `end`. It has no exit signal. */
static bool are_syscalls_allowed(size_t start, size_t end)
{
	long child = sys(clone, 0);
	int status = -1;

	if (child == 0)
		try_syscalls(start, end);
	return child > 0 && sys(wait4, child, &status, __WCLONE, 0) == child && status == 0;
}

/* The range has a forbidden call. */
static void bisect_syscalls(bool forbidden[RUNTIME_SYSCALL_COUNT], size_t start, size_t end)
{
	size_t middle = (start + end) / 2;

	if (middle == start) {
		forbidden[start] = true;
		return;
	}
	if (!are_syscalls_allowed(start, middle))
		bisect_syscalls(forbidden, start, middle);
	if (!are_syscalls_allowed(middle, end))
		bisect_syscalls(forbidden, middle, end);
}

static void find_forbidden_by_trial(bool forbidden[RUNTIME_SYSCALL_COUNT])
{
	uint64_t mask = sys_signal_mask(SIG_BLOCK, ~0ULL);
	bool can_try = can_create_process();

	if (!can_try || !are_syscalls_allowed(0, RUNTIME_SYSCALL_COUNT)) {
		/* What cannot be tried is not risked. */
		if (can_try && are_syscalls_allowed(0, 0))
			bisect_syscalls(forbidden, 0, RUNTIME_SYSCALL_COUNT);
		else
			memset(forbidden, true, RUNTIME_SYSCALL_COUNT);
	}
	sys_signal_mask(SIG_SETMASK, mask);
}

void seccomp_init(void)
{
	bool forbidden[RUNTIME_SYSCALL_COUNT] = {};

	proc_maps_read("/proc/self/status", parse_filter_count, &filter_count);
	if (!parse_inherited_result(forbidden) && filter_count) {
		forbid_syscalls(forbidden);
		find_forbidden_by_trial(forbidden);
	}
	describe_forbidden(forbidden);
	forbid_syscalls(forbidden);
}

struct new_filter {
	const struct sock_fprog *program;
	bool forbidden[RUNTIME_SYSCALL_COUNT];
	bool forbids_more;
	enum syscall_need greatest_need;
};

static void analyze_filter(void *argument)
{
	struct new_filter *filter = argument;

	for (size_t i = 0; i < RUNTIME_SYSCALL_COUNT; i++) {
		const struct syscall_info *call = &runtime_syscalls[i];

		filter->forbidden[i] = forbidden_syscalls[i] || !filter->program ||
				       bpf_forbids_syscall(filter->program, CPU_AUDIT_ARCH,
							   (uint32_t)call->number);
		filter->forbids_more |= filter->forbidden[i] && !forbidden_syscalls[i];
		if (filter->forbidden[i])
			filter->greatest_need = MAX(filter->greatest_need, call->need);
	}
	filter_count++;
	describe_forbidden(filter->forbidden);
}

/* Without either, the kernel refuses a filter. What cannot be asked counts as present. */
static bool may_install_filter(void)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct capabilities[_LINUX_CAPABILITY_U32S_3] = {};

	return sys(prctl, PR_GET_NO_NEW_PRIVS) != 0 || sys(capget, &header, capabilities) != 0 ||
	       capabilities[0].effective & CAP_TO_MASK(CAP_SYS_ADMIN);
}

bool seccomp_take_vfork_filter(void)
{
	bool result = has_vfork_filter;

	has_vfork_filter = false;
	return result;
}

void seccomp_prepare_for_filter(const struct sock_fprog *program)
{
	struct new_filter filter = {.program = program};

	if (program && !may_install_filter())
		return;
	/* A child of vfork() must leave its parent's state alone. */
	if (!lifecycle_owns_process() && sys(kcmp, sys(getpid), sys(getppid), KCMP_VM) == 0) {
		has_vfork_filter = true;
		return;
	}
	workspace_call_anyhow(analyze_filter, &filter);
	if (filter.greatest_need >= NEED_CONTROL)
		helper_stop();
	if (filter.forbids_more && lifecycle_owns_process())
		output_require_file();
	/* Even a filter that forbids nothing may refuse our files, by a call's arguments. */
	lifecycle_save(filter.greatest_need >= NEED_SAMPLING ? END_SECCOMP : END_RUNNING);
	if (filter.greatest_need >= NEED_SAMPLING)
		lifecycle_stop();
	forbid_syscalls(filter.forbidden);
	/* Another thread may be between its check and its call, and the filter may be for all. */
	if (filter.forbids_more)
		workspace_wait_for_other_threads();
}

void seccomp_export_result(void)
{
	if (filter_count)
		environment_export(ENV_SECCOMP, environment_entry + strlen(ENTRY_PREFIX));
}

const char *seccomp_get_environment_entry(void)
{
	return filter_count ? environment_entry : nullptr;
}

const char *seccomp_get_forbidden_names(void)
{
	return forbidden_names;
}
