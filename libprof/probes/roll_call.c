#include "libprof/probes/roll_call.h"

#include <string.h>

#include "libprof/process/signals.h"
#include "libprof/support/private_descriptors.h"
#include "libprof/support/sys.h"
#include "libprof/support/text.h"

#define MAX_THREADS 32768
#define PATIENCE_NS (3 * NS_PER_SECOND)
#define PAUSE_NS 100000
#define NO_TIMER (-1)
#define TASKS "/proc/self/task/"

/* The kernel's encoding of a thread's user time. */
#define USER_TIME_OF(id) ((clockid_t)(~(unsigned)(id) << 3 | 5))

static struct member {
	pid_t id;
	_Atomic pid_t answerer; /* an answer to an earlier call may come late */
	int timer;
	bool is_done;
} members[MAX_THREADS];

struct roll {

	pid_t caller, lister;
	size_t count;
	bool is_listed, is_done;
};

static void enrol(pid_t id, void *argument)
{
	struct roll *roll = argument;

	if (id != roll->lister && id != roll->caller && roll->count++ < MAX_THREADS)
		members[roll->count - 1] = (struct member){.id = id, .timer = NO_TIMER};
}

static void list_members(void *argument)
{
	struct roll *roll = argument;

	roll->lister = (pid_t)sys(gettid);
	roll->is_listed = sys_list_ids(TASKS, enrol, roll) && roll->count <= MAX_THREADS;
}

static void call(struct member *member, int number)
{
	struct sigevent event = {
		.sigev_notify = SIGEV_THREAD_ID,
		.sigev_signo = number,
		.sigev_value.sival_ptr = member,
		._sigev_un._tid = member->id,
	};

	if (sys(timer_create, USER_TIME_OF(member->id), &event, &member->timer) == 0)
		sys(timer_settime, member->timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1},
		    0);
	else
		member->timer = NO_TIMER;
}

static const char *value_in(const char *status, const char *key)
{
	const char *found = strstr(status, key);

	return found ? found + strlen(key) : "";
}

static bool has_moved_on(struct member *member)
{
	char path[64] = TASKS, status[4096];

	if (member->answerer == member->id)
		return true;
	text_append_number(path, sizeof(path), (uint64_t)member->id);
	text_append(path, sizeof(path), "/status");
	if (!sys_read_file(path, status, sizeof(status))) {
		long process = sys(getpid);

		return sys(tgkill, process, member->id, 0) < 0;
	}

	char state = *value_in(status, "\nState:\t");
	uint64_t blocked = text_take_number(&(const char *){value_in(status, "\nSigBlk:\t")}, 16);
	if (state == 'S' || state == 'Z' || state == 'X')
		return true;

	/* A thread that has yet to move to the second signal may have that one blocked. */
	int number = blocked & get_signal_bit(sample_signal) ? FIRST_SAMPLE_SIGNAL : sample_signal;
	if (member->timer == NO_TIMER && !(blocked & get_signal_bit(number)))
		call(member, number);
	return false;
}

static void ask_all(void *argument)
{
	struct roll *roll = argument;
	uint64_t deadline_ns = sys_clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;

	list_members(roll);
	if (!roll->is_listed)
		return;
	while (!roll->is_done && sys_clock_ns(CLOCK_MONOTONIC) < deadline_ns) {
		roll->is_done = true;
		for (struct member *member = members; member < members + roll->count; member++) {
			member->is_done = member->is_done || has_moved_on(member);
			roll->is_done &= member->is_done;
		}
		if (!roll->is_done)
			sys_sleep(PAUSE_NS);
	}
	for (const struct member *member = members; member < members + roll->count; member++) {
		if (member->timer != NO_TIMER)
			sys(timer_delete, member->timer);
	}
}

bool roll_call(void)
{
	struct roll roll = {.caller = (pid_t)sys(gettid)};

	with_private_descriptors(ask_all, &roll);
	return roll.is_done;
}

bool roll_call_is_alone(void)
{
	struct roll roll = {.caller = (pid_t)sys(gettid)};

	with_private_descriptors(list_members, &roll);
	return roll.is_listed && !roll.count;
}

bool roll_call_answer(const siginfo_t *info)
{
	struct member *member = info->si_value.sival_ptr;

	if (info->si_code != SI_TIMER || (uintptr_t)member - (uintptr_t)members >= sizeof(members))
		return false;
	member->answerer = (pid_t)sys(gettid);
	return true;
}
