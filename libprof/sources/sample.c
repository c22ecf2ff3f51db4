#include "libprof/sources/sample.h"

#include "libprof/control/pause.h"
#include "libprof/copies/module_copies.h"
#include "libprof/objects/footprint.h"
#include "libprof/probes/budget.h"
#include "libprof/process/job_abort.h"
#include "libprof/process/output.h"
#include "libprof/process/signals.h"
#include "libprof/process/thread.h"
#include "libprof/process/workspace.h"
#include "libprof/sources/huge_pages.h"
#include "libprof/sources/pages.h"
#include "libprof/sources/pattern.h"
#include "libprof/sources/tally.h"
#include "libprof/sources/time_sample.h"
#include "libprof/sources/timebase.h"
#include "libprof/support/lock.h"
#include "libprof/unwind/paths.h"

/* Libraries that the C library unloads by itself are noticed within this many samples. */
#define SAMPLES_PER_MODULE_CHECK 64

/* A longer sample was preempted, or waited for the disk. */
#define MAX_COST_NS (2 * NS_PER_MS)

#define ALLOCATOR_NAME "[allocator]"

static _Atomic uint64_t losses[LOSS_COUNT], handler_ns, time_samples;

void sample_init(void)
{
	timebase_init();
	hardware_init();
}

void sample_count_losses(enum loss_reason reason, uint64_t count)
{
	losses[reason] += count;
}

void sample_count_for(const struct thread *thread, uint32_t path, struct location location,
		      enum metric metric, uint64_t detail, int64_t amount)
{
	if (!tally_add(thread->number, path, location, metric, detail, amount))
		sample_count_loss(LOSS_NO_MEMORY);
}

struct location sample_locate(const struct sample *sample, struct value address, bool ask_kernel)
{
	struct thread *thread = sample->thread;
	struct location location = {};

	if (address.known)
		location = locate(thread, address.bits, ask_kernel && !thread->in_hook);
	/* The allocator's headers and free lists lie between the blocks. */
	if (!location.object && thread->in_hook)
		location.object = object_at_path(OBJECT_HEAP, PATH_ROOT, ALLOCATOR_NAME);
	return location;
}

struct location location_or_unknown(struct location location)
{
	if (!location.object)
		location.object = object_at_path(OBJECT_UNKNOWN, PATH_ROOT, nullptr);
	return location;
}

static void count_all(struct sample *sample, uint64_t cpu_ns)
{
	struct thread *thread = sample->thread;

	if (thread_random(thread) % SAMPLES_PER_MODULE_CHECK == 0)
		modules_refresh(PATIENCE_NONE);
	walk_from_context(thread, sample->context, sample->stack);
	hardware_drain(&thread->hardware, sample);
	if (cpu_ns) {
		time_samples++;
		thread_counters_count(thread, time_sample_count(sample, cpu_ns));
		huge_pages_tend(sample, cpu_ns);
		footprint_tick(cpu_ns);
		budget_tend(thread);
		output_note_sample(cpu_ns);
	}
}

/* What has been measured since the last sample reaches into the pause, and is dropped. */
static void pass_over(struct thread *thread, uint64_t cpu_ns)
{
	thread_counters_count(thread, thread->counters.last_path);
	watchpoint_take(&thread->watchpoint);
	thread->runahead.pace.is_waiting = false;
	/* Allocations and probes go on, and must survive a kill. */
	output_note_sample(cpu_ns);
}

static void take(void *argument)
{
	struct sample *sample = argument;
	struct thread *thread = sample->thread;
	bool has_records = hardware_note_records(&thread->hardware);
	bool is_paused = pause_is_on();
	uint64_t cpu_ns = clock_take(thread, sample->info);
	/* Only now, since reading the clock is where the thread may be switched out. */
	uint64_t start = cpu_ticks();

	if (signals_guard_faults()) {
		faults_tend(thread, cpu_ns);
		if (is_paused && cpu_ns)
			pass_over(thread, cpu_ns);
		else if (!is_paused && (cpu_ns || has_records))
			count_all(sample, cpu_ns);
		module_copies_add_loaded();
	} else {
		sample_count_loss(LOSS_NO_GUARD);
	}
	hardware_drain(&thread->hardware, nullptr);
	hardware_tend(&thread->hardware, cpu_ns);

	uint64_t cost_ns = ticks_to_ns(cpu_ticks() - start);
	thread->clock.own_cost_ns += cost_ns;
	if (cpu_ns)
		thread->clock.last_cost_ns = MIN(cost_ns, MAX_COST_NS);
	if (!is_paused)
		handler_ns += cost_ns;
}

void sample_take(struct thread *thread, const siginfo_t *info, ucontext_t *context)
{
	struct sample sample = {thread, info, context, &thread->sampled_stack, PATH_ROOT};

	if (job_abort_sent(info))
		job_abort_answer();
	if (!workspace_call_in_handler(thread, context, take, &sample))
		sample_count_loss(LOSS_NO_STACK);
}

uint64_t sample_time_count(void)
{
	return time_samples;
}

void sample_describe(struct process_info *info)
{
	hardware_describe(info);
	faults_describe(info);
	info->handler_ns = handler_ns;
	info->clock = clock_kind_used();
	info->timer_step_ps = probe_timer_step_ps();
	info->timer_baseline_ps = probe_timer_baseline_ps();
	for (int reason = 0; reason < LOSS_COUNT; reason++)
		info->losses[reason] = losses[reason];
}

void sample_after_fork(void)
{
	tally_after_fork();
	faults_after_fork();
	pages_after_fork();
	patterns_after_fork();
	footprint_after_fork();
	handler_ns = time_samples = 0;
	for (int reason = 0; reason < LOSS_COUNT; reason++)
		losses[reason] = 0;
}
