#include "libprof/sources/thread_counters.h"

#include <limits.h>

#include "libprof/control/pause.h"
#include "libprof/process/lifecycle.h"
#include "libprof/process/thread.h"
#include "libprof/sources/sample.h"
#include "libprof/sources/tally.h"
#include "libprof/support/companions.h"
#include "libprof/unwind/paths.h"

#define GUARD_NAME "libmemwhere-papi.so"

static struct counter_list list;

/* Starts PAPI's namespace with the library, from beside ours, that guards its descriptors. */
static bool load_guard(Lmid_t *namespace)
{
	char path[PATH_MAX];
	void *guard = companion_get_path(GUARD_NAME, path) ? dlmopen(LM_ID_NEWLM, path, RTLD_NOW)
							   : nullptr;

	return guard && dlinfo(guard, RTLD_DI_LMID, namespace) == 0;
}

/* PAPI makes its own system calls, so any restriction may concern it. */
static bool is_confined(void)
{
	return syscalls_lack(NEED_OPTIONAL);
}

void thread_counters_init(void)
{
	char problem[COUNTER_PROBLEM_SIZE];
	Lmid_t namespace;

	if (settings.counters && !(!is_confined() && load_guard(&namespace) &&
				   counters_load(&list, settings.counters, namespace, problem))) {
		/* The program must not find an error of ours there. */
		dlerror();
		list.count = 0;
		sample_count_loss(LOSS_NO_COUNTERS);
	}
}

void thread_counters_start(struct thread *thread)
{
	struct thread_counters *counters = &thread->counters;

	if (!list.count)
		return;
	*counters = (struct thread_counters){};

	bool has_started = !is_confined() && counters_start(&list, &counters->sets, nullptr);
	atomic_signal_fence(memory_order_seq_cst);
	counters->is_running = has_started;
	if (!has_started)
		sample_count_loss(LOSS_NO_COUNTERS);
}

void thread_counters_count(struct thread *thread, uint32_t path)
{
	struct thread_counters *counters = &thread->counters;
	long long totals[MAX_COUNTERS];

	if (!counters->is_running || counters->is_lost)
		return;
	if (is_confined() || !counters_read(&counters->sets, totals)) {
		counters->is_lost = true;
		sample_count_loss(LOSS_NO_COUNTERS);
		return;
	}
	for (size_t i = 0; i < list.count; i++) {
		struct location counter = {
			object_at_path(OBJECT_COUNTER, PATH_ROOT, list.counters[i].name), 0, 0};

		if (pause_is_on() ||
		    (counter.object && tally_add(thread->number, path, counter, METRIC_COUNTER, 0,
						 totals[i] - counters->counted[i])))
			counters->counted[i] = totals[i];
	}
	counters->last_path = path;
}

void thread_counters_stop(struct thread *thread)
{
	struct thread_counters *counters = &thread->counters;

	if (!counters->is_running)
		return;
	thread_counters_count(thread, counters->last_path);
	counters->is_running = false;
	if (is_confined())
		return;
	counters_stop(&counters->sets);
	counters_leave_thread();
}

void thread_counters_after_fork(void)
{
	list.count = 0;
	threads_for_each(thread)
		thread->counters.is_running = false;
}
