#include "libprof/process/preload.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/program.h"
#include "common/settings.h"
#include "libprof/process/workspace.h"
#include "libprof/sandbox/seccomp.h"
#include "libprof/support/private_descriptors.h"
#include "libprof/support/text.h"

#define PRELOAD "LD_PRELOAD="
#define DEFAULT_PATH "/bin:/usr/bin"

/* A file that is missing here may be found after posix_spawn() has changed directory. */
#define UNSAFE_TRAITS (PROGRAM_32_BIT | PROGRAM_SANITIZED | PROGRAM_MISSING)

struct inspection {
	struct preload_target target;
	long thread_id;
	unsigned traits;
};

static bool is_executable(const char *path)
{
	struct stat status = {};

	return sys(newfstatat, AT_FDCWD, path, &status, 0) == 0 && S_ISREG(status.st_mode) &&
	       sys(faccessat, AT_FDCWD, path, X_OK) == 0;
}

/* As execvp() does. Leaves `path` empty if there is no such program. */
static void search_path(const char *file, char path[PATH_MAX])
{
	const char *list = environment_get("PATH");

	for (list = list ? list : DEFAULT_PATH;; list++) {
		const char *end = strchrnul(list, ':');
		size_t length = (size_t)(end - list);

		text_append(path, MIN(length + 1, PATH_MAX), list);
		text_append(path, PATH_MAX, length ? "/" : "");
		text_append(path, PATH_MAX, file);
		if (is_executable(path))
			return;
		path[0] = '\0';
		list = end;
		if (!*list)
			return;
	}
}

static void inspect(void *argument)
{
	struct inspection *inspection = argument;
	const struct preload_target *target = &inspection->target;
	char path[PATH_MAX] = "";

	if (target->directory != AT_FDCWD && target->file[0] != '/') {
		/* The descriptor is in the caller's table, which may not be ours. */
		text_append(path, PATH_MAX, "/proc/self/task/");
		text_append_number(path, PATH_MAX, (uint64_t)inspection->thread_id);
		text_append(path, PATH_MAX, "/fd/");
		text_append_number(path, PATH_MAX, (uint64_t)target->directory);
		text_append(path, PATH_MAX, target->file[0] ? "/" : "");
	}
	if (target->searches_path && !strchr(target->file, '/'))
		search_path(target->file, path);
	else
		text_append(path, PATH_MAX, target->file);
	inspection->traits = program_traits(path);
}

static void inspect_privately(void *inspection)
{
	with_private_descriptors(inspect, inspection);
}

static unsigned traits_of(struct preload_target target)
{
	struct inspection inspection = {target, sys(gettid), 0};

	workspace_call_anyhow(inspect_privately, &inspection);
	return inspection.traits;
}

static bool is_our_preload(const char *entry)
{
	return strncmp(entry, PRELOAD, strlen(PRELOAD)) == 0 && strstr(entry, RUNTIME_NAME);
}

/* Otherwise the loader would print an error. */
static bool is_runtime_readable(const char *entry)
{
	const char *name = strstr(entry, RUNTIME_NAME), *start = name;

	while (start > entry + strlen(PRELOAD) && start[-1] != ':' && start[-1] != ' ')
		start--;

	size_t size = (size_t)(name - start) + sizeof(RUNTIME_NAME);
	char path[MIN(size, PATH_MAX)];

	path[0] = '\0';
	text_append(path, sizeof(path), start);

	long result = *path == '/' ? sys(faccessat, AT_FDCWD, path, R_OK) : 0;
	return result != -ENOENT && result != -EACCES;
}

struct preload_change preload_plan(struct preload_target target, char *const environment[])
{
	/* For the final nullptr, and for the entry about seccomp. */
	size_t size = 2 * sizeof(char *);
	const char *list = nullptr;

	for (; environment && *environment; environment++) {
		size += sizeof(char *);
		if (is_our_preload(*environment)) {
			list = *environment;
			/* The operators' path is about as long as the runtime's. */
			size += 2 * strlen(list) + sizeof(":" OPERATORS_NAME);
		}
	}
	if (!list || !target.file)
		return (struct preload_change){};

	/* The new image inherits the seccomp filters, the user and the root directory. */
	bool is_confined = seccomp_take_vfork_filter() || syscalls_lack(NEED_SAMPLING) ||
			   !is_runtime_readable(list);
	unsigned traits = is_confined ? 0 : traits_of(target) | program_traits_from_preload(list);
	bool removes = is_confined || traits & UNSAFE_TRAITS;
	bool adds = traits & PROGRAM_OTHER_ALLOCATOR && !strstr(list, OPERATORS_NAME);

	return (struct preload_change){
		removes || adds || seccomp_get_environment_entry() ? size : 0, removes, adds};
}

/* From the directory of `runtime`, whose name starts at `base`. Returns the end of the list. */
static char *append_operators(char *to, const char *runtime, const char *base)
{
	char *end = mempcpy(to + 1, runtime, (size_t)(base - runtime));

	memcpy(end, OPERATORS_NAME, sizeof(OPERATORS_NAME));
	/* The loader would complain of a library that it cannot find. */
	if (base == runtime || sys(faccessat, AT_FDCWD, to + 1, R_OK) != 0)
		return to;
	*to = ':';
	return end + strlen(OPERATORS_NAME);
}

static bool is_companion(const char *name, size_t length)
{
	return memmem(name, length, OPERATORS_NAME, strlen(OPERATORS_NAME)) ||
	       memmem(name, length, MPI_NAMES_NAME, strlen(MPI_NAMES_NAME));
}

/* Returns the end of the copy. */
static char *copy_changed(char *to, const char *entry, struct preload_change change)
{
	bool removes = change.removes, adds = change.adds_operators && !removes;

	to = mempcpy(to, PRELOAD, strlen(PRELOAD));
	for (const char *name = entry + strlen(PRELOAD); *name;) {
		size_t length = strcspn(name, ": ");
		const char *runtime = memmem(name, length, RUNTIME_NAME, strlen(RUNTIME_NAME));
		bool is_kept = !removes || !(runtime || is_companion(name, length));

		if (is_kept)
			to = mempcpy(to, name, length);
		if (runtime && adds) {
			to = append_operators(to, name, runtime);
			adds = false;
		}
		name += length;
		if (*name && is_kept)
			*to++ = *name;
		name += *name != '\0';
	}
	*to = '\0';
	return to + 1;
}

char *const *preload_apply(struct preload_change change, char *const environment[], void *memory)
{
	const char *seccomp_entry = seccomp_get_environment_entry();
	char **copy = memory;
	size_t count = 0, copied_count = 0;

	while (environment[count])
		count++;

	char *text = (char *)(copy + count + 2);
	for (size_t i = 0; i < count; i++) {
		if (is_our_preload(environment[i])) {
			copy[copied_count++] = text;
			text = copy_changed(text, environment[i], change);
		} else if (!seccomp_entry ||
			   strncmp(environment[i], ENV_SECCOMP "=", sizeof(ENV_SECCOMP)) != 0) {
			copy[copied_count++] = environment[i];
		}
	}
	copy[copied_count++] = (char *)seccomp_entry;
	copy[copied_count] = nullptr;
	return copy;
}
