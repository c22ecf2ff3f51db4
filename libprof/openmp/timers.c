#include "libprof/openmp/timers.h"

#include "libprof/sources/sample.h"
#include "libprof/sources/tally.h"
#include "libprof/sources/timebase.h"
#include "libprof/unwind/paths.h"

#define MAX_TIMERS (1024 * 1024)

/* A thread's shortcut from an address, which holds until a library is unloaded. */
struct shortcut {
	struct interned entry;
	struct construct_timer *timer;
	uint32_t unloads;
};

static const char *const construct_names[CONSTRUCT_COUNT] = {
	[CONSTRUCT_SERIAL] = "serial",	   [CONSTRUCT_PARALLEL] = "parallel",
	[CONSTRUCT_BARRIER] = "barrier",   [CONSTRUCT_REDUCTION] = "reduction",
	[CONSTRUCT_TASKWAIT] = "taskwait", [CONSTRUCT_CRITICAL] = "critical",
	[CONSTRUCT_ATOMIC] = "atomic",	   [CONSTRUCT_LOCK] = "lock",
	[CONSTRUCT_ORDERED] = "ordered",
};

atomic_bool openmp_is_timed;
_Atomic uint64_t openmp_timed_since;

DEFINE_INTERN_TABLE(shortcuts, struct shortcut, 16 * 1024, MAX_TIMERS, nullptr);
DEFINE_INTERN_TABLE(timers, struct construct_timer, 4096, MAX_TIMERS, "OpenMP constructs");

static uint32_t path_to(struct thread *thread, uintptr_t address)
{
	return address ? path_extend(PATH_ROOT, module_at_from_hook(thread, address), address)
		       : PATH_ROOT;
}

static struct construct_timer *timer_of(const struct object *object, uint32_t thread,
					enum construct construct)
{
	struct construct_timer *timer = intern_find(&timers, object->entry.id, thread);

	if (timer)
		return timer;
	timer = intern_reserve(&timers, object->entry.id, thread);
	if (!timer)
		return nullptr;
	timer->object = object;
	timer->thread = thread;
	timer->construct = construct;
	return intern_publish(&timers, &timer->entry);
}

struct construct_timer *construct_timer_at(struct thread *thread, enum construct construct,
					   uintptr_t address)
{
	struct shortcut *shortcut =
		intern(&shortcuts, address, (uint64_t)thread->number << 32 | construct);
	uint32_t unloads = modules_unloads;

	if (LIKELY(shortcut && shortcut->timer && shortcut->unloads == unloads))
		return shortcut->timer;

	const struct object *object =
		object_at_path(OBJECT_OPENMP, path_to(thread, address), construct_names[construct]);
	struct construct_timer *timer =
		object ? timer_of(object, thread->number, construct) : nullptr;
	if (!timer)
		sample_count_loss(LOSS_NO_MEMORY);
	if (shortcut) {
		shortcut->timer = timer;
		shortcut->unloads = unloads;
	}
	return timer;
}

static void add_to_cell(const struct construct_timer *timer, enum metric metric, uint64_t detail,
			int64_t count, int64_t ticks)
{
	if (!count && !ticks)
		return;

	struct cell *cell = tally_cell(timer->thread, PATH_ROOT, timer->object, metric, detail);
	if (!cell) {
		sample_count_loss(LOSS_NO_MEMORY);
		return;
	}

	/* An estimate for an open region may have to be taken back. */
	cell->sum += ticks_to_signed_ns(ticks);
	cell->count += (uint64_t)count;
}

void construct_timers_to_cells(void)
{
	intern_for_each(struct construct_timer, timer, &timers) {
		int64_t more[AMOUNT_COUNT];

		for (int i = 0; i < AMOUNT_COUNT; i++) {
			more[i] = timer->amounts[i] - timer->saved[i];
			timer->saved[i] += more[i];
		}

		bool only_waits = timer->construct > CONSTRUCT_PARALLEL;
		add_to_cell(timer, METRIC_CALLS, 0, more[AMOUNT_CALLS],
			    more[only_waits ? AMOUNT_WAIT : AMOUNT_WALL]);
		if (timer->construct != CONSTRUCT_SERIAL)
			add_to_cell(timer, METRIC_WAIT, 0, more[AMOUNT_CALLS], more[AMOUNT_WAIT]);
		add_to_cell(timer, METRIC_OPENED, timer->largest_team, more[AMOUNT_OPENED],
			    more[AMOUNT_OPENED_WALL]);
	}
}

bool construct_timers_have_regions(void)
{
	intern_for_each(struct construct_timer, timer, &timers) {
		if (timer->amounts[AMOUNT_OPENED])
			return true;
	}
	return false;
}

void construct_timers_after_fork(void)
{
	intern_for_each(struct construct_timer, timer, &timers) {
		for (int i = 0; i < AMOUNT_COUNT; i++)
			timer->amounts[i] = timer->saved[i] = 0;
		timer->largest_team = 0;
	}
}
