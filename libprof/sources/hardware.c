#include "libprof/sources/hardware.h"

#include "common/port.h"
#include "libprof/process/lifecycle.h"
#include "libprof/process/thread.h"
#include "libprof/sources/hardware_sample.h"
#include "libprof/support/private_descriptors.h"
#include "libprof/support/sys.h"
#include "libprof/support/text.h"

#define RING_PAGES 4
/* The first perf event on a machine takes milliseconds to open, which a short process is spared. */
#define OPEN_AFTER_NS (12 * NS_PER_MS)
#define SILENT_AFTER_NS (150 * NS_PER_MS)

/* A period is judged after so many samples' time, or so many interrupts if they come sooner. */
#define WINDOW_SAMPLES 12
#define BURST_INTERRUPTS 48
#define MAX_SHRINK 16

static struct event_plan plan;
static struct cpu_signature cpu;
static const struct obstacle *plan_obstacles[HARDWARE_SOURCES];
/* Why the planned source is not in use, once that is known. */
static const struct obstacle *_Atomic failure;
static _Atomic bool has_delivered;
static _Atomic uint64_t waited_ns;

void hardware_init(void)
{
	for (size_t i = 0; PORT_MEASURES_LATENCY && i < HARDWARE_SOURCES && !plan.count; i++) {
		if (settings.source == SOURCE_AUTO || settings.source == hardware_sources[i].source)
			plan_obstacles[i] = hardware_sources[i].plan(&plan);
	}
	if (plan.source == SOURCE_IBS && plan.count)
		cpu_family_and_model(&cpu.family, &cpu.model);
}

static void unmap_event(struct hardware_event *event)
{
	ring_unmap(&event->ring);
	ring_unmap(&event->leader);
}

struct opening {
	const struct planned_event *planned;
	struct hardware_event event;
	const struct obstacle *obstacle;
};

static void open_and_map(void *argument)
{
	struct opening *opening = argument;
	struct hardware_event *event = &opening->event;
	struct opened_event opened;

	opening->obstacle =
		event_open(&plan, opening->planned, event->period, this_thread->id, &opened);
	if (opening->obstacle)
		return;
	event->attributes = opened.attributes;
	if (!ring_map(&event->ring, opened.fd, RING_PAGES) ||
	    (opened.leader_fd >= 0 && !ring_map(&event->leader, opened.leader_fd, 0)) ||
	    (!plan.includes_kernel &&
	     !ring_signal(opened.fd, this_thread->signals.sample_signal, this_thread->id)))
		opening->obstacle = &obstacle_locked_memory;
	event_close(&opened);
}

/* On failure the event stays as it was. */
static const struct obstacle *open_event(struct hardware_event *event,
					 const struct planned_event *planned, uint64_t period)
{
	struct opening opening = {.planned = planned, .event.period = period};

	with_private_descriptors(open_and_map, &opening);
	unmap_event(opening.obstacle ? &opening.event : event);
	if (!opening.obstacle) {
		*event = opening.event;
		event->window_start_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	}
	return opening.obstacle;
}

static void open_events(struct thread_hardware *hardware)
{
	const struct obstacle *obstacle = nullptr;

	hardware->has_tried = true;
	for (size_t i = 0; i < plan.count && !obstacle; i++) {
		const struct planned_event *planned = &plan.events[i];

		obstacle = open_event(&hardware->events[i], planned, planned->first_period);
		if (planned->is_optional)
			obstacle = nullptr;
	}
	hardware->is_open = !obstacle;
	if (obstacle && has_delivered)
		sample_count_loss(LOSS_NO_EVENTS);
	else if (obstacle)
		failure = obstacle;
}

void hardware_close(struct thread_hardware *hardware)
{
	for (size_t i = 0; i < plan.count; i++)
		unmap_event(&hardware->events[i]);
	hardware->is_open = false;
}

void hardware_allow_reopening(struct thread_hardware *hardware)
{
	hardware->has_tried = false;
}

static void adapt_period(struct hardware_event *event, const struct planned_event *planned,
			 uint64_t now_ns)
{
	double rate = settings.rate * planned->rate_percent / 100.0;
	double expected = rate * (double)(now_ns - event->window_start_ns) / NS_PER_SECOND;

	if (!event->ring.control ||
	    (expected < WINDOW_SAMPLES && event->interrupts < BURST_INTERRUPTS))
		return;

	double ratio = MAX((double)event->interrupts / MAX(expected, 0.01), 1.0 / MAX_SHRINK);
	double wanted = MIN((double)event->period * ratio, (double)plan.max_period);
	uint64_t period = MAX((uint64_t)wanted / plan.period_unit, 1) * plan.period_unit;

	/* An event for another kind of core, or with no counter, says nothing by its silence. */
	if (!event->interrupts && !event->ring.control->time_running)
		period = event->period;
	/* A full ring gets one chance to report its loss, which a new event would not. */
	if (event->times_full == 1)
		return;
	event->window_start_ns = now_ns;
	event->interrupts = 0;
	/* With no descriptor, a new period takes a new event. */
	if (period > 2 * event->period || 2 * period < event->period)
		open_event(event, planned, period);
}

