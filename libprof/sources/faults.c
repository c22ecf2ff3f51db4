#include "libprof/sources/faults.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libprof/control/pause.h"
#include "libprof/process/lifecycle.h"
#include "libprof/process/thread.h"
#include "libprof/process/workspace.h"
#include "libprof/sources/fault_rest.h"
#include "libprof/support/private_descriptors.h"

/* The first perf event takes milliseconds to open, so it waits for one of these. */
#define BEGIN_AT_BYTES (16UL << 20)
#define BEGIN_AT_FAULTS (BEGIN_AT_BYTES / PAGE_BYTES)

#define RING_PAGES 4
/* Less than half of what a ring holds. */
#define SAMPLES_PER_BELL 128
#define MAX_SAMPLES_PER_SECOND 3000
#define QUIET_AFTER_NS (500 * NS_PER_MS)

/* Later threads wait for their first time sample, so that short ones never pay. */
#define EAGER_THREADS 256
/* Locked memory is granted by the CPU, and the clock and the PMU come first. */
#define RINGS_PER_CPU 8
/* A block is worth a look at all threads' rings if it has this much for each. */
#define SHARED_BYTES_PER_RING (128 * 1024UL)

/* Primes, which cannot keep step with a loop that fills several arrays. */
static const uint32_t periods[] = {1, 7, 31, 127, 251};

/* On a page that a child finds wiped however it was forked, since it has no rings either. */
static atomic_bool *begun;
static atomic_bool has_tried, has_opened;
static _Atomic uint64_t expected_bytes, ring_count, eager_count;
static uint64_t ring_limit, faults_at_start;

bool faults_have_begun(void)
{
	return has_tried && begun && *begun;
}

static bool open_event(struct ring *ring, const struct thread *thread, uint64_t period,
		       bool is_bell)
{
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER3,
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period = period,
		.sample_type = is_bell ? 0 : FAULT_SAMPLE_TYPE,
		.sample_regs_user = LINK_REGISTER_MASK,
		.sample_stack_user = RETURN_SLOT_BYTES,
		/* So the signal never cuts a system call short. */
		.exclude_kernel = true,
		.exclude_hv = true,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
	};
	long fd = sys(perf_event_open, &attributes, thread->id, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return false;

	bool is_open =
		(!is_bell || ring_signal((int)fd, thread->signals.sample_signal, thread->id)) &&
		ring_map(ring, (int)fd, is_bell ? 0 : RING_PAGES);
	sys(close, fd);
	return is_open;
}

static void open_bell(void *argument)
{
	struct thread *thread = argument;

	open_event(&thread->faults.bell, thread, (uint64_t)thread->faults.period * SAMPLES_PER_BELL,
		   true);
}

struct opening {
	struct thread *thread;
	uint32_t period;
};

/* With no descriptor, a new period takes new events. On failure the old ones stay. */
static void replace_events(void *argument)
{
	const struct opening *opening = argument;
	struct thread *thread = opening->thread;
	struct thread_faults *faults = &thread->faults;
	struct ring ring, old_ring = faults->ring, old_bell = faults->bell;

	if (!open_event(&ring, thread, opening->period, false))
		return;
	faults->ring = ring;
	faults->bell = (struct ring){};
	faults->period = opening->period;
	faults->last_sample_ns = faults->window_samples = 0;
	faults->window_start_ns = sys_clock_ns(CLOCK_MONOTONIC);
	if (!thread->clock.is_paused)
		open_bell(thread);
	ring_count += !old_ring.control;
	ring_unmap(&old_ring);
	ring_unmap(&old_bell);
	has_opened = true;
}

/* Context: with private descriptors. */
static void open_ring(void *argument)
{
	struct thread *thread = argument;
	struct thread_faults *faults = &thread->faults;

	if (!lock_try(&faults->lock, PATIENCE_SAMPLE))
		return;
	if (faults->is_live && !faults->has_tried) {
		faults->has_tried = true;
		faults->period = periods[0];
	}
	if (faults->is_live && faults->period && !faults->ring.control && ring_count < ring_limit &&
	    !fault_rest_is_on()) {
		replace_events(&(struct opening){thread, faults->period});
	}
	lock_release(&faults->lock);
}

/* A pool's threads may be asleep now, and the first to touch what has just been allocated. */
static void open_for_all(void *caller)
{
	open_ring(caller);
	*begun = has_opened;
	threads_for_each(thread) {
		if (has_opened && thread->faults.is_live && eager_count++ < EAGER_THREADS)
			open_ring(thread);
	}
}

