/* The ways out of a process image that run no destructor, and the ways into a new one. */
#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "libprof/process/job_abort.h"
#include "libprof/process/lifecycle.h"
#include "libprof/process/preload.h"
#include "libprof/process/signal_masks.h"
#include "libprof/process/signals.h"
#include "libprof/support/images.h"
#include "libprof/support/interpose.h"
#include "libprof/unwind/modules.h"

DEFINE_NEXT(_exit);
DEFINE_NEXT(execve);
DEFINE_NEXT(execvpe);
DEFINE_NEXT(fexecve);
DEFINE_NEXT(posix_spawn);
DEFINE_NEXT(posix_spawnp);
DEFINE_NEXT(daemon);

void exit_hooks_init(void)
{
	NEXT_RESOLVE(_exit);
	NEXT_RESOLVE(execve);
	NEXT_RESOLVE(execvpe);
	NEXT_RESOLVE(fexecve);
	NEXT_RESOLVE(posix_spawn);
	NEXT_RESOLVE(posix_spawnp);
	NEXT_RESOLVE(daemon);
}

EXPORT void _exit(int status)
{
	lifecycle_save(END_EXIT);
	NEXT(_exit)(status);
	unreachable();
}

EXPORT void _Exit(int status)
{
	_exit(status);
}

EXPORT int daemon(int keep_directory, int keep_streams)
{
	lifecycle_save(END_EXIT);
	return NEXT(daemon)(keep_directory, keep_streams);
}

/* RTLD_NEXT misses a library that was opened with RTLD_LOCAL, as by Python. Its user does not. */
static void *find_hidden(const char *name, const void *caller, const void *ours)
{
	void *function = dlsym(RTLD_NEXT, name);
	Dl_info user;

	if (!function && dladdr(caller, &user)) {
		void *library = dlopen(user.dli_fname, RTLD_LAZY | RTLD_NOLOAD);

		function = library ? dlsym(library, name) : nullptr;
	}
	return function == ours ? nullptr : function;
}

/* A communicator is an integer or a pointer, and fits one register either way. */
typedef int mpi_abort_function(uintptr_t communicator, int status);

/* MPICH's launcher answers with SIGKILL, even to the rank that asks. */
static int abort_job(mpi_abort_function *real, uintptr_t communicator, int status)
{
	if (!real)
		_exit(status);
	lifecycle_save(END_EXIT);
	job_abort_announce();

	int error = real(communicator, status);
	lifecycle_save(END_RUNNING);
	return error;
}

