#include "libprof/process/output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libprof/broker/client.h"
#include "libprof/broker/profile_files.h"
#include "libprof/copies/module_copies.h"
#include "libprof/openmp/timing.h"
#include "libprof/probes/figures.h"
#include "libprof/process/description.h"
#include "libprof/process/lifecycle.h"
#include "libprof/process/snapshot.h"
#include "libprof/process/stderr_message.h"
#include "libprof/support/environment.h"
#include "libprof/support/lock.h"
#include "libprof/support/private_descriptors.h"
#include "libprof/support/text.h"
#include "libprof/timeline/timeline.h"
#include "libprof/unwind/modules.h"

/* A kill loses at most the last second or tenth of the CPU time, with room for the write. */
#define SAVE_INTERVAL_NS (900 * NS_PER_MS)
#define MIN_SAVE_GAP_NS (60 * NS_PER_MS)
#define SAVE_GROWTH_DIVISOR 14
#define PATIENCE_LAST_SAVE (10 * NS_PER_SECOND)
#define MAX_EXEC_NUMBER 100000
/* Only its parent knows the time of a child that is not profiled. */
#define NOTABLE_CHILD_CPU_NS (100 * NS_PER_MS)

struct file {
	int fd;
	uint64_t size;
	uint64_t room; /* before the limit on file size raises SIGXFSZ */
};

static struct measurement measurement;
static char first_file[PATH_MAX], own_file[PATH_MAX];
static uint64_t own_file_size; /* as this process left it */
static bool is_file_required, is_file_gone, reports_removal;
static struct process_info info;
static struct lock save_lock;
static _Atomic bool is_ready;
static _Atomic uint64_t sampled_ns, saved_ns, due_at, attempted_at, written_at;

static bool claim_and_publish(void)
{
	char claim[PATH_MAX];

	if (measurement_claim(&measurement, settings.output, program_invocation_short_name, true) <
	    0)
		return false;
	measurement_export(&measurement, claim);
	environment_export(ENV_CLAIM, claim);
	return true;
}

/* On the wall clock's beat: ranks that wait for each other then pause together, and only once. */
static void schedule_save(void)
{
	due_at = ((sys_clock_ns(CLOCK_REALTIME) + MIN_SAVE_GAP_NS) / SAVE_INTERVAL_NS + 1) *
		 SAVE_INTERVAL_NS;
}

/* Also if the clock has been set back. */
static bool is_due(void)
{
	const struct module *program = module_in_list(0);

	/* Go exits by a raw system call, so its last snapshot has to be recent. */
	if (program && program->is_go)
		return sys_clock_ns(CLOCK_MONOTONIC) - attempted_at > MIN_SAVE_GAP_NS;
	return due_at - sys_clock_ns(CLOCK_REALTIME) > SAVE_INTERVAL_NS + MIN_SAVE_GAP_NS;
}

void output_init(void)
{
	if (!measurement_inherit(&measurement) && !claim_and_publish())
		return;
	measurement_first_file(&measurement, first_file);
	description_init(&info, &measurement);
	broker_init(measurement.directory);
	/* Outside a job, `memwhere run` waits for the program and reports this itself. */
	reports_removal = measurement.first_rank == 0 &&
			  info.pid == (uint32_t)measurement.first_pid &&
			  !environment_switch(ENV_QUIET);
	if (reports_removal)
		stderr_message_init();
	schedule_save();
	is_ready = true;
}

const char *output_directory(void)
{
	return is_ready ? measurement.directory : nullptr;
}

/* Returns 0 or -errno. */
static int get_file_status(const char *path, struct stat *status)
{
	int fd = profile_file_open(path, 0);
	int result = fd < 0 ? fd : (int)sys(fstat, fd, status);

	sys(close, fd);
	return result;
}

static bool may_use_first_file(void)
{
	struct stat status = {};

	return info.pid == (uint32_t)measurement.first_pid && info.rank == measurement.first_rank &&
	       get_file_status(first_file, &status) == 0 && status.st_size == 0;
}

/* Earlier images of this process, and earlier processes with its number, have the lower numbers. */
static bool choose_file(void)
{
	if (may_use_first_file()) {
		memcpy(own_file, first_file, sizeof(own_file));
		return true;
	}
	for (info.exec_number = 1; info.exec_number < MAX_EXEC_NUMBER; info.exec_number++) {
		own_file[0] = '\0';
		text_append(own_file, PATH_MAX, measurement.directory);
		text_append(own_file, PATH_MAX, "/");
		text_append(own_file, PATH_MAX, info.host);
		text_append(own_file, PATH_MAX, "-");
		text_append_number(own_file, PATH_MAX, info.pid);
		text_append(own_file, PATH_MAX, "-");
		text_append_number(own_file, PATH_MAX, info.exec_number);
		text_append(own_file, PATH_MAX, PROFILE_SUFFIX);

		int fd = profile_file_open(own_file, O_CREAT | O_EXCL);
		if (fd >= 0) {
			sys(close, fd);
			return true;
		}
		is_file_gone = fd == -ENOENT;
		if (fd != -EEXIST)
			break;
	}
	own_file[0] = '\0';
	return false;
}