static void begin(void *caller)
{
	if (!lifecycle_owns_process() || atomic_exchange(&has_tried, true))
		return;
	if (!begun)
		begun = pages_alloc(PAGE_BYTES);
	if (begun && sys(madvise, begun, PAGE_BYTES, MADV_WIPEONFORK) == 0)
		with_private_descriptors(open_for_all, caller);
}

/* The POSIX clock is also chosen to keep perf out of the process. */
static bool may_begin(void)
{
	return !has_tried && ring_limit && settings.clock != CLOCK_KIND_POSIX;
}

void faults_expect(struct object *object, uintptr_t start, size_t bytes)
{
	struct fresh_memory memory = {object, start, bytes};

	fault_prospects_add(&memory);
	if (object && this_thread)
		fault_rest_meet(&memory);
	if (may_begin() && this_thread &&
	    atomic_fetch_add(&expected_bytes, bytes) + bytes >= BEGIN_AT_BYTES)
		workspace_call(this_thread, begin, this_thread);
}

void faults_init(void)
{
	const ElfW(Phdr) *segments = (const void *)getauxval(AT_PHDR);
	uintptr_t bias = 0;

	faults_at_start = pause_unpaused().faults;
	ring_limit = RINGS_PER_CPU * (uint64_t)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
	for (size_t i = 0; i < getauxval(AT_PHNUM); i++) {
		const ElfW(Phdr) *segment = &segments[i];

		/* It comes before all that is loaded. */
		if (segment->p_type == PT_PHDR)
			bias = (uintptr_t)segments - segment->p_vaddr;
		if (segment->p_type == PT_LOAD)
			faults_expect(nullptr, bias + segment->p_vaddr + segment->p_filesz,
				      segment->p_memsz - segment->p_filesz);
	}
}

static void open_privately(void *thread)
{
	with_private_descriptors(open_ring, thread);
}

void faults_thread_start(struct thread *thread)
{
	thread->faults.has_tried = thread->faults.ring.control != nullptr;
	if (!thread->faults.has_tried)
		thread->faults.period = 0;
	thread->faults.is_live = true;
	fault_rest_interrupt();
	if (faults_have_begun() && ring_count < ring_limit && eager_count++ < EAGER_THREADS)
		workspace_call(thread, open_privately, thread);
}

/* With the lock held. */
static void close_ring(struct thread_faults *faults)
{
	ring_count -= faults->ring.control != nullptr;
	ring_unmap(&faults->ring);
	ring_unmap(&faults->bell);
}

/* With the lock held. */
static void drain(struct thread *owner)
{
	struct thread_faults *faults = &owner->faults;
	uint8_t copy[RING_RECORD_SIZE];
	struct perf_record record;

	/* It was in use as the rest began, and its faults are shared out with the others. */
	if (fault_rest_is_on())
		close_ring(faults);
	/* Bounded, since the owner may go on faulting. */
	for (int left = 4 * SAMPLES_PER_BELL; left-- && ring_take(&faults->ring, copy, &record);) {
		faults->window_samples += perf_record_losses(&record);
		if (record.type != PERF_RECORD_SAMPLE)
			continue;
		faults->window_samples++;
		fault_sample_count(owner, record.body);
	}
}

static void lock_and_drain(void *argument)
{
	struct thread *owner = argument;

	if (!owner->faults.ring.control || !lock_try(&owner->faults.lock, PATIENCE_SAMPLE))
		return;
	drain(owner);
	lock_release(&owner->faults.lock);
}

void faults_thread_stop(struct thread *thread)
{
	struct thread_faults *faults = &thread->faults;

	faults->is_live = false;
	if (!faults_have_begun())
		return;
	if (faults->ring.control)
		workspace_call(thread, lock_and_drain, thread);
	if (faults->repeats.count)
		fault_rest_interrupt();
	if (!lock_try(&faults->lock, PATIENCE_HOOK))
		return;
	close_ring(faults);
	faults->repeats.faults = faults->repeats.count = 0;
	lock_release(&faults->lock);
}

void faults_drain_all(void)
{
	if (!faults_have_begun() || !this_thread || !this_thread->in_workspace)
		return;
	threads_for_each(thread)
		lock_and_drain(thread);
	fault_rest_settle();
}

void faults_close_all(void)
{
	threads_for_each(thread) {
		if (!thread->faults.ring.control ||
		    !lock_try(&thread->faults.lock, PATIENCE_SAMPLE))
			continue;
		close_ring(&thread->faults);
		lock_release(&thread->faults.lock);
	}
}

