#include "libprof/process/job_abort.h"

#include <string.h>

#include "common/measurement.h"
#include "libprof/process/lifecycle.h"
#include "libprof/process/signals.h"
#include "libprof/process/workspace.h"
#include "libprof/support/lock.h"
#include "libprof/support/private_descriptors.h"
#include "libprof/support/text.h"

#define LONGEST_WAIT_NS (5 * NS_PER_SECOND)
#define ASK_AGAIN_NS (20 * NS_PER_MS)
#define NO_MARK (-1)

/* The same in all ranks of one job and run; 0 in a process that is no rank. */
static uint64_t key;
/*
 * A timer that never runs, with the key as its value. It needs no descriptor, leaves nothing
 * behind, and /proc shows it without the lock on the process's memory, which a hung process may
 * hold.
 */
static _Atomic int mark = NO_MARK;

static void put_mark_on(void)
{
	struct sigevent event = {.sigev_notify = SIGEV_NONE, .sigev_value.sival_ptr = (void *)key};
	int timer = NO_MARK;

	if (key)
		sys(timer_create, CLOCK_MONOTONIC, &event, &timer);
	mark = timer;
}

static void take_mark_off(void)
{
	int timer = atomic_exchange(&mark, NO_MARK);

	if (timer != NO_MARK)
		sys(timer_delete, timer);
}

void job_abort_init(void)
{
	struct measurement measurement;

	if (job_from_environment().rank >= 0 && measurement_inherit(&measurement))
		key = text_hash(measurement.directory, job_key());
	put_mark_on();
}

void job_abort_after_fork(void)
{
	put_mark_on();
}

static bool bears_mark(pid_t process)
{
	uint64_t big_endian = htobe64(key);
	char path[32] = "/proc/", digits[2 * sizeof(key) + 1];
	/* With this much room, the kernel gives whole records. */
	char text[4096];
	bool is_found = false;

	text_from_bytes_in_hex(digits, (const uint8_t *)&big_endian, sizeof(key));
	text_append_number(path, sizeof(path), (uint64_t)process);
	text_append(path, sizeof(path), "/timers");

	int fd = sys_open(path, O_RDONLY);
	if (fd < 0)
		return false;
	for (long size; !is_found && (size = sys(read, fd, text, sizeof(text))) > 0;)
		is_found = memmem(text, (size_t)size, digits, strlen(digits)) != nullptr;
	sys(close, fd);
	return is_found;
}

static void ask_if_marked(pid_t process, void *has_asked)
{
	siginfo_t request = {.si_signo = FIRST_SAMPLE_SIGNAL, .si_code = SI_QUEUE};

	request.si_value.sival_ptr = (void *)key;
	if (bears_mark(process) &&
	    sys(rt_sigqueueinfo, process, FIRST_SAMPLE_SIGNAL, &request) == 0)
		*(bool *)has_asked = true;
}

static void ask_all(void *has_asked)
{
	sys_list_ids("/proc", ask_if_marked, has_asked);
}

static void ask_privately(void *has_asked)
{
	with_private_descriptors(ask_all, has_asked);
}

void job_abort_announce(void)
{
	/* MPI_Abort() may call PMPI_Abort(), and one wait is enough. */
	static _Atomic uint64_t deadline_ns;
	uint64_t unset = 0;

	if (!key || !lifecycle_owns_process())
		return;
	take_mark_off();
	atomic_compare_exchange_strong(&deadline_ns, &unset,
				       sys_clock_ns(CLOCK_MONOTONIC) + LONGEST_WAIT_NS);
	while (sys_clock_ns(CLOCK_MONOTONIC) < deadline_ns) {
		bool has_asked = false;

		workspace_call_anyhow(ask_privately, &has_asked);
		if (!has_asked)
			return;
		sys_sleep(ASK_AGAIN_NS);
	}
}

bool job_abort_sent(const siginfo_t *info)
{
	return key && info->si_code == SI_QUEUE && info->si_value.sival_ptr == (void *)key;
}

void job_abort_answer(void)
{
	/* The request is repeated while we write, and other threads get it. */
	static struct lock answering;

	if (mark == NO_MARK || !lock_try(&answering, PATIENCE_NONE))
		return;
	lifecycle_save(END_SIGNAL);
	take_mark_off();
	lock_release(&answering);
}
