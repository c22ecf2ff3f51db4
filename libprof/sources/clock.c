#include "libprof/sources/clock.h"

#include "libprof/process/job_abort.h"
#include "libprof/process/lifecycle.h"
#include "libprof/process/thread.h"
#include "libprof/process/workspace.h"
#include "libprof/sources/sample.h"
#include "libprof/sources/timebase.h"
#include "libprof/support/private_descriptors.h"

/* The kernel's encoding of "user time of the calling thread", for which libc has no name. */
#define CLOCK_THREAD_USER_TIME ((clockid_t) - 3)

/* The first perf event on a machine takes milliseconds to open, which a short process is spared. */
#define PERF_AFTER_NS (50 * NS_PER_MS)
/* A new period every so many samples keeps the clock out of step with the program's loops. */
#define SAMPLES_PER_PERIOD 1024
#define MAX_COST_DIVISOR 3
/* The slowest kernel tick. */
#define LONGEST_DELAY_NS (10 * NS_PER_MS)
/* perf repeats its first period until the sample is taken, which must not flood the thread. */
#define SHORTEST_START_DIVISOR 16

/* No system call of ours takes as long by itself. */
#define SWITCHED_OUT_NS 100000

static _Atomic bool perf_refused, perf_used, posix_used;

/* A random start is fair to short threads. The first sample then weighs a whole period. */
static uint64_t first_period(struct thread *thread)
{
	uint64_t period_ns = thread->clock.period_ns;

	return MAX(thread_random(thread) % period_ns, period_ns / SHORTEST_START_DIVISOR);
}

static bool start_posix(struct thread *thread)
{
	struct thread_clock *clock = &thread->clock;
	struct sigevent event = {
		.sigev_notify = SIGEV_THREAD_ID,
		.sigev_signo = thread->signals.sample_signal,
		.sigev_value.sival_ptr = &posix_used,
		._sigev_un._tid = thread->id,
	};
	struct itimerspec times = {.it_interval = timespec_of(clock->period_ns),
				   .it_value = timespec_of(first_period(thread))};

	if (sys(timer_create, CLOCK_THREAD_USER_TIME, &event, &clock->timer) < 0)
		return false;
	clock->kind = CLOCK_KIND_POSIX;
	clock->last_reading_ns = sys_clock_ns(CLOCK_THREAD_USER_TIME);
	sys(timer_settime, clock->timer, 0, &times, 0);
	posix_used = true;
	return true;
}

