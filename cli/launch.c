#include "cli/launch.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "attrib/names.h"
#include "cli/installation.h"
#include "common/program.h"

char *launch_find_program(const char *name, GError **error)
{
	char *path = g_find_program_in_path(name);

	if (path)
		return path;
	if (!g_file_test(name, G_FILE_TEST_EXISTS))
		(void)fail(error, "cannot run %s: no such program; check its name and PATH", name);
	else if (g_file_test(name, G_FILE_TEST_IS_DIR))
		(void)fail(error, "cannot run %s: it is a directory; name a program", name);
	else if (access(name, X_OK) != 0)
		(void)fail(error, "cannot run %s: it is not executable; try chmod +x", name);
	else
		(void)fail(error, "cannot run %s: it is not on PATH; write ./%s", name, name);
	return nullptr;
}

static unsigned traits_as_launched(const char *path)
{
	return program_traits(path) | program_traits_from_preload(g_getenv("LD_PRELOAD"));
}

const char *launch_why_unprofiled(const char *path)
{
	unsigned traits = traits_as_launched(path);
	struct stat status;

	if (!(traits & PROGRAM_SCRIPT) && stat(path, &status) == 0 &&
	    ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
	     (status.st_mode & S_ISGID && status.st_gid != getgid())))
		return "it is setuid or setgid; profile a copy without that bit";
	if (traits & PROGRAM_32_BIT)
		return "it is a 32-bit program; build it for 64 bits";
	if (traits & PROGRAM_SANITIZED)
		return "it has a sanitizer, whose runtime must come first; build it without -fsanitize";
	/* What a static shell starts can still be profiled. */
	if (traits & PROGRAM_STATIC && !(traits & PROGRAM_SCRIPT))
		return "it is linked statically; link it without -static";
	return nullptr;
}

/* Each private link namespace takes static TLS, of which the program's plugins may need all. */
static void make_room_for_tls(void)
{
	const char *given = g_getenv("GLIBC_TUNABLES");
	g_autofree char *tunables = g_strjoin(":", "glibc.rtld.nns=5", given, nullptr);

	if (!given || !strstr(given, "glibc.rtld.nns"))
		g_setenv("GLIBC_TUNABLES", tunables, true);
}

static void append_companion(GString *list, const char *runtime, const char *name)
{
	g_string_append_printf(list, ":%.*s%s", (int)(base_name(runtime) - runtime), runtime, name);
}

bool launch_preload_runtime(const char *program, const struct settings *settings, GError **error)
{
	g_autofree char *runtime = installation_find_runtime(error);
	const char *others = g_getenv("LD_PRELOAD");

	if (!runtime)
		return false;

	/* First, so that it sees the calls that go to a preloaded allocator. */
	g_autoptr(GString) list = g_string_new(runtime);
	if (traits_as_launched(program) & PROGRAM_OTHER_ALLOCATOR)
		append_companion(list, runtime, OPERATORS_NAME);
	if (settings->times_mpi || settings->is_controlled)
		append_companion(list, runtime, MPI_NAMES_NAME);
	if (others && *others)
		g_string_append_printf(list, ":%s", others);
	make_room_for_tls();
	return g_setenv("LD_PRELOAD", list->str, true);
}

static const int write_signals[] = {SIGXFSZ, SIGPIPE};
static struct sigaction original_actions[ARRAY_SIZE(write_signals)];

void launch_ignore_write_signals(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(write_signals); i++)
		sigaction(write_signals[i], &(struct sigaction){.sa_handler = SIG_IGN},
			  &original_actions[i]);
}

void launch_exec(const char *path, char **arguments)
{
	for (size_t i = 0; i < ARRAY_SIZE(write_signals); i++)
		sigaction(write_signals[i], &original_actions[i], nullptr);
	/* With a slash in the path it searches nothing, but still runs a script that has no #!. */
	execvp(path, arguments);

	int cause = errno;
	launch_ignore_write_signals();
	errno = cause;
}

/* The terminal signals the whole process group, and so the child already. */
static void forward_until_exit(pid_t child, const sigset_t *awaited, int *status)
{
	siginfo_t info;

	while (waitpid(child, status, WNOHANG) == 0) {
		if (sigwaitinfo(awaited, &info) > 0 && info.si_signo != SIGCHLD &&
		    info.si_code <= 0 && info.si_pid != child)
			kill(child, info.si_signo);
	}
}

int launch_and_wait(int (*start)(void *), void *argument)
{
	struct sigaction on_child, by_default = {.sa_handler = SIG_DFL};
	pid_t parent = getpid();
	sigset_t awaited, mask;
	int status = -1;

	/* All but those of job control, so that both processes stop and go on together. */
	sigfillset(&awaited);
	sigdelset(&awaited, SIGTSTP);
	sigdelset(&awaited, SIGTTIN);
	sigdelset(&awaited, SIGTTOU);
	sigprocmask(SIG_BLOCK, &awaited, &mask);
	sigaction(SIGCHLD, &by_default, &on_child);

	pid_t child = fork();
	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		sigaction(SIGCHLD, &on_child, nullptr);
		sigprocmask(SIG_SETMASK, &mask, nullptr);
		_exit(getppid() == parent ? start(argument) : EXIT_FAILURE);
	}
	if (child > 0)
		forward_until_exit(child, &awaited, &status);
	return status;
}

int launch_and_go_on(int (*start)(void *), void *argument)
{
	struct sigaction on_child;
	sigset_t mask;

	sigprocmask(SIG_BLOCK, nullptr, &mask);
	sigaction(SIGCHLD, nullptr, &on_child);

	int status = launch_and_wait(start, argument), cause = errno;
	sigaction(SIGCHLD, &on_child, nullptr);
	sigprocmask(SIG_SETMASK, &mask, nullptr);
	errno = cause;
	return status;
}

const char *launch_describe_end(int status)
{
	return WIFSIGNALED(status) ? intern_printf("died of signal %d", WTERMSIG(status))
				   : intern_printf("exited with status %d", WEXITSTATUS(status));
}

void launch_exit_like(int status)
{
	if (WIFSIGNALED(status)) {
		sigset_t fatal;

		/* The program's core file must not be replaced by ours. */
		prctl(PR_SET_DUMPABLE, 0);
		sigemptyset(&fatal);
		sigaddset(&fatal, WTERMSIG(status));
		signal(WTERMSIG(status), SIG_DFL);
		sigprocmask(SIG_UNBLOCK, &fatal, nullptr);
		raise(WTERMSIG(status));
	}
	_exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}