static int write_all(void *context, const void *bytes, size_t size)
{
	struct file *file = context;

	if (size > file->room)
		return -EFBIG;
	file->room -= size;
	file->size += size;
	for (size_t done = 0; done < size;) {
		long written = sys(write, file->fd, (const char *)bytes + done, size - done);

		if (written <= 0)
			return written ? (int)written : -EIO;
		done += (size_t)written;
	}
	return 0;
}

static void replace_file(mode_t mode)
{
	static char temporary[PATH_MAX];

	memcpy(temporary, own_file, sizeof(temporary));
	text_append(temporary, sizeof(temporary), TEMPORARY_SUFFIX);

	struct file file = {.fd = profile_file_open(temporary, O_CREAT | O_TRUNC),
			    .room = sys_limit(RLIMIT_FSIZE, RLIM_INFINITY)};
	if (file.fd < 0)
		return;
	/* Whatever the program's umask. */
	sys(fchmod, file.fd, mode | PROFILE_FILE_MODE);

	int error = snapshot_write(&info, write_all, &file);
	if (sys(close, file.fd) < 0 || error || profile_file_commit(temporary, own_file) < 0) {
		profile_file_remove(temporary);
		return;
	}
	written_at = sys_clock_ns(CLOCK_MONOTONIC);
	own_file_size = file.size;
}

/* A script may start thousands of commands that are too short to be sampled. They leave no file. */
static bool is_worth_a_file(enum process_end end)
{
	bool is_first = info.pid == (uint32_t)measurement.first_pid;
	bool is_launched_rank = info.rank != measurement.first_rank;

	return own_file[0] || sampled_ns || timeline_has_events() || figures_have_calls() ||
	       openmp_timing_has_regions() || is_file_required || end == END_SECCOMP ||
	       description_get_child_cpu_ns() >= NOTABLE_CHILD_CPU_NS ||
	       ((is_first || is_launched_rank) && (end == END_EXIT || end == END_SIGNAL));
}

static void write_file([[maybe_unused]] void *unused)
{
	if (!own_file[0] && !choose_file())
		return;

	struct stat status = {.st_mode = PROFILE_FILE_MODE};
	int error = get_file_status(own_file, &status);
	/* The directory has been removed, and another run may have a new one of that name. */
	is_file_gone = error ? error == -ENOENT : (uint64_t)status.st_size != own_file_size;
	if (is_file_gone)
		return;
	timeline_save(own_file, info.end);
	description_update(&info);
	replace_file(status.st_mode & ACCESSPERMS);
}

static void save_locked(enum process_end end)
{
	saved_ns = sampled_ns;
	attempted_at = sys_clock_ns(CLOCK_MONOTONIC);
	info.end = end;
	if (is_worth_a_file(end))
		with_private_descriptors(write_file, nullptr);
	module_copies_add_referenced(end == END_RUNNING ? PATIENCE_NONE : PATIENCE_LAST_SAVE);
	schedule_save();
}

static void report_removal(void)
{
	static char text[PATH_MAX + 128] = "memwhere: ";
	size_t length = strlen(text);

	text_copy_printable(text + length, PATH_MAX, measurement.directory);
	text_append(text, sizeof(text), " was removed during the run, so the profile is lost\n");
	stderr_message_print(text);
	reports_removal = false;
}

void output_save(enum process_end end)
{
	if (!is_ready || !lock_try(&save_lock, PATIENCE_LAST_SAVE))
		return;
	save_locked(end);
	if (end == END_EXIT && is_file_gone && reports_removal)
		report_removal();
	lock_release(&save_lock);
}

void output_save_again(void)
{
	if (!is_ready || !lock_try(&save_lock, PATIENCE_LAST_SAVE))
		return;
	save_locked(info.end);
	lock_release(&save_lock);
}

bool output_flush(void)
{
	if (!lock_try(&save_lock, PATIENCE_LAST_SAVE))
		return false;

	uint64_t before = written_at;
	/* A process that is on its way out has just written its last word. */
	bool is_wanted = info.end == END_RUNNING && is_worth_a_file(END_EXIT);
	if (is_wanted)
		with_private_descriptors(write_file, nullptr);
	lock_release(&save_lock);
	return !is_wanted || written_at != before;
}

bool output_require_file(void)
{
	is_file_required = true;
	return !written_at;
}

int64_t output_age_ms(void)
{
	uint64_t then = written_at;

	return then ? (int64_t)((sys_clock_ns(CLOCK_MONOTONIC) - then) / NS_PER_MS) : -1;
}

void output_note_sample(uint64_t cpu_ns)
{
	uint64_t total = atomic_fetch_add(&sampled_ns, cpu_ns) + cpu_ns;

	if (!is_ready || total < saved_ns + saved_ns / SAVE_GROWTH_DIVISOR || !is_due() ||
	    !lock_try(&save_lock, PATIENCE_NONE))
		return;
	/* A process that is on its way out could be cut off in the middle, and stays marked so. */
	if (info.end != END_EXIT && info.end != END_EXEC)
		save_locked(END_RUNNING);
	lock_release(&save_lock);
}

void output_after_fork(void)
{
	own_file[0] = '\0';
	sampled_ns = saved_ns = written_at = own_file_size = 0;
	is_file_required = reports_removal = false;
	schedule_save();
	description_after_fork(&info);
	broker_after_fork();
	lock_release(&save_lock);
}