static void open_perf(void *argument)
{
	struct thread *thread = argument;
	struct thread_clock *clock = &thread->clock;

	struct perf_event_attr attributes = {
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER0,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.sample_period = clock->sampled_ns ? clock->period_ns : first_period(thread),
		.exclude_kernel = true,
		.exclude_hv = true,
	};
	long fd = sys(perf_event_open, &attributes, thread->id, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return;
	if (ring_signal((int)fd, thread->signals.sample_signal, thread->id))
		ring_map(&clock->ring, (int)fd, 1);
	sys(close, fd);
}

static bool start_perf(struct thread *thread)
{
	struct thread_clock *clock = &thread->clock;
	uint64_t mask = sys_signal_mask(SIG_BLOCK, ~FAULT_SIGNALS);

	with_private_descriptors(open_perf, thread);
	if (clock->ring.control) {
		clock->kind = CLOCK_KIND_PERF;
		clock->last_reading_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
		perf_used = true;
	} else {
		perf_refused = true;
	}
	sys_signal_mask(SIG_SETMASK, mask);
	return clock->ring.control != nullptr;
}

static bool wants_perf(const struct thread_clock *clock)
{
	if (perf_refused || settings.clock == CLOCK_KIND_POSIX)
		return false;
	/* The POSIX timer fires only on the kernel's tick, so it cannot serve a high rate. */
	return settings.clock == CLOCK_KIND_PERF || settings.rate > RATE_DEFAULT ||
	       clock->sampled_ns >= PERF_AFTER_NS;
}

static void wind_up(struct thread *thread)
{
	struct thread_clock *clock = &thread->clock;
	uint64_t longest = NS_PER_SECOND / settings.rate;

	if (workspace_is_closed())
		return;
	clock->period_ns = longest - thread_random(thread) % (longest / 16);
	clock->is_running = (wants_perf(clock) && start_perf(thread)) || start_posix(thread);
	if (!clock->is_running)
		sample_count_loss(LOSS_NO_CLOCK);
}

void clock_start(struct thread *thread)
{
	clock_forget(thread);
	wind_up(thread);
}

void clock_stop(struct thread *thread)
{
	struct thread_clock *clock = &thread->clock;

	if (clock->is_running && clock->kind == CLOCK_KIND_PERF)
		ring_unmap(&clock->ring);
	else if (clock->is_running)
		sys(timer_delete, clock->timer);
	clock->is_running = false;
}

void clock_pause(struct thread *thread)
{
	struct thread_clock *clock = &thread->clock;

	if (!clock->is_running)
		return;
	if (!clock->has_gap)
		sample_count_loss(LOSS_NO_CLOCK);
	clock->is_paused = clock->has_gap = true;
	clock_stop(thread);
	faults_silence(thread);
}

void clock_restart(struct thread *thread)
{
	thread->clock.is_paused = false;
	wind_up(thread);
}

void clock_resume(struct thread *thread)
{
	if (!thread->clock.is_paused || !lifecycle_owns_process())
		return;

	uint64_t mask = sys_signal_mask(SIG_BLOCK, ~FAULT_SIGNALS);
	/* A handler may have been here first. */
	if (thread->clock.is_paused) {
		clock_restart(thread);
		hardware_allow_reopening(&thread->hardware);
	}
	sys_signal_mask(SIG_SETMASK, mask);
}

void clock_forget(struct thread *thread)
{
	thread->clock = (struct thread_clock){};
}

bool clock_sent(const siginfo_t *info, bool program_cares)
{
	/* Our descriptors are closed, so an open one that sends this signal is the program's. */
	if (info->si_code == POLL_IN)
		return !program_cares || sys(fcntl, info->si_fd, F_GETSIG) != info->si_signo;
	return (info->si_code == SI_TIMER && info->si_value.sival_ptr == &posix_used) ||
	       job_abort_sent(info);
}

/* Signals merge, and the hardware's are the same, so the ring tells how many periods have ended. */
static uint64_t periods_ended(struct thread_clock *clock, const siginfo_t *info)
{
	uint8_t copy[RING_RECORD_SIZE];
	struct perf_record record;
	uint64_t count = 0;

	if (clock->kind == CLOCK_KIND_POSIX)
		return info->si_code == SI_TIMER;
	while (ring_take(&clock->ring, copy, &record))
		count += (record.type == PERF_RECORD_SAMPLE) + perf_record_losses(&record);
	return count;
}

/* Asking for the exact time lets the scheduler see that the thread's turn is over. */
static uint64_t read_perf_time(struct thread_clock *clock)
{
	uint64_t start = cpu_ticks(), now = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);

	clock->is_cold = ticks_to_ns(cpu_ticks() - start) > SWITCHED_OUT_NS;
	return now;
}

/* The timer fires on the tick, which is also when a thread's turn ends. */
static uint64_t read_posix_time(struct thread_clock *clock)
{
	struct rusage usage = {};

	sys(getrusage, RUSAGE_THREAD, &usage);
	clock->is_cold = usage.ru_nivcsw != clock->preemptions;
	clock->preemptions = usage.ru_nivcsw;
	return sys_clock_ns(CLOCK_THREAD_USER_TIME);
}

uint64_t clock_take(struct thread *thread, const siginfo_t *info)
{
	struct thread_clock *clock = &thread->clock;
	bool is_perf = clock->kind == CLOCK_KIND_PERF;
	uint64_t periods = clock->is_running ? periods_ended(clock, info) : 0;

	if (!periods)
		return 0;
	clock->periods_due += periods;

	uint64_t now = is_perf ? read_perf_time(clock) : read_posix_time(clock);
	uint64_t passed = now - clock->last_reading_ns;

	/* After a costly sample, as of a very deep stack, the program gets its turn first. */
	if (passed < clock->last_cost_ns * MAX_COST_DIVISOR)
		return 0;
	/* perf drops the periods that end in the kernel, and counts time stolen by a hypervisor. */
	if (is_perf)
		passed = MIN(passed, clock->periods_due * clock->period_ns);
	/* Time during which the signal was blocked belongs elsewhere, and is left out. */
	passed = MIN(passed, 2 * clock->period_ns + LONGEST_DELAY_NS);
	passed -= MIN(passed / 2, clock->own_cost_ns);
	clock->periods_due = 0;
	if (!clock->sampled_ns)
		passed = MAX(passed, clock->period_ns);
	clock->own_cost_ns = 0;
	clock->last_reading_ns = now;
	clock->sampled_ns += passed;

	if (is_perf ? clock->samples++ % SAMPLES_PER_PERIOD == 0 : wants_perf(clock)) {
		clock_stop(thread);
		wind_up(thread);
	}
	return passed;
}

enum clock_kind clock_kind_used(void)
{
	if (perf_used)
		return CLOCK_KIND_PERF;
	return posix_used ? CLOCK_KIND_POSIX : CLOCK_KIND_NONE;
}
