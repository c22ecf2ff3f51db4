#include "libprof/openmp/teams.h"

#include "libprof/openmp/serial.h"
#include "libprof/sources/sample.h"
#include "libprof/support/lock.h"
#include "libprof/timeline/timeline.h"

#define MAX_TEAM_SIZE 4096

/* One for each thread and depth of nesting, which its regions use in turn. */
struct team {
	alignas(LINE_BYTES) struct interned entry;
	_Atomic uint32_t guests;
	const struct thread *opener;
	struct seat *seats; /* the opener's is the first */

	struct lock lock; /* for settling */
	atomic_bool is_open;
	bool is_counted;
	uint64_t forked_at;
	int64_t settled_wall;
	struct activity outer;
};

DEFINE_INTERN_TABLE(teams, struct team, 1024, 64 * 1024, "OpenMP teams");
static thread_local uint32_t depth;
/* Of the main thread outside regions. A child of fork() may begin inside some. */
static uint32_t serial_depth;

static uint32_t size_of(const struct team *team)
{
	return MIN(team->guests + 1, (uint32_t)MAX_TEAM_SIZE);
}

static void take_seat(struct seat *seat, struct thread *thread, uintptr_t body)
{
	seat->timer = construct_timer_at(thread, CONSTRUCT_PARALLEL, body);
	seat->is_counted = false;
	seat->settled_wall = seat->settled_wait = 0;
	atomic_store_explicit(&seat->work, 0, memory_order_relaxed);
	atomic_store_explicit(&seat->holder, thread, memory_order_release);
	activity = (struct activity){.seat = seat, .is_waiting = true};
	if (timeline_is_on() && openmp_is_timed) {
		activity.traced_region = seat->timer;
		activity.traced_end = construct_timer_at(thread, CONSTRUCT_BARRIER, body);
	}
}

/* A worker may be in another thread's team by now, and have its timer added to from there. */
static void settle_seat(struct seat *seat, int64_t wall, uint64_t now, bool is_timed)
{
	int64_t wait = wall - MIN(MAX(seat_work(seat, now), 0), wall);

	if (is_timed && seat->timer) {
		seat->timer->amounts[AMOUNT_CALLS] += !seat->is_counted;
		seat->timer->amounts[AMOUNT_WALL] += wall - seat->settled_wall;
		seat->timer->amounts[AMOUNT_WAIT] += wait - seat->settled_wait;
		seat->is_counted = true;
	}
	seat->settled_wall = wall;
	seat->settled_wait = wait;
}

static void settle(struct team *team, uint64_t now)
{
	struct construct_timer *timer = team->seats[0].timer;
	int64_t wall = MAX((int64_t)(now - team->forked_at), team->settled_wall);
	bool is_timed = openmp_is_timed;
	uint32_t size = size_of(team);

	for (uint32_t i = 0; i < size; i++) {
		if (team->seats[i].holder)
			settle_seat(&team->seats[i], wall, now, is_timed);
	}
	if (is_timed && timer) {
		if (size > timer->largest_team)
			timer->largest_team = size;
		timer->amounts[AMOUNT_OPENED] += !team->is_counted;
		timer->amounts[AMOUNT_OPENED_WALL] += wall - team->settled_wall;
		team->is_counted = true;
	}
	team->settled_wall = wall;
}

static void vacate(struct team *team)
{
	atomic_store_explicit(&team->is_open, false, memory_order_release);
	for (uint32_t i = 0, size = size_of(team); i < size; i++)
		atomic_store_explicit(&team->seats[i].holder, nullptr, memory_order_relaxed);
	atomic_store_explicit(&team->guests, 0, memory_order_relaxed);
}

struct team *team_open(uintptr_t body)
{
	struct thread *thread = this_thread;
	struct team *team = thread ? intern(&teams, (uintptr_t)thread, depth) : nullptr;

	if (team && !team->seats)
		team->seats = pages_alloc(MAX_TEAM_SIZE * sizeof(struct seat));
	if (!team || !team->seats) {
		if (thread)
			sample_count_loss(LOSS_NO_MEMORY);
		return nullptr;
	}
	/* Its last opener has ended inside the region. */
	if (UNLIKELY(team->is_open))
		vacate(team);
	team->opener = thread;
	team->outer = activity;
	team->is_counted = false;
	team->settled_wall = 0;
	take_seat(&team->seats[0], thread, body);
	team->forked_at = cpu_ticks();
	atomic_store_explicit(&team->is_open, true, memory_order_release);
	if (activity.traced_region)
		timeline_enter(thread, activity.traced_region->object->entry.id, team->forked_at);
	if (depth++ <= serial_depth && !thread->number)
		serial_pause(team->forked_at);
	return team;
}

/* What a thread waits in a nested region, it also waits in the one around that. */
static void return_to_outer(const struct team *team)
{
	struct seat *outer = team->outer.seat;

	activity = team->outer;
	if (outer && !activity.is_waiting && outer->holder == team->opener)
		outer->work -= team->seats[0].settled_wait;
}

static void trace_join(const struct team *team, uint64_t now)
{
	for (uint32_t i = 0, size = size_of(team); i < size; i++) {
		if (team->seats[i].holder && team->seats[i].timer)
			team->seats[i].timer->joined_at = now;
	}
	activity_trace_end(now);
	if (activity.traced_region && this_thread)
		timeline_exit(this_thread, activity.traced_region->object->entry.id, now);
}

void team_close(struct team *team)
{
	bool is_locked = lock_try(&team->lock, PATIENCE_HOOK);
	uint64_t now = cpu_ticks();

	if (team->is_open)
		settle(team, now);
	if (timeline_is_on())
		trace_join(team, now);
	vacate(team);
	if (is_locked)
		lock_release(&team->lock);
	return_to_outer(team);
	if (--depth <= serial_depth && this_thread && !this_thread->number)
		serial_resume(now);
}

void team_join(struct team *team, uintptr_t body)
{
	struct thread *thread = this_thread;

	if (!team || thread != team->opener) {
		uint32_t index = team && thread ? ++team->guests : MAX_TEAM_SIZE;

		if (activity.is_waiting && activity.traced_region)
			activity_trace_end(activity.traced_region->joined_at);
		if (team && thread && index >= MAX_TEAM_SIZE)
			COUNT_LIMIT_HIT("threads of an OpenMP team");
		if (index < MAX_TEAM_SIZE) {
			take_seat(&team->seats[index], thread, body);
			activity.is_worker = true;
		} else if (activity.is_waiting) {
			activity = (struct activity){};
		}
	}
	activity_work();
}

void team_leave(void)
{
	activity_wait(nullptr);
}

bool teams_have_opened(void)
{
	return teams.last_id;
}

void teams_settle(uint64_t patience_ns)
{
	intern_for_each(struct team, team, &teams) {
		if (!team->is_open || !lock_try(&team->lock, patience_ns))
			continue;
		if (team->is_open)
			settle(team, cpu_ticks());
		lock_release(&team->lock);
	}
}

/* The child's part of a region that its parent opened is serial: it has no other threads. */
void teams_after_fork(void)
{
	intern_for_each(struct team, team, &teams) {
		lock_release(&team->lock);
		if (team->is_open)
			vacate(team);
	}
	serial_depth = depth;
}
