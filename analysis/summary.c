#include "analysis/summary.h"

#include <inttypes.h>

#include "analysis/behaviour/pattern.h"
#include "analysis/missing_time.h"
#include "analysis/time/probe_warnings.h"

/* Less than either is the start-up of processes, and commands too short to be sampled. */
#define NOTABLE_MISSING_SECONDS 0.1
#define NOTABLE_MISSING_SHARE 0.05

static void warn(struct summary *summary, const char *warning)
{
	g_ptr_array_add(summary->warnings, (void *)warning);
}

static void mark_incomplete(struct summary *summary, const char *reason)
{
	summary->is_complete = false;
	warn(summary, reason);
}

static const char *format_process_name(const struct process_info *info)
{
	return info->rank >= 0 ? intern_printf("rank %" PRId32, info->rank)
			       : intern_printf("process %" PRIu32, info->pid);
}

static const char *format_process_key(const struct process_info *info, uint32_t pid)
{
	return intern_printf("%" PRIx64 " %s %" PRIu32, info->run, info->host, pid);
}

/* The set of the images that another process of the run has terminated, as a pool's workers. */
static GHashTable *find_terminated_workers(const GPtrArray *processes)
{
	g_autoptr(GHashTable) keys = g_hash_table_new(nullptr, nullptr);
	g_autoptr(GPtrArray) terminated = g_ptr_array_new();
	GHashTable *workers = g_hash_table_new(nullptr, nullptr);

	for (guint i = 0; i < processes->len; i++) {
		struct process_info *info = &((struct db_process *)processes->pdata[i])->info;

		if (info->terminator_pid && info->terminator_pid != info->pid &&
		    info->pid != info->root_pid)
			g_ptr_array_add(terminated, info);
	}
	for (guint i = 0; terminated->len && i < processes->len; i++) {
		const struct process_info *info = &((struct db_process *)processes->pdata[i])->info;

		g_hash_table_add(keys, (void *)format_process_key(info, info->pid));
	}
	for (guint i = 0; i < terminated->len; i++) {
		struct process_info *info = terminated->pdata[i];

		if (g_hash_table_contains(keys, format_process_key(info, info->terminator_pid)))
			g_hash_table_add(workers, info);
	}
	return workers;
}

static void check_end(struct summary *summary, const struct process_info *info,
		      bool is_terminated_worker)
{
	const char *who = format_process_name(info);

	if (info->end == END_SECCOMP)
		mark_incomplete(
			summary,
			intern_printf(
				"the profile of %s ends where a seccomp filter begins to forbid system calls that memwhere needs (%s); turn the sandbox off to profile the rest",
				who, info->forbidden_syscalls));
	else if (info->end == END_SIGNAL && !is_terminated_worker)
		mark_incomplete(
			summary,
			intern_printf("%s was ended early by a signal, and is counted up to then",
				      who));
	else if (info->end == END_RUNNING)
		mark_incomplete(
			summary,
			intern_printf(
				"%s is still running, was killed or could not write, or exited by a raw system call as Go does; its last samples are missing",
				who));
}

static void check_missing_time(struct summary *summary, const struct database *database)
{
	double seconds = summary->missing_cpu_seconds = compute_missing_cpu_seconds(database);
	const struct process_info *root = find_root_with_unprofiled_exec(database);

	if (root)
		warn(summary,
		     intern_printf(
			     "%s went on as a program that has no profile: it is static, sanitized or out of memwhere's reach, or got an environment without memwhere's variables",
			     format_process_name(root)));
	if (seconds >= NOTABLE_MISSING_SECONDS &&
	    seconds >= NOTABLE_MISSING_SHARE * (seconds + summary->cpu_seconds))
		mark_incomplete(
			summary,
			intern_printf(
				"%.2f s of CPU time is in no profile: child processes were too short to sample, were killed, could not be profiled, or got an environment without memwhere's variables",
				seconds));
}

static void check_seccomp(struct summary *summary, const GPtrArray *processes)
{
	for (guint i = 0; i < processes->len; i++) {
		const struct process_info *info = &((struct db_process *)processes->pdata[i])->info;

		if (*info->forbidden_syscalls && info->end != END_SECCOMP) {
			warn(summary,
			     intern_printf(
				     "a seccomp filter forbids %s, so measurements that need those system calls are missing",
				     info->forbidden_syscalls));
			return;
		}
	}
}

