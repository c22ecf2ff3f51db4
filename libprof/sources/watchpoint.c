#include "libprof/sources/watchpoint.h"

#include <linux/hw_breakpoint.h>
#include <stdatomic.h>
#include <string.h>

#include "libprof/support/private_descriptors.h"
#include "libprof/support/sys.h"

/* Reaches the tracer's line, which is the eighth. */
#define STATUS_BYTES 512

static const struct perf_event_attr one_store = {
	.type = PERF_TYPE_BREAKPOINT,
	.size = PERF_ATTR_SIZE_VER1,
	.bp_type = HW_BREAKPOINT_W,
	.bp_len = HW_BREAKPOINT_LEN_1,
	.sample_period = 1,
	.sample_type = PERF_SAMPLE_IP,
	.disabled = true,
	.exclude_kernel = true,
	.exclude_hv = true,
};

static atomic_bool is_refused;

struct opening {
	struct watchpoint *watchpoint;
	int thread_id;
};

/* A debugger needs the same four registers. */
static bool may_be_traced(void)
{
	char status[STATUS_BYTES];

	return !sys_read_file("/proc/self/status", status, sizeof(status)) ||
	       !strstr(status, "\nTracerPid:\t0\n");
}

static void open_and_map(void *argument)
{
	const struct opening *opening = argument;
	struct ring *ring = &opening->watchpoint->ring;
	struct perf_event_attr attributes = one_store;

	attributes.bp_addr = opening->watchpoint->address;
	if (may_be_traced())
		return;

	long fd =
		sys(perf_event_open, &attributes, opening->thread_id, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return;
	/* Enables it for one hit, since each takes microseconds. */
	if (ring_map(ring, (int)fd, 1) && sys(ioctl, fd, PERF_EVENT_IOC_REFRESH, 1) < 0)
		ring_unmap(ring);
	sys(close, fd);
}

void watchpoint_set(struct watchpoint *watchpoint, int thread_id)
{
	if (is_refused)
		return;
	watchpoint->times_set++;
	with_private_descriptors(open_and_map, &(struct opening){watchpoint, thread_id});
	if (!watchpoint->ring.control)
		is_refused = true;
}

uintptr_t watchpoint_take(struct watchpoint *watchpoint)
{
	uint8_t copy[RING_RECORD_SIZE];
	struct perf_record record;
	struct perf_sample hit;
	bool has_fired = ring_take(&watchpoint->ring, copy, &record) &&
			 record.type == PERF_RECORD_SAMPLE &&
			 perf_sample_parse(&record, &one_store, &hit);

	ring_unmap(&watchpoint->ring);
	return has_fired ? hit.ip : 0;
}
