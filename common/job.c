/*
 * Launchers nest, and a rank inherits the variables of the outer ones, with values that differ
 * between nodes. The environment does not tell which launcher is innermost, but the process tree
 * does.
 */
#include "common/job.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "common/proc_files.h"
#include "common/settings.h"

#define MAX_KEY_VARIABLES 3
#define MAX_DAEMON_NAMES 2
#define MAX_FRONT_END_NAMES 5
#define HYDRA_PROXY "hydra_pmi_proxy"

struct launcher {
	const char *rank_variable, *size_variable;
	const char *key_variables[MAX_KEY_VARIABLES];
	/* Processes that start ranks. A daemon is never a rank itself, but a front end can be. */
	const char *daemon_names[MAX_DAEMON_NAMES], *front_end_names[MAX_FRONT_END_NAMES];
};

/* In the order of precedence that applies where the process tree is not visible. */
enum launcher_kind {
	LAUNCHER_OPEN_MPI,
	LAUNCHER_MVAPICH,
	LAUNCHER_PALS,
	LAUNCHER_FLUX,
	LAUNCHER_PMI,
	LAUNCHER_PMI_PORT,
	LAUNCHER_PMIX,
	LAUNCHER_SLURM,
	LAUNCHER_COUNT,
};

static const struct launcher launchers[LAUNCHER_COUNT] = {
	[LAUNCHER_OPEN_MPI] = {"OMPI_COMM_WORLD_RANK",
			       "OMPI_COMM_WORLD_SIZE",
			       {"OMPI_MCA_orte_precondition_transports", "OMPI_MCA_ess_base_jobid",
				"PMIX_NAMESPACE"},
			       {"orted", "prted"},
			       {"mpirun", "mpiexec", "orterun", "prterun", "prte"}},
	[LAUNCHER_MVAPICH] = {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", {}, {}, {}},
	[LAUNCHER_PALS] = {"PALS_RANKID", "PMI_SIZE", {"PALS_APID"}, {}, {}},
	[LAUNCHER_FLUX] = {"FLUX_TASK_RANK",
			   "FLUX_JOB_SIZE",
			   {"FLUX_JOB_ID", "FLUX_JOB_ID_PATH"},
			   {"flux-shell"},
			   {}},
	[LAUNCHER_PMI] = {"PMI_RANK", "PMI_SIZE", {"PMI_JOBID"}, {HYDRA_PROXY}, {}},
	/* `mpiexec -pmi-port` sets no size, so any PMI_SIZE is an outer launcher's. */
	[LAUNCHER_PMI_PORT] = {"PMI_ID", nullptr, {"PMI_JOBID"}, {HYDRA_PROXY}, {}},
	[LAUNCHER_PMIX] = {"PMIX_RANK", "PMI_SIZE", {"PMIX_NAMESPACE"}, {}, {}},
	[LAUNCHER_SLURM] = {"SLURM_PROCID",
			    "SLURM_STEP_NUM_TASKS",
			    {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"},
			    {},
			    {}},
};

/* The nearest ancestor that is a known launcher. All zero if there is none. */
struct ancestor {
	const struct launcher *launcher;
	pid_t pid;
	pid_t task_pid; /* its child: this process or an ancestor of it */
};

struct identity {
	struct job job;
	uint64_t key;
};

/* Returns -1 if `variable` is nullptr, unset or not a non-negative number. */
static int32_t get_number(const char *variable)
{
	const char *text = variable ? environment_get(variable) : nullptr;
	char *end;

	if (!text)
		return -1;

	long number = strtol(text, &end, 10);
	return !*end && number >= 0 && number <= INT32_MAX ? (int32_t)number : -1;
}

static bool has_rank(const struct launcher *launcher)
{
	return get_number(launcher->rank_variable) >= 0;
}

/* Compares up to a dot, as in mpirun.openmpi. */
static bool contains_name(const char *const *names, size_t count, const char *name)
{
	size_t length = strcspn(name, ".");

	for (size_t i = 0; i < count && names[i]; i++) {
		if (strlen(names[i]) == length && memcmp(names[i], name, length) == 0)
			return true;
	}
	return false;
}

static bool is_daemon_name(const char *name)
{
	for (size_t i = 0; i < LAUNCHER_COUNT; i++) {
		if (contains_name(launchers[i].daemon_names, MAX_DAEMON_NAMES, name))
			return true;
	}
	return false;
}

/* In reverse order: if Hydra has set PMI_ID, any PMI_RANK is an outer launcher's. */
static const struct launcher *find_launcher_by_name(const char *name)
{
	for (size_t i = LAUNCHER_COUNT; i--;) {
		const struct launcher *launcher = &launchers[i];

		if ((contains_name(launcher->daemon_names, MAX_DAEMON_NAMES, name) ||
		     contains_name(launcher->front_end_names, MAX_FRONT_END_NAMES, name)) &&
		    has_rank(launcher))
			return launcher;
	}
	return nullptr;
}

/* slurmstepd belongs to root, so /proc may hide it. SLURM_TASK_PID identifies its child. */
static struct ancestor find_launcher_ancestor(pid_t parent)
{
	pid_t slurm_task_pid = get_number("SLURM_TASK_PID");
	struct proc_stat stat;

	for (pid_t child = getpid(); parent > 0; child = parent, parent = stat.parent) {
		if (child == slurm_task_pid)
			return (struct ancestor){&launchers[LAUNCHER_SLURM], parent, child};
		if (!proc_read_stat(parent, &stat))
			break;

		const struct launcher *launcher = find_launcher_by_name(stat.name);
		if (launcher)
			return (struct ancestor){launcher, parent, child};
	}
	return (struct ancestor){};
}

static bool is_slurm_pmix_server(void)
{
	static const char prefix[] = "slurm.pmix.";
	const char *name = environment_get("PMIX_NAMESPACE");

	return name && strncmp(name, prefix, strlen(prefix)) == 0;
}

/* The first launcher whose variables are set, or nullptr. */
static const struct launcher *find_launcher_by_precedence(void)
{
	for (size_t i = 0; i < LAUNCHER_COUNT; i++) {
		if (has_rank(&launchers[i]) && !(i == LAUNCHER_PMIX && is_slurm_pmix_server() &&
						 has_rank(&launchers[LAUNCHER_SLURM])))
			return &launchers[i];
	}
	return nullptr;
}

/* A launcher with an unknown process name shows by a rank variable that the task did not have. */
static const struct launcher *find_launcher_below(const struct ancestor *ancestor)
{
	for (size_t i = 0; i < LAUNCHER_COUNT && ancestor->task_pid != getpid(); i++) {
		const char *variable = launchers[i].rank_variable;

		if (has_rank(&launchers[i]) &&
		    proc_lacks_variable(ancestor->task_pid, variable, environment_get(variable)))
			return &launchers[i];
	}
	return ancestor->launcher;
}

/*
 * SLURM_PTY_PORT alone does not tell: steps that the shell starts inherit it, and `srun --pty`
 * can start ranks. An interactive shell gives a command its own process group or, in a command
 * substitution, makes it ignore SIGTSTP.
 */
static bool is_started_by_pty_shell(const struct proc_stat *self)
{
	return environment_get("SLURM_PTY_PORT") && self->has_terminal &&
	       (self->process_group != self->session ||
		self->ignored_signals & 1ULL << (SIGTSTP - 1));
}

/* A batch script keeps the variables of the step that submitted it. */
static bool is_batch_step(pid_t slurmstepd_pid)
{
	char title[64];

	proc_read_command_line(slurmstepd_pid, title, sizeof(title));
	return strstr(title, ".batch]") != nullptr;
}

static bool is_parallel_slurm_step(const struct proc_stat *self, const struct ancestor *ancestor)
{
	return get_number(launchers[LAUNCHER_SLURM].size_variable) > 1 &&
	       !is_started_by_pty_shell(self) && !(ancestor->pid && is_batch_step(ancestor->pid));
}

static uint64_t hash_text(uint64_t seed, const char *text)
{
	return text ? XXH64(text, strlen(text), seed) : seed;
}

/*
 * MPICH's launcher sets no job ID. Its proxy's arguments have the launcher's address and the
 * number of the process group. Returns 0 for any other process.
 */
static uint64_t hash_hydra_arguments(pid_t pid)
{
	static const char *const options[] = {"--control-port", "--pgid"};
	char text[1024];
	size_t length = proc_read_command_line(pid, text, sizeof(text));
	uint64_t hash = 0;

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		size_t option_size = strlen(options[i]) + 1;
		const char *option = memmem(text, length, options[i], option_size);

		hash = hash_text(hash, option ? option + option_size : nullptr);
	}
	return hash;
}

static uint64_t compute_key(const struct launcher *launcher, const struct ancestor *ancestor)
{
	uint64_t key = ancestor->launcher == launcher ? hash_hydra_arguments(ancestor->pid) : 0;

	if (key)
		return key;
	for (size_t i = 0; i < MAX_KEY_VARIABLES && launcher->key_variables[i]; i++)
		key = hash_text(key, environment_get(launcher->key_variables[i]));
	return key;
}

static struct identity detect_identity(void)
{
	const struct identity serial = {.job.rank = -1};
	const struct launcher *launcher = find_launcher_by_precedence();
	struct proc_stat self = {};

	if (!launcher || (proc_read_stat(getpid(), &self) && is_daemon_name(self.name)))
		return serial;

	struct ancestor ancestor = find_launcher_ancestor(self.parent);
	if (ancestor.launcher)
		launcher = find_launcher_below(&ancestor);
	if (launcher == &launchers[LAUNCHER_SLURM] && !is_parallel_slurm_step(&self, &ancestor))
		return serial;

	struct job job = {get_number(launcher->rank_variable),
			  (uint32_t)MAX(get_number(launcher->size_variable), 0)};
	return (struct identity){job, hash_step(compute_key(launcher, &ancestor), job.size)};
}

static const struct identity *get_identity(void)
{
	static struct identity identity;
	static bool is_detected;

	if (!is_detected)
		identity = detect_identity();
	is_detected = true;
	return &identity;
}

struct job job_from_environment(void)
{
	return get_identity()->job;
}

uint64_t job_key(void)
{
	return get_identity()->key;
}