static void check_limits(struct summary *summary, const GPtrArray *processes)
{
	const struct process_info *first = nullptr;
	guint count = 0;

	for (guint i = 0; i < processes->len; i++) {
		const struct process_info *info = &((struct db_process *)processes->pdata[i])->info;

		if (*info->reached_limits && count++ == 0)
			first = info;
	}
	if (first)
		warn(summary,
		     intern_printf("%s%s reached the profiler's limit on %s",
				   format_process_name(first),
				   count > 1 ? intern_printf(", like %u others,", count - 1) : "",
				   first->reached_limits));
}

static void check_pauses(struct summary *summary, const GPtrArray *processes)
{
	for (guint i = 0; i < processes->len; i++) {
		const struct db_process *process = processes->pdata[i];

		summary->paused_seconds = MAX(summary->paused_seconds,
					      (double)process->info.paused_ns / NS_PER_SECOND);
	}
	if (summary->paused_seconds > 0)
		warn(summary,
		     intern_printf(
			     "sampling was paused for %s%.2f s; CPU time, page faults and shares are of the rest",
			     processes->len > 1 ? "up to " : "", summary->paused_seconds));
}

static void check_losses(struct summary *summary, const uint64_t losses[LOSS_COUNT])
{
	static const char *const explanations[LOSS_COUNT] = {
		[LOSS_NO_MEMORY] = "samples were lost because the profiler's tables were full",
		[LOSS_NO_STACK] = "samples were lost because the signal stack was full",
		[LOSS_NO_GUARD] =
			"samples were lost because the program set a fault handler without the C library",
		[LOSS_FAULT] = "samples were lost to a fault in memwhere; please report this",
		[LOSS_IN_KERNEL] = "samples were lost in the kernel, before they could be read",
		[LOSS_NO_EVENTS] =
			"threads got no hardware events and used run-ahead; raise kernel.perf_event_mlock_kb",
		[LOSS_UNSCHEDULED] =
			"threads' hardware events were never given a counter, so they used run-ahead",
		[LOSS_NO_COUNTERS] = "threads could not start or keep their PAPI counters",
		[LOSS_THROTTLED] =
			"times the kernel throttled the sampling; raise kernel.perf_event_max_sample_rate",
		[LOSS_RANGE_NAMES] =
			"calls of memwhere_name() were left out, since its tables were full",
		[LOSS_TRACE_EVENTS] =
			"events are missing from the trace, which reached its limit or ran out of disk or address space; raise MEMWHERE_TRACE_LIMIT (MiB a process), or probe less",
		[LOSS_PROBES] =
			"functions got no probe, so their calls are missing: a process may have 262,143, and a library that is loaded again counts again; probe less",
		[LOSS_NO_CLOCK] =
			"threads were not sampled throughout, for want of timers (`ulimit -i`) or address space (`ulimit -v`), or since the program waits for the signal that samples use (SIGURG, or else SIGWINCH)",
	};

	for (int reason = 0; reason < LOSS_COUNT; reason++) {
		if (losses[reason])
			warn(summary,
			     intern_printf("%" PRIu64 " %s", losses[reason], explanations[reason]));
		if (reason < LOSS_OF_SAMPLES_COUNT)
			summary->lost_samples += losses[reason];
	}
}

static void check_coverage(struct summary *summary, const struct database *database)
{
	double sampled = summary->handler_seconds;

	for (guint i = 0; i < database->cells.list->len; i++) {
		const struct db_cell *cell = database->cells.list->pdata[i];

		sampled += cell->metric == METRIC_TIME || cell->metric == METRIC_TIME_IN_PROBES
				   ? (double)cell->sum / NS_PER_SECOND
				   : 0;
	}
	if (summary->user_seconds * summary->main->rate >= MIN_SAMPLES_TO_RANK &&
	    sampled < summary->user_seconds / 2)
		warn(summary,
		     intern_printf(
			     "only %.0f%% of the user time was sampled; the program may block or reset SIGURG without the C library",
			     100 * sampled / summary->user_seconds));
}

static void check_machine(struct summary *summary, const struct process_info *machine)
{
	if (machine->source == SOURCE_NONE && *machine->source_note)
		warn(summary, machine->source_note);
	if (machine->line_bytes > CACHE_LINE_BYTES)
		warn(summary,
		     intern_printf(
			     "cache lines there have %" PRIu32
			     " B, but sharing, layouts and the use of lines are worked out for %d B; pad by the larger size",
			     machine->line_bytes, CACHE_LINE_BYTES));
}

