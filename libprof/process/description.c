#include "libprof/process/description.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "libprof/control/pause.h"
#include "libprof/openmp/timing.h"
#include "libprof/process/lifecycle.h"
#include "libprof/process/thread.h"
#include "libprof/sandbox/seccomp.h"
#include "libprof/sources/sample.h"
#include "libprof/support/limits.h"
#include "libprof/support/sys.h"
#include "libprof/support/text.h"

#define COMMAND_SIZE 1024
#define MAX_CACHES 8

/* The process's clock runs on across exec(), and earlier images have counted their part. */
static struct unpaused at_start;
static uint64_t started_at_ns;
static _Atomic uint32_t terminator_pid;

static const char *read_command(void)
{
	static char command[COMMAND_SIZE];
	size_t length = sys_read_file("/proc/self/cmdline", command, sizeof(command));

	for (size_t i = 0; i + 1 < length; i++) {
		if (!command[i])
			command[i] = ' ';
	}
	return command;
}

/* 0 if it is missing. */
static uint64_t cache_fact(int cache, const char *name, char text[16])
{
	char path[80];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu0/cache/index%d/%s", cache, name);
	sys_read_file(path, text, 16);
	return strtoull(text, nullptr, 10);
}

/* The C library knows the sizes only where the processor tells them to a program. */
static uint64_t cache_bytes_by_kernel(int level)
{
	char text[16];

	for (int cache = 0; cache < MAX_CACHES; cache++) {
		cache_fact(cache, "type", text);
		if (*text != 'I' && cache_fact(cache, "level", text) == (uint64_t)level)
			return cache_fact(cache, "size", text) * 1024;
	}
	return 0;
}

void description_mark_start(void)
{
	at_start = pause_unpaused();
	started_at_ns = sys_clock_ns(CLOCK_MONOTONIC);
}

void description_init(struct process_info *info, const struct measurement *measurement)
{
	static const int cache_names[CACHE_LEVELS] = {
		_SC_LEVEL1_DCACHE_SIZE,
		_SC_LEVEL2_CACHE_SIZE,
		_SC_LEVEL3_CACHE_SIZE,
	};
	static struct utsname system;
	static char model[CPU_MODEL_SIZE];
	struct job job = job_from_environment();

	uname(&system);
	cpu_model(model);
	*info = (struct process_info){
		.run = measurement->run,
		.root_pid = (uint32_t)measurement->first_pid,
		.forbidden_syscalls = seccomp_get_forbidden_names(),
		.host = system.nodename,
		.pid = (uint32_t)getpid(),
		.rank = job.rank,
		.command = read_command(),
		.rate = settings.rate,
		.cpu_model = model,
		.page_bytes = (uint32_t)PAGE_BYTES,
		.line_bytes = (uint32_t)MAX(sysconf(_SC_LEVEL1_DCACHE_LINESIZE), 0),
	};
	if (job.rank >= 0 && job.size)
		info->ranks_expected = (uint32_t)settings_count_ranks(&settings, 0, job.size - 1);
	for (int level = 0; level < CACHE_LEVELS; level++) {
		long bytes = sysconf(cache_names[level]);

		info->cache_bytes[level] =
			bytes > 0 ? (uint64_t)bytes : cache_bytes_by_kernel(level + 1);
	}
}

uint64_t description_cpu_ns(void)
{
	return sys_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - at_start.cpu_ns;
}

uint64_t description_get_child_cpu_ns(void)
{
	struct rusage usage = {};

	/* Ranks that the user has left out are not missing. */
	if (!settings.ranks)
		sys(getrusage, RUSAGE_CHILDREN, &usage);
	return (uint64_t)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NS_PER_SECOND +
	       (uint64_t)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
}

static bool runs_same_executable(pid_t pid)
{
	char path[32] = "/proc/";
	struct stat own = {}, other = {};

	text_append_number(path, sizeof(path), (uint64_t)pid);
	text_append(path, sizeof(path), "/exe");
	return sys(newfstatat, AT_FDCWD, "/proc/thread-self/exe", &own, 0) == 0 &&
	       sys(newfstatat, AT_FDCWD, path, &other, 0) == 0 && own.st_dev == other.st_dev &&
	       own.st_ino == other.st_ino;
}

void description_record_fatal_signal(const siginfo_t *info)
{
	if (info->si_signo == SIGTERM && info->si_code == SI_USER &&
	    runs_same_executable(info->si_pid))
		terminator_pid = (uint32_t)info->si_pid;
}

void description_update(struct process_info *info)
{
	struct unpaused now = pause_unpaused();

	info->cpu_ns = now.cpu_ns - at_start.cpu_ns;
	info->user_ns = now.user_ns - at_start.user_ns;
	info->image_cpu_ns = description_cpu_ns();
	info->child_cpu_ns = description_get_child_cpu_ns();
	info->terminator_pid = terminator_pid;
	info->reached_limits = limits_describe();
	info->paused_ns = pause_length_ns();
	info->wall_ns = sys_clock_ns(CLOCK_MONOTONIC) - started_at_ns;
	info->wall_ns -= MIN(info->paused_ns, info->wall_ns);
	info->awaits_openmp = openmp_timing_awaits_regions();
	info->openmp_workers = 0;
	threads_for_each(thread)
		info->openmp_workers += thread->is_openmp_worker;
	sample_describe(info);
}

void description_after_fork(struct process_info *info)
{
	at_start = (struct unpaused){};
	started_at_ns = sys_clock_ns(CLOCK_MONOTONIC);
	info->pid = (uint32_t)getpid();
	info->exec_number = 0;
	info->end = END_RUNNING;
}