static void reopen_all([[maybe_unused]] void *unused)
{
	threads_for_each(thread) {
		if (thread->faults.period)
			open_ring(thread);
	}
}

void faults_reopen_all(void)
{
	with_private_descriptors(reopen_all, nullptr);
}

static void drain_all([[maybe_unused]] void *unused)
{
	faults_drain_all();
}

static bool has_samples(struct thread *thread)
{
	struct thread_faults *faults = &thread->faults;

	if (!faults->ring.control || !lock_try(&faults->lock, PATIENCE_NONE))
		return false;

	bool has_any = !ring_is_empty(&faults->ring);
	lock_release(&faults->lock);
	return has_any;
}

void faults_settle(struct thread *thread, size_t bytes)
{
	if (!ring_count || !faults_have_begun())
		return;
	if (bytes < ring_count * SHARED_BYTES_PER_RING) {
		if (has_samples(thread))
			workspace_call(thread, lock_and_drain, thread);
		return;
	}
	threads_for_each(other) {
		if (has_samples(other)) {
			workspace_call(thread, drain_all, nullptr);
			return;
		}
	}
}

/* It rises at once, and falls only after a while and by two steps, so that it cannot swing. */
static void adapt_period(struct thread *thread)
{
	struct thread_faults *faults = &thread->faults;

	if (faults->window_samples < SAMPLES_PER_BELL / 2 && faults->period == periods[0])
		return;

	uint64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC);
	uint64_t passed_ns = MAX(now_ns - faults->window_start_ns, 1);
	if (faults->window_samples < SAMPLES_PER_BELL / 2 && passed_ns < QUIET_AFTER_NS)
		return;

	uint64_t rate = faults->window_samples * faults->period * NS_PER_SECOND / passed_ns;
	size_t step = 0;
	while (step + 1 < ARRAY_SIZE(periods) && rate > periods[step] * MAX_SAMPLES_PER_SECOND)
		step++;
	bool is_too_long =
		step == 0 ? faults->period > periods[0]
			  : step + 1 < ARRAY_SIZE(periods) && faults->period > periods[step + 1];
	if (is_too_long && passed_ns < QUIET_AFTER_NS)
		return;
	faults->window_start_ns = now_ns;
	faults->window_samples = 0;
	if (periods[step] > faults->period || is_too_long)
		with_private_descriptors(replace_events, &(struct opening){thread, periods[step]});
}

static bool is_time_to_begin(const struct thread *thread)
{
	return thread->clock.kind == CLOCK_KIND_PERF ||
	       pause_unpaused().faults - faults_at_start >= BEGIN_AT_FAULTS;
}

void faults_tend(struct thread *thread, uint64_t cpu_ns)
{
	struct thread_faults *faults = &thread->faults;

	if (cpu_ns && may_begin() && is_time_to_begin(thread))
		begin(thread);
	if (!faults_have_begun())
		return;
	if (!faults->has_tried)
		open_privately(thread);
	fault_rest_tend();
	if (!faults->ring.control || !lock_try(&faults->lock, PATIENCE_NONE))
		return;
	drain(thread);
	if (faults->ring.control)
		adapt_period(thread);
	lock_release(&faults->lock);
}

void faults_silence(struct thread *thread)
{
	if (!faults_have_begun() || !lock_try(&thread->faults.lock, PATIENCE_SAMPLE))
		return;
	ring_unmap(&thread->faults.bell);
	lock_release(&thread->faults.lock);
}

void faults_restore_signal(struct thread *thread)
{
	if (!faults_have_begun() || !lock_try(&thread->faults.lock, PATIENCE_SAMPLE))
		return;
	if (thread->faults.ring.control && !thread->faults.bell.control)
		with_private_descriptors(open_bell, thread);
	lock_release(&thread->faults.lock);
}

void faults_describe(struct process_info *info)
{
	info->page_faults = pause_unpaused().faults - faults_at_start;
	info->peak_resident_bytes = (uint64_t)sys_usage().ru_maxrss * 1024;
	info->samples_faults = has_opened;
}

void faults_after_fork(void)
{
	fault_rest_after_fork();
	has_tried = has_opened = false;
	expected_bytes = ring_count = eager_count = faults_at_start = 0;
	threads_for_each(thread)
		thread->faults = (struct thread_faults){.is_live = thread == this_thread};
}
