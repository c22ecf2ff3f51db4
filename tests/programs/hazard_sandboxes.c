/* Programs that confine themselves, or that are started by one that has. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

#define NOBODY 65534

KEEP void work(void)
{
	wait_on(malloc(BIG), BIG, 0.15); /* @work */
	NO_TAIL_CALL;
}

KEEP void work_confined(void)
{
	/* Another size, or the compiler would merge the two functions. */
	wait_on(malloc(BIG + 1), BIG, 0.15); /* @confined */
	NO_TAIL_CALL;
}

static void require(int has_succeeded)
{
	if (!has_succeeded) {
		puts("this scenario needs root");
		exit(77);
	}
}

static void run_in_child(void (*function)(void))
{
	pid_t child = fork();
	int status;

	if (child == 0) {
		function();
		exit(0);
	}
	MUST(wait(&status) == child && status == 0);
	MUST(wait(NULL) < 0 && errno == ECHILD);
}

KEEP void changes_user(void)
{
	require(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
	work_confined();
	MUST(waitpid(-1, NULL, __WALL) < 0 && errno == ECHILD);
}

KEEP void changes_user_by_system_call(void)
{
	require(syscall(SYS_setresuid, NOBODY, NOBODY, NOBODY) == 0);
	work_confined();
}

static void enter_root(const char *directory)
{
	mkdir(directory, 0700);
	if (chroot(directory) != 0 || chdir("/") != 0)
		require(0);
}

KEEP void changes_root(void)
{
	enter_root("jail");
	work_confined();
}

KEEP void worker_changes_user(void)
{
	require(geteuid() == 0);
	run_in_child(changes_user);
}

KEEP void forks_in_jail(void)
{
	enter_root("jail");
	require(setuid(NOBODY) == 0);
	for (int fd = 3; fd < 1024; fd++)
		close(fd);
	run_in_child(work_confined);
}

KEEP void executes_as_other_user(void)
{
	require(setuid(NOBODY) == 0);
	execl("/proc/self/exe", "hazard_sandboxes", "work_confined", NULL);
	MUST(0);
}

static void change_user_and_wait(void)
{
	require(setuid(NOBODY) == 0);
	run_in_child(work_confined);
}

KEEP void subreaper_has_worker(void)
{
	MUST(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
	run_in_child(change_user_and_wait);
}

KEEP void init_process_changes_user(void)
{
	require(syscall(SYS_unshare, CLONE_NEWPID) == 0);
	run_in_child(change_user_and_wait);
}

KEEP void changes_user_after_vfork_child(void)
{
	/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
	if (vfork() == 0)
		_exit(syscall(SYS_setuid, NOBODY) != 0);
	/* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
	wait(NULL);
	changes_user();
}

/* The first child becomes the init process, with whose end the namespace would die. */
KEEP void changes_root_before_forking_init(void)
{
	require(unshare(CLONE_NEWPID) == 0);
	enter_root("/");
	run_in_child(work_confined);
}

KEEP void executes_without_environment(void)
{
	work();
	execle("/proc/self/exe", "hazard_sandboxes", "work_confined", NULL, (char *[]){NULL});
}

/* The kernel refuses it, for want of PR_SET_NO_NEW_PRIVS. */
KEEP void fails_to_install_filter(void)
{
	struct sock_filter kill_all = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS);

	MUST(geteuid() != 0 || setuid(NOBODY) == 0);
	require(!prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0));
	MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &kill_all}) < 0);
	work_confined();
}

static void execute_without_environment(void)
{
	execle("/proc/self/exe", "hazard_sandboxes", "work_confined", NULL, (char *[]){NULL});
}

KEEP void child_gets_new_environment(void)
{
	work();
	run_in_child(execute_without_environment);
}

KEEP void has_profiled_child(void)
{
	work();
	run_in_child(work_confined);
}

/* The second argument is the action of the filter. */
static uint32_t get_action(void)
{
	if (strcmp(program_arguments[2], "errno") == 0)
		return SCMP_ACT_ERRNO(EPERM);
	return strcmp(program_arguments[2], "trap") == 0 ? SCMP_ACT_TRAP : SCMP_ACT_KILL_PROCESS;
}

static void load_filter(uint32_t default_action, uint32_t listed_action, const int *numbers,
			size_t count)
{
	scmp_filter_ctx filter = seccomp_init(default_action);

	MUST(seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1) == 0);
	for (size_t i = 0; i < count; i++)
		MUST(seccomp_rule_add(filter, listed_action, numbers[i], 0) == 0);
	MUST(seccomp_load(filter) == 0);
}