#define DEFINE_MPI_ABORT(name)                                                                \
	EXPORT int name(uintptr_t communicator, int status)                                   \
	{                                                                                     \
		return abort_job((mpi_abort_function *)find_hidden(                           \
					 #name, __builtin_return_address(0), (void *)(name)), \
				 communicator, status);                                       \
	}

DEFINE_MPI_ABORT(MPI_Abort)
/* Fortran's bindings call this one. */
DEFINE_MPI_ABORT(PMPI_Abort)

static void before_exec(void)
{
	lifecycle_save(END_EXEC);
	signals_around_exec(true);
}

/* The exec failed, so the profile is again that of a running process. */
static int carry_on(int result)
{
	int saved_errno = errno;

	signals_around_exec(false);
	lifecycle_save(END_RUNNING);
	errno = saved_errno;
	return result;
}

EXPORT int execve(const char *path, char *const arguments[], char *const environment[])
{
	environment = PRELOAD_FIT(environment, AT_FDCWD, path, false);
	before_exec();
	return carry_on(NEXT(execve)(path, arguments, environment));
}

EXPORT int execvpe(const char *file, char *const arguments[], char *const environment[])
{
	environment = PRELOAD_FIT(environment, AT_FDCWD, file, true);
	before_exec();
	return carry_on(NEXT(execvpe)(file, arguments, environment));
}

EXPORT int fexecve(int fd, char *const arguments[], char *const environment[])
{
	environment = PRELOAD_FIT(environment, fd, "", false);
	before_exec();
	return carry_on(NEXT(fexecve)(fd, arguments, environment));
}

/* By system call, since the C library has it only from version 2.34. */
EXPORT int execveat(int directory, const char *path, char *const arguments[],
		    char *const environment[], int flags)
{
	environment = PRELOAD_FIT(environment, directory, path, false);
	before_exec();
	return carry_on((int)syscall(SYS_execveat, directory, path, arguments, environment, flags));
}

static bool is_spawn(const char *name)
{
	return strncmp(name, "posix_spawn", strlen("posix_spawn")) == 0;
}

struct versioned_lookup {
	const char *name;
	void *function;
};

static bool resolve_import_version([[maybe_unused]] const struct image *image,
				   const struct import *import, void *argument)
{
	struct versioned_lookup *lookup = argument;

	if (import->version && strcmp(import->name, lookup->name) == 0)
		lookup->function = dlvsym(RTLD_NEXT, import->name, import->version);
	return lookup->function != nullptr;
}

/* Before glibc 2.15, a script without #! went to the shell. nullptr unless `caller` is that old. */
static typeof(posix_spawn) *find_old_spawn(const char *name, const void *current,
					   const void *caller)
{
	struct versioned_lookup lookup = {name, nullptr};
	struct image image;

	if (image_at((uintptr_t)caller, &image))
		image_find_import(&image, is_spawn, resolve_import_version, &lookup);
	if (lookup.function == current || address_in_runtime((uintptr_t)lookup.function))
		return nullptr;
	return (typeof(posix_spawn) *)lookup.function;
}

/* system() and popen() need no wrapper: they start a shell, whose exec we see. */
#define DEFINE_SPAWN(name, searches_path)                                                          \
	EXPORT int name(pid_t *child, const char *file, const posix_spawn_file_actions_t *actions, \
			const posix_spawnattr_t *attributes, char *const arguments[],              \
			char *const environment[])                                                 \
	{                                                                                          \
		environment = PRELOAD_FIT(environment, AT_FDCWD, file, searches_path);             \
		signal_masks_around_exec(true);                                                    \
		int error = NEXT(name)(child, file, actions, attributes, arguments, environment);  \
		typeof(name) *old = error == ENOEXEC ? find_old_spawn(#name, (void *)next_##name,  \
								      __builtin_return_address(0)) \
						     : nullptr;                                    \
		error = old ? old(child, file, actions, attributes, arguments, environment)        \
			    : error;                                                               \
		signal_masks_around_exec(false);                                                   \
		return error;                                                                      \
	}

DEFINE_SPAWN(posix_spawn, false)
DEFINE_SPAWN(posix_spawnp, true)

EXPORT int execv(const char *path, char *const arguments[])
{
	return execve(path, arguments, environ);
}

EXPORT int execvp(const char *file, char *const arguments[])
{
	return execvpe(file, arguments, environ);
}

static int exec_list(typeof(execve) *exec, const char *file, const char *first, va_list rest,
		     bool has_environment)
{
	size_t count = 0;
	va_list counted;

	va_copy(counted, rest);
	for (const char *argument = first; argument; argument = va_arg(counted, const char *))
		count++;
	va_end(counted);

	char **arguments = alloca((count + 1) * sizeof(*arguments));
	arguments[0] = (char *)first;
	for (size_t i = 1; i <= count; i++)
		arguments[i] = va_arg(rest, char *);
	return exec(file, arguments, has_environment ? va_arg(rest, char **) : environ);
}

#define DEFINE_LIST_EXEC(name, exec, has_environment)                             \
	EXPORT int name(const char *file, const char *first, ...)                 \
	{                                                                         \
		va_list rest;                                                     \
		va_start(rest, first);                                            \
		int result = exec_list(exec, file, first, rest, has_environment); \
		va_end(rest);                                                     \
		return result;                                                    \
	}

DEFINE_LIST_EXEC(execl, execve, false)
DEFINE_LIST_EXEC(execle, execve, true)
DEFINE_LIST_EXEC(execlp, execvpe, false)
