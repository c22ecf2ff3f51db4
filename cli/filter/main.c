/*
 * memwhere-filter FILTER MODULE BUILD-ID TABLE: writes what a Score-P filter selects in a module.
 * The runtime starts it, with all signals blocked, and waits for it.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "attrib/filter/evaluation.h"
#include "common/filter_table.h"

#define TIMEOUT_SECONDS 120
#define MAX_DATA_BYTES (4UL << 30)

static void lower_limit(int resource, rlim_t value)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit) == 0 && limit.rlim_cur > value) {
		limit.rlim_cur = value;
		setrlimit(resource, &limit);
	}
}

/* The program waits for this process, and shares its node's memory with it. */
static void limit_resources(void)
{
	FILE *score = fopen("/proc/self/oom_score_adj", "we");
	sigset_t no_signals;

	if (score) {
		fputs("1000", score);
		fclose(score);
	}
	lower_limit(RLIMIT_CORE, 0);
	lower_limit(RLIMIT_DATA, MAX_DATA_BYTES);
	signal(SIGALRM, SIG_DFL);
	sigemptyset(&no_signals);
	sigprocmask(SIG_SETMASK, &no_signals, nullptr);
	alarm(TIMEOUT_SECONDS);
}

static bool write_table(const char *filter_path, const char *module_path, const char *build_id,
			const char *table_path, GError **error)
{
	g_autoptr(ElfFile) file = elf_file_open(module_path);

	if (!file || (*build_id && strcmp(file->build_id, build_id) != 0))
		return fail(error, "%s is unreadable, or has been replaced since it was loaded",
			    module_path);

	struct binary *binary = binary_open(g_steal_pointer(&file));
	g_autoptr(GBytes) table = evaluate_filter(filter_path, binary, error);

	binary_close(binary);
	return table && g_file_set_contents_full(table_path, g_bytes_get_data(table, nullptr),
						 (gssize)g_bytes_get_size(table),
						 G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

/*
 * One process on each node reads the module, and the others wait for its lock. It first extends the
 * lock file, so that after a crash or a timeout no later process repeats the attempt. Where the
 * file system has no locks, each process reads the module.
 */
static bool write_table_once(char **arguments, GError **error)
{
	const char *table_path = arguments[3];
	g_autofree char *directory = g_path_get_dirname(table_path);
	g_autofree char *lock_path = g_strdup_printf("%s.%s.lock", table_path, g_get_host_name());
	struct stat status;

	mkdir(directory, 0700);

	int lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (lock < 0)
		return fail(error, "cannot create %s: %s", lock_path, g_strerror(errno));

	bool is_locked = flock(lock, LOCK_EX) == 0;
	if (access(table_path, R_OK) != 0) {
		if (is_locked &&
		    (fstat(lock, &status) != 0 || status.st_size || ftruncate(lock, 1) != 0))
			return fail(error, "an earlier attempt failed; remove %s to repeat it",
				    lock_path);
		if (!write_table(arguments[0], arguments[1], arguments[2], table_path, error))
			return false;
	}
	unlink(lock_path);
	return true;
}

int main(int count, char **arguments)
{
	g_autoptr(GError) error = nullptr;

	if (count != 5) {
		fputs("Usage: " RESOLVER_NAME " FILTER MODULE BUILD-ID TABLE\n", stderr);
		return EXIT_FAILURE;
	}
	limit_resources();
	if (write_table_once(arguments + 1, &error))
		return EXIT_SUCCESS;
	fprintf(stderr, RESOLVER_NAME ": %s\n", error->message);
	return EXIT_FAILURE;
}
