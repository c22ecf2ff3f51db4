#include "libprof/process/lifecycle.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "libprof/control/helper.h"
#include "libprof/control/pause.h"
#include "libprof/copies/module_copies.h"
#include "libprof/mpi/start_up.h"
#include "libprof/mpi/targets.h"
#include "libprof/objects/deep_binding.h"
#include "libprof/objects/footprint.h"
#include "libprof/objects/heap_hooks.h"
#include "libprof/objects/mappings.h"
#include "libprof/objects/named_ranges.h"
#include "libprof/openmp/binding.h"
#include "libprof/openmp/timing.h"
#include "libprof/probes/hooks.h"
#include "libprof/probes/probes.h"
#include "libprof/process/blocking_calls.h"
#include "libprof/process/description.h"
#include "libprof/process/job_abort.h"
#include "libprof/process/output.h"
#include "libprof/process/requests.h"
#include "libprof/process/sanitizers.h"
#include "libprof/process/signal_hooks.h"
#include "libprof/process/signals.h"
#include "libprof/process/thread.h"
#include "libprof/process/workspace.h"
#include "libprof/sandbox/memory_locks.h"
#include "libprof/sandbox/seccomp.h"
#include "libprof/sandbox/syscall_hooks.h"
#include "libprof/sources/sample.h"
#include "libprof/support/interpose.h"
#include "libprof/support/private_libraries.h"
#include "libprof/timeline/timeline.h"

enum stage {
	STAGE_UNBORN,
	STAGE_IDLE, /* starting, never to start, or stopped */
	STAGE_TRACKING,
	STAGE_STARTED,
};

struct settings settings;

static _Atomic enum stage stage;
static pid_t owner;

DEFINE_NEXT(dlclose);

static bool is_rank_selected(void)
{
	int32_t rank = job_from_environment().rank;

	return rank < 0 || settings_count_ranks(&settings, (uint64_t)rank, (uint64_t)rank);
}

static bool begin_tracking(void)
{
	seccomp_init();
	cpu_init();
	settings_read(&settings);
	hooks_init();
	if (syscalls_lack(NEED_START_UP) || process_has_sanitizer() || !is_rank_selected() ||
	    !private_libraries_load() || !rules_init())
		return false;

	owner = getpid();
	pause_switch(settings.starts_paused);
	description_mark_start();
	NEXT_RESOLVE(dlclose);
	heap_hooks_init();
	mapping_hooks_init();
	requests_init();
	exit_hooks_init();
	signal_hooks_init();
	blocking_calls_init();
	syscall_hooks_init();
	memory_locks_init();
	deep_binding_init();
	modules_init();
	sample_init();
	if (syscalls_lack(NEED_SAMPLING))
		workspace_close();
	else
		signals_init();
	timeline_init();
	mpi_start_up_init();
	mpi_timing_switch(settings.times_mpi, 0);
	return threads_init();
}

static void track_once(void)
{
	enum stage unborn = STAGE_UNBORN;
	int saved_errno = errno;

	if (!atomic_compare_exchange_strong(&stage, &unborn, STAGE_IDLE))
		return;
	if (begin_tracking())
		stage = STAGE_TRACKING;
	/* The program must not find an error of ours there. */
	dlerror();
	errno = saved_errno;
}

void lifecycle_meet_thread(uintptr_t caller)
{
	/* The loader allocates before the C library is ready, and in the middle of dlopen(). */
	if (stage == STAGE_UNBORN && environ && !address_in_loader(caller))
		track_once();
	else if (stage >= STAGE_TRACKING)
		thread_adopt();
}

static void after_fork_in_child(void)
{
	if (stage != STAGE_STARTED)
		return;
	owner = getpid();
	limits_after_fork();
	pause_after_fork();
	modules_after_fork();
	rules_after_fork();
	range_table_after_fork(&mappings);
	range_table_after_fork(&named_ranges);
	usage_after_fork();
	mpi_timing_after_fork();
	sample_after_fork();
	thread_counters_after_fork();
	output_after_fork();
	module_copies_after_fork();
	timeline_after_fork();
	job_abort_after_fork();
	probes_after_fork();
	threads_after_fork();
	openmp_timing_after_fork();
	if (this_thread)
		clock_start(this_thread);
	helper_after_fork();
}

static void save_at_exit(void)
{
	lifecycle_save(END_EXIT);
}

static void start_subsystems(struct thread *thread)
{
	module_copies_init(output_directory());
	/* A short Go program may exit, by a raw system call, before its first sample. */
	if (module_in_list(0) && module_in_list(0)->is_go)
		lifecycle_ensure_file();
	job_abort_init();
	faults_init();
	probes_init();
	thread_counters_init();
	openmp_timing_init();
	if (thread)
		thread_counters_start(thread);
	pthread_atfork(nullptr, nullptr, after_fork_in_child);
	at_quick_exit(save_at_exit);
	helper_init(output_directory());
}

bool lifecycle_start(void)
{
	enum stage tracking = STAGE_TRACKING;

	track_once();
	if (atomic_compare_exchange_strong(&stage, &tracking, STAGE_STARTED)) {
		struct thread *thread = thread_enter_hook();
		int saved_errno = errno;

		output_init();
		seccomp_export_result();
		if (workspace_is_closed()) {
			lifecycle_save(END_SECCOMP);
			lifecycle_stop();
		} else {
			start_subsystems(thread);
		}
		errno = saved_errno;
		if (thread)
			thread_leave_hook(thread);
	}
	return stage == STAGE_STARTED;
}

void lifecycle_stop(void)
{
	stage = STAGE_IDLE;
	workspace_close();
	if (lifecycle_owns_process())
		threads_close_events();
	signals_restore_actions();
	workspace_wait_for_handlers();
	thread_stop_tracking();
}

__attribute__((constructor)) static void on_load(void)
{
	lifecycle_start();
}

__attribute__((destructor)) static void on_unload(void)
{
	save_at_exit();
}

bool lifecycle_owns_process(void)
{
	return sys(getpid) == owner;
}

static void save(void *end)
{
	if (this_thread)
		thread_counters_count(this_thread, this_thread->counters.last_path);
	if (this_thread && *(enum process_end *)end == END_EXIT)
		footprint_at_exit(this_thread);
	faults_drain_all();
	output_save(*(enum process_end *)end);
}

void lifecycle_save(enum process_end end)
{
	if (stage == STAGE_STARTED && lifecycle_owns_process())
		workspace_call_anyhow(save, &end);
}

void lifecycle_ensure_file(void)
{
	if (lifecycle_owns_process() && output_require_file())
		lifecycle_save(END_RUNNING);
}

/* Unlike dlopen(), it does not care who calls it. */
EXPORT int dlclose(void *library)
{
	int result = NEXT(dlclose)(library);

	bindings_expire();
	targets_expire();
	if (this_thread)
		modules_refresh_from_hook(this_thread);
	return result;
}