static void allow_little(void)
{
	static const int allowed[] = {SYS_write,      SYS_mmap,		 SYS_munmap,
				      SYS_brk,	      SYS_mprotect,	 SYS_madvise,
				      SYS_futex,      SYS_clock_gettime, SYS_exit,
				      SYS_exit_group, SYS_rt_sigprocmask};

	load_filter(get_action(), SCMP_ACT_ALLOW, allowed, sizeof(allowed) / sizeof(*allowed));
}

KEEP void installs_allowlist(void)
{
	work();
	allow_little();
	work_confined();
}

static pthread_barrier_t barrier;

static void *work_throughout(void *unused)
{
	work();
	pthread_barrier_wait(&barrier);
	work_confined();
	return unused;
}

KEEP void installs_allowlist_for_threads(void)
{
	pthread_t worker;

	pthread_barrier_init(&barrier, NULL, 2);
	MUST(pthread_create(&worker, NULL, work_throughout, NULL) == 0);
	pthread_barrier_wait(&barrier);
	allow_little();
	work_confined();
	pthread_join(worker, NULL);
}

KEEP void enters_strict_mode(void)
{
	struct node *node = make_ring(malloc(BIG), BIG);

	work();
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0) {
		puts("this process has a seccomp filter already");
		exit(77);
	}
	for (int i = 0; i < 2000000; i++)
		node = node->next;
	sink = node;
	syscall(SYS_exit, 0);
}

static void forbid_optional_calls(void)
{
	static const int forbidden[] = {SYS_perf_event_open, SYS_move_pages, SYS_get_mempolicy,
					SYS_getcpu};

	load_filter(SCMP_ACT_ALLOW, get_action(), forbidden,
		    sizeof(forbidden) / sizeof(*forbidden));
}

static void forbid_needed_calls(void)
{
	static const int forbidden[] = {SYS_sigaltstack, SYS_timer_create, SYS_perf_event_open};

	load_filter(SCMP_ACT_ALLOW, get_action(), forbidden,
		    sizeof(forbidden) / sizeof(*forbidden));
}

KEEP void installs_denylist(void)
{
	forbid_optional_calls();
	work_confined();
}

/* Both run the rest of the command line. */
KEEP void starts_without_optional_calls(void)
{
	forbid_optional_calls();
	execvp(program_arguments[3], program_arguments + 3);
}

KEEP void starts_without_needed_calls(void)
{
	forbid_needed_calls();
	execvp(program_arguments[3], program_arguments + 3);
}

static long read_locked_kilobytes(void)
{
	FILE *status = fopen("/proc/self/status", "r");
	long kilobytes = -1;
	char line[256];

	while (fgets(line, sizeof(line), status)) {
		if (strncmp(line, "VmLck:", 6) == 0)
			kilobytes = strtol(line + 6, NULL, 10);
	}
	fclose(status);
	return kilobytes;
}

/* The limit leaves about 1 MB to spare. */
KEEP void locks_memory(void)
{
	const size_t limit = 8 << 20, size = 4 << 20;
	static char table[1 << 18] __attribute__((aligned(4096)));
	unsigned char residence[sizeof(table) / 4096];

	if (setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){limit, limit}) != 0) {
		puts("the limit on locked memory is below 8 MB");
		exit(77);
	}
	MUST(geteuid() != 0 || setuid(NOBODY) == 0);
	MUST(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
	MUST(mincore(table, sizeof(table), residence) == 0 &&
	     !memchr(residence, 0, sizeof(residence)));

	long before = read_locked_kilobytes();
	void *block = malloc(size); /* @locked */
	MUST(block && read_locked_kilobytes() - before >= (long)size / 1024);
	wait_on(block, size, 0.15);
	MUST(munlockall() == 0 && read_locked_kilobytes() == 0);
	sink = malloc(limit);
	MUST(mlockall(MCL_CURRENT) < 0 && errno == ENOMEM);
}

SCENARIO_MAIN(SCENARIO(work_confined), SCENARIO(changes_user),
	      SCENARIO(changes_user_by_system_call), SCENARIO(changes_root),
	      SCENARIO(worker_changes_user), SCENARIO(forks_in_jail),
	      SCENARIO(executes_as_other_user), SCENARIO(child_gets_new_environment),
	      SCENARIO(has_profiled_child), SCENARIO(installs_allowlist),
	      SCENARIO(installs_allowlist_for_threads), SCENARIO(enters_strict_mode),
	      SCENARIO(installs_denylist), SCENARIO(starts_without_optional_calls),
	      SCENARIO(starts_without_needed_calls), SCENARIO(locks_memory),
	      SCENARIO(subreaper_has_worker), SCENARIO(init_process_changes_user),
	      SCENARIO(changes_user_after_vfork_child), SCENARIO(changes_root_before_forking_init),
	      SCENARIO(executes_without_environment), SCENARIO(fails_to_install_filter))