static bool has_run(const struct thread_hardware *hardware)
{
	for (size_t i = 0; i < plan.count; i++) {
		const struct ring *ring = &hardware->events[i].ring;

		if (ring->control && ring->control->time_running)
			return true;
	}
	return hardware->has_delivered;
}

/* A thread whose events never get a counter goes back to run-ahead; so do all, if none delivers. */
static void check_silence(struct thread_hardware *hardware, uint64_t cpu_ns)
{
	if (hardware->has_delivered)
		return;
	hardware->silent_ns += cpu_ns;
	/* Not before the period has had the chance to shrink. */
	if (hardware->silent_ns <
	    MAX(SILENT_AFTER_NS, 3 * WINDOW_SAMPLES * NS_PER_SECOND / settings.rate))
		return;

	if (!has_run(hardware))
		sample_count_loss(LOSS_UNSCHEDULED);
	else if (has_delivered)
		return;
	if (!has_delivered)
		failure = &obstacle_silent;
	hardware_close(hardware);
}

void hardware_tend(struct thread_hardware *hardware, uint64_t cpu_ns)
{
	if (!plan.count)
		return;
	if (!hardware->has_tried && (!failure || has_delivered) &&
	    atomic_fetch_add(&waited_ns, cpu_ns) >= OPEN_AFTER_NS)
		open_events(hardware);
	else if (hardware->is_open)
		check_silence(hardware, cpu_ns);
	if (!hardware->is_open)
		return;

	uint64_t now_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	for (size_t i = 0; i < plan.count; i++)
		adapt_period(&hardware->events[i], &plan.events[i], now_ns);
}

bool hardware_note_records(struct thread_hardware *hardware)
{
	bool has_any = false;

	for (size_t i = 0; hardware->is_open && i < plan.count; i++) {
		struct hardware_event *event = &hardware->events[i];

		event->head_on_entry = event->ring.control ? event->ring.control->data_head : 0;
		has_any |= !ring_is_empty(&event->ring);
	}
	return has_any;
}

static bool decode(const struct hardware_event *event, const struct perf_record *record,
		   struct memory_access *access)
{
	struct perf_sample parsed;

	if ((record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER ||
	    !perf_sample_parse(record, &event->attributes, &parsed))
		return false;
	return plan.source == SOURCE_IBS ? access_from_ibs(&parsed, cpu, access)
					 : access_from_data_source(&parsed, access);
}

static void drain_event(struct thread_hardware *hardware, struct hardware_event *event,
			const struct sample *sample)
{
	uint8_t copy[RING_RECORD_SIZE];
	struct perf_record record;
	struct memory_access access;

	if (!ring_is_empty(&event->ring))
		event->times_full = ring_is_full(&event->ring) ? event->times_full + 1 : 0;
	/* Bounded, since our own accesses may add records as fast as we take them. */
	for (size_t left = event->ring.data_size / sizeof(uint64_t);
	     left-- && ring_take(&event->ring, copy, &record);) {
		uint64_t lost = perf_record_losses(&record);

		event->interrupts += lost + (record.type == PERF_RECORD_SAMPLE);
		if (lost)
			sample_count_losses(LOSS_IN_KERNEL, lost);
		if (record.type == PERF_RECORD_THROTTLE)
			sample_count_loss(LOSS_THROTTLED);
		if (record.type != PERF_RECORD_SAMPLE || !decode(event, &record, &access))
			continue;
		if (!hardware->has_delivered)
			has_delivered = hardware->has_delivered = true;
		if (sample && event->ring.control->data_tail <= event->head_on_entry)
			hardware_sample_count(sample, &access, event->period / plan.period_unit,
					      !plan.includes_kernel &&
						      event->ring.control->data_tail ==
							      event->head_on_entry);
	}
}

void hardware_drain(struct thread_hardware *hardware, const struct sample *sample)
{
	for (size_t i = 0; hardware->is_open && i < plan.count; i++)
		drain_event(hardware, &hardware->events[i], sample);
}

static void note_obstacle(char *note, size_t size, enum access_source source,
			  const struct obstacle *obstacle)
{
	text_append(note, size, *note ? "; " : "");
	text_append(note, size, access_source_titles[source]);
	text_append(note, size, ": ");
	text_append(note, size, obstacle->cause);
}

void hardware_describe(struct process_info *info)
{
	static char note[512];

	note[0] = '\0';
	info->source_note = note;
	info->source = settings.source == SOURCE_NONE ? SOURCE_NONE : SOURCE_RUNAHEAD;
	if (!PORT_MEASURES_LATENCY) {
		info->source = SOURCE_NONE;
		info->source_note = settings.source == SOURCE_NONE ? "" : PORT_WITHOUT_LATENCY;
		return;
	}
	if (has_delivered) {
		info->source = plan.source;
		return;
	}
	info->source_failed = failure != nullptr;
	if (failure)
		note_obstacle(note, sizeof(note), plan.source, failure);
	for (size_t i = 0; !plan.count && i < HARDWARE_SOURCES; i++) {
		if (plan_obstacles[i])
			note_obstacle(note, sizeof(note), hardware_sources[i].source,
				      plan_obstacles[i]);
	}
}