static void check_module(struct summary *summary, const struct db_module *module)
{
	if (g_str_has_prefix(base_name(module->path), "libmemwhere"))
		return;

	const char *by_time =
		*module->build_id
			? ""
			: ". It has no build-id, so a copy must keep its time, as with cp -p";

	if (module->status == MODULE_REBUILT)
		warn(summary,
		     intern_printf(
			     "%s has been rebuilt since the run, so its names are left out; give the old build with --binary-path%s",
			     module->path, by_time));
	else if (module->status == MODULE_MISSING && g_path_is_absolute(module->path))
		warn(summary,
		     intern_printf(
			     "%s is missing, so its names are left out; say where it is with --binary-path%s",
			     module->path, by_time));
	else if (module->status == MODULE_WITH_SYMBOLS && !module->is_system &&
		 !module->is_python_package && !g_str_has_prefix(module->path, "/usr/bin/") &&
		 !g_str_has_prefix(module->path, "/usr/lib"))
		warn(summary,
		     intern_printf(
			     "%s has no debug information; build it with -g to see source lines, types, fields and most heap names",
			     module->path));
	if (module->copy_failure)
		warn(summary,
		     intern_printf("the profile has no copy of %s for use after a rebuild: %s",
				   module->path, module->copy_failure));
}

void summary_init(struct summary *summary, const struct database *database)
{
	g_autoptr(GHashTable) ranks = g_hash_table_new(nullptr, nullptr);
	const GPtrArray *processes = database->processes.list;
	g_autoptr(GHashTable) terminated_workers = find_terminated_workers(processes);
	uint64_t losses[LOSS_COUNT] = {}, ranks_expected = 0;

	*summary = (struct summary){.main = &((struct db_process *)processes->pdata[0])->info,
				    .processes = processes->len,
				    .is_complete = true,
				    .warnings = g_ptr_array_new()};
	check_pauses(summary, processes);
	for (guint i = 0; i < database->problems.list->len; i++)
		mark_incomplete(summary, database->problems.list->pdata[i]);

	for (guint i = 0; i < processes->len; i++) {
		const struct process_info *info = &((struct db_process *)processes->pdata[i])->info;

		if (info->cpu_ns > summary->main->cpu_ns)
			summary->main = info;
		summary->has_time |= info->clock != CLOCK_KIND_NONE || info->cpu_ns;
		if (info->rank >= 0)
			g_hash_table_add(ranks, GINT_TO_POINTER(info->rank));
		ranks_expected = MAX(ranks_expected, info->ranks_expected);
		summary->threads += info->threads;
		summary->user_seconds += (double)info->user_ns / NS_PER_SECOND;
		summary->handler_seconds += (double)info->handler_ns / NS_PER_SECOND;
		summary->cpu_seconds += (double)info->cpu_ns / NS_PER_SECOND;
		for (int reason = 0; reason < LOSS_COUNT; reason++)
			losses[reason] += info->losses[reason];
		check_end(summary, info, g_hash_table_contains(terminated_workers, info));
	}

	summary->has_ranks = g_hash_table_size(ranks) > 0;
	summary->ranks = MAX(g_hash_table_size(ranks), 1);
	summary->threads = MAX(summary->threads, 1);
	if (summary->ranks < ranks_expected)
		mark_incomplete(summary,
				intern_printf("only %" PRIu64 " of %" PRIu64 " ranks are here",
					      summary->ranks, ranks_expected));
	if (summary->main->source_failed)
		warn(summary, intern_printf("run-ahead stood in for %s; see `memwhere doctor`",
					    summary->main->source_note));
	check_missing_time(summary, database);
	check_seccomp(summary, processes);
	check_limits(summary, processes);
	check_machine(summary, summary->main);
	check_losses(summary, losses);
	check_coverage(summary, database);
	add_probe_warnings(summary->warnings, database);
	for (guint i = 0; i < database->modules.list->len; i++)
		check_module(summary, database->modules.list->pdata[i]);
}

void summary_destroy(struct summary *summary)
{
	g_ptr_array_unref(summary->warnings);
}

const char *program_name(const struct process_info *process)
{
	return intern_printf("%.*s", (int)strcspn(process->command, " "), process->command);
}
