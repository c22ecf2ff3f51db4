/* Each way to start the program of the second argument, a file in the directory of the third. */
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

#define NAME program_arguments[2]
#define DIRECTORY program_arguments[3]

static char path[PATH_MAX];
static char *child_arguments[] = {"child", NULL};
static pid_t child;

static void *stay(void *unused)
{
	pause();
	return unused;
}

/* With a second thread, for which the profiler must keep off the descriptor table. */
static void prepare(void)
{
	pthread_t thread;

	MUST(pthread_create(&thread, NULL, stay, NULL) == 0);
	snprintf(path, sizeof(path), "/absent::%s:/bin", DIRECTORY);
	setenv("PATH", path, 1);
	snprintf(path, sizeof(path), "%s/%s", DIRECTORY, NAME);
}

static int wait_for_child(int error)
{
	int status;

	MUST(!error && waitpid(child, &status, 0) == child);
	return status;
}

static int exec_after_vfork(void)
{
	child = vfork();
	if (child == 0) {
		execvp(NAME, child_arguments);
		_exit(1);
	}
	return wait_for_child(0);
}

#ifdef OLD_SPAWN
__asm__(".symver posix_spawn, posix_spawn@GLIBC_2.2.5");
#endif

static int spawn_elsewhere(void)
{
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addchdir_np(&actions, DIRECTORY);
	return wait_for_child(posix_spawn(&child, NAME, &actions, NULL, child_arguments, environ));
}

#define WAY(name, status)            \
	KEEP void by_##name(void)    \
	{                            \
		prepare();           \
		MUST((status) == 0); \
	}

WAY(execve, execve(path, child_arguments, environ))
WAY(execvp, execvp(NAME, child_arguments))
WAY(execlp, execlp(NAME, "child", NULL))
WAY(fexecve, fexecve(open(path, O_RDONLY), child_arguments, environ))
WAY(execveat, execveat(open(DIRECTORY, O_PATH), NAME, child_arguments, environ, 0))
WAY(vfork, exec_after_vfork())
WAY(spawn, wait_for_child(posix_spawn(&child, path, NULL, NULL, child_arguments, environ)))
WAY(spawnp, wait_for_child(posix_spawnp(&child, NAME, NULL, NULL, child_arguments, environ)))
WAY(spawn_elsewhere, spawn_elsewhere())
WAY(system, system(NAME))
WAY(system_call, syscall(SYS_execve, path, child_arguments, environ))
WAY(popen, pclose(popen(NAME, "w")))

SCENARIO_MAIN(SCENARIO(by_execve), SCENARIO(by_execvp), SCENARIO(by_execlp), SCENARIO(by_fexecve),
	      SCENARIO(by_execveat), SCENARIO(by_vfork), SCENARIO(by_spawn), SCENARIO(by_spawnp),
	      SCENARIO(by_spawn_elsewhere), SCENARIO(by_system), SCENARIO(by_popen),
	      SCENARIO(by_system_call))
