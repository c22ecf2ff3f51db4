#include "libprof/control/helper.h"

#include <errno.h>
#include <link.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <sys/prctl.h>

#include "libprof/broker/client.h"
#include "libprof/control/obey.h"
#include "libprof/control/poller.h"
#include "libprof/control/vital_signs.h"
#include "libprof/process/lifecycle.h"
#include "libprof/process/thread.h"
#include "libprof/support/interpose.h"
#include "libprof/support/lock.h"
#include "libprof/support/private_descriptors.h"

/* Two signals that the C library keeps for itself, and sends only to a chosen thread. */
#define STOP_SIGNAL 32
#define SETUID_SIGNAL 33 /* setuid() waits until each thread has taken it */

#define STACK_SIZE (1536 * 1024UL)
#define CATCH_UP_SECONDS 10
#define MOMENT_NS 100000
/* A poller binds its socket before it listens. A name that stays silent is somebody else's. */
#define TRIES_PER_CHOICE 100
#define RETRY_MS 2
#define MAX_CHOICES 64

enum parting {
	PARTING_STOP,
	PARTING_POLLER_GONE,
	PARTING_TURNED_AWAY,
	PARTING_UNHEARD
};

enum waking {
	WAKING_STOP,
	WAKING_MESSAGE,
	WAKING_TIMEOUT
};

static struct helper *helper;
static const char *directory;
static size_t stack_size = STACK_SIZE;

static struct lock lock; /* for starting and stopping */
static bool is_running;
static pthread_t handle;
static _Atomic pid_t thread_id;
static _Atomic uint32_t has_caught_up; /* a futex */

DEFINE_NEXT(pthread_create);

/* A negative `fd` is not waited for. */
static enum waking wait_for(int fd, int ms)
{
	struct pollfd watches[] = {{helper->stop, POLLIN, 0}, {fd, POLLIN, 0}};
	struct timespec limit = timespec_of((uint64_t)ms * NS_PER_MS);

	while (sys(ppoll, watches, ARRAY_SIZE(watches), &limit) == -EINTR)
		continue;
	if (watches[0].revents)
		return WAKING_STOP;
	return watches[1].revents ? WAKING_MESSAGE : WAKING_TIMEOUT;
}

/* Times out only if the poller stays stopped while this process runs. */
static enum waking wait_for_poller(int fd, pid_t pid)
{
	for (int times_stopped = 0; times_stopped < 2;) {
		enum waking waking = wait_for(fd, VITAL_SIGNS_MS);

		if (waking != WAKING_TIMEOUT)
			return waking;
		exit_if_abandoned();
		times_stopped = process_is_stopped(pid) ? times_stopped + 1 : 0;
	}
	return WAKING_TIMEOUT;
}

static enum parting follow(int poller)
{
	struct ucred peer = socket_peer(poller);

	if (peer.uid != helper->folder.status.st_uid)
		return PARTING_TURNED_AWAY;
	for (;;) {
		/* If this fails, what comes back tells why. */
		(void)message_send(poller, &helper->answer);

		enum waking waking = wait_for_poller(poller, peer.pid);
		if (waking != WAKING_MESSAGE)
			return waking == WAKING_STOP ? PARTING_STOP : PARTING_TURNED_AWAY;

		/* A refusal may lie behind the error that our unread greeting has caused. */
		bool has_order = false;
		for (int i = 0; i < 2 && !has_order; i++)
			has_order = message_receive(poller, &helper->order);
		if (!has_order)
			return PARTING_POLLER_GONE;
		if (!helper->order.ticket.number)
			return PARTING_TURNED_AWAY;
		obey(&helper->order, &helper->answer);
	}
}

/* Whoever binds the node's socket is its poller. The kernel frees the name however that ends. */
static enum parting lead_or_follow(unsigned choice)
{
	const struct control_node *node = &helper->node;
	int fd = (int)sys(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0);
	enum parting parting = PARTING_STOP;

	control_node_init(&helper->node, &helper->folder.status, choice);
	if (sys(bind, fd, &node->address, node->address_size) == 0 &&
	    sys(listen, fd, SOMAXCONN) == 0)
		poller_run(helper, fd);
	else if (sys(connect, fd, &node->address, node->address_size) == 0)
		parting = follow(fd);
	else if (wait_for(-1, RETRY_MS) != WAKING_STOP)
		parting = PARTING_UNHEARD;
	sys(close, fd);
	return parting;
}

static void take_part(void)
{
	for (unsigned choice = 0, tries = 0; choice < MAX_CHOICES;) {
		enum parting parting = lead_or_follow(choice);

		if (parting == PARTING_STOP)
			return;
		if (parting == PARTING_UNHEARD && ++tries < TRIES_PER_CHOICE)
			continue;
		choice = parting == PARTING_POLLER_GONE ? 0 : choice + 1;
		tries = 0;
	}
}

/* Straight from the files, so that the program's start does not depend on another process. */
static void catch_up(void)
{
	const struct folder *folder = &helper->folder;
	struct order *order = &helper->order;
	struct answer *answer = &helper->answer;

	control_node_init(&helper->node, &folder->status, 0);
	while (folder_read_command(folder, answer->ticket.number + 1, order)) {
		bool is_awaited = folder_awaits_answers(folder, &order->ticket);

		if (!is_awaited && obey_leaves_no_state(order)) {
			answer->ticket = order->ticket;
			answer->text[0] = '\0';
			continue;
		}
		obey(order, answer);
		if (is_awaited)
			folder_append_answers(folder, &helper->node, &answer->ticket, answer->text,
					      strlen(answer->text));
	}
}

static void *run_helper([[maybe_unused]] void *unused)
{
	const uint64_t stop_signals = SIGNAL_BIT(STOP_SIGNAL);

	thread_stay_untracked();
	sys_signal_mask(SIG_SETMASK, ~SIGNAL_BIT(SETUID_SIGNAL));
	sys(prctl, PR_SET_NAME, "memwhere-ctl");
	thread_id = (pid_t)sys(gettid);

	bool is_ready = descriptors_leave_table() && folder_open(&helper->folder, directory) &&
			(helper->stop = (int)sys(signalfd4, -1, &stop_signals, sizeof(stop_signals),
						 0)) >= 0;
	if (is_ready && !has_caught_up)
		catch_up();
	has_caught_up = true;
	sys(futex, &has_caught_up, FUTEX_WAKE_PRIVATE, 1);
	if (is_ready)
		take_part();
	return nullptr;
}

static void create_helper(void)
{
	struct thread *thread = thread_enter_hook();
	uint64_t mask = sys_signal_mask(SIG_BLOCK, ~SIGNAL_BIT(SETUID_SIGNAL));
	int saved_errno = errno;
	pthread_attr_t attributes;

	thread_id = 0;
	helper->order.ticket.number = 0;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, stack_size);
	is_running = !syscalls_lack(NEED_CONTROL) &&
		     NEXT(pthread_create)(&handle, &attributes, run_helper, nullptr) == 0;
	pthread_attr_destroy(&attributes);
	errno = saved_errno;
	sys_signal_mask(SIG_SETMASK, mask);
	if (thread)
		thread_leave_hook(thread);
}

static bool send_signal(int number)
{
	long process = sys(getpid);

	return sys(tgkill, process, thread_id, number) == 0;
}

/* Returns whether it was running. */
static bool join_helper(void)
{
	int cancel_state;

	if (!is_running)
		return false;
	is_running = false;
	while (!thread_id)
		sys_sleep(MOMENT_NS);
	send_signal(STOP_SIGNAL);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_join(handle, nullptr);
	pthread_setcancelstate(cancel_state, nullptr);
	return true;
}

void helper_stop(void)
{
	if (!helper || !lifecycle_owns_process() || !lock_try(&lock, PATIENCE_HOOK))
		return;
	join_helper();
	lock_release(&lock);
}

/* The kernel lets only a process with a single thread change its user or mount namespace. */
static int call_alone(long number, int first, int second)
{
	long result = cpu_syscall(number, first, second, 0, 0, 0, 0);

	if (result == -EINVAL && helper && lifecycle_owns_process() &&
	    lock_try(&lock, PATIENCE_HOOK)) {
		if (join_helper()) {
			/* It lingers for a moment after it has been joined. */
			for (int i = 0; i < 10000 && send_signal(0); i++)
				sys_sleep(MOMENT_NS);
			result = cpu_syscall(number, first, second, 0, 0, 0, 0);
			create_helper();
		}
		lock_release(&lock);
	}
	if (result < 0)
		errno = (int)-result;
	return result < 0 ? -1 : 0;
}

EXPORT int unshare(int flags)
{
	/* No process of ours may be the first in the new namespace. */
	if (flags & CLONE_NEWPID)
		broker_start_if_privileged();
	return call_alone(SYS_unshare, flags, 0);
}

EXPORT int setns(int fd, int kinds)
{
	return call_alone(SYS_setns, fd, kinds);
}

/* The C library takes the program's thread-locals out of each stack. */
static int add_thread_locals(struct dl_phdr_info *module, [[maybe_unused]] size_t size,
			     [[maybe_unused]] void *unused)
{
	for (size_t i = 0; i < module->dlpi_phnum; i++) {
		if (module->dlpi_phdr[i].p_type == PT_TLS)
			stack_size += module->dlpi_phdr[i].p_memsz + module->dlpi_phdr[i].p_align;
	}
	return 0;
}

void helper_init(const char *measurement_directory)
{
	helper = settings.is_controlled && measurement_directory ? pages_alloc(sizeof(*helper))
								 : nullptr;
	if (!helper)
		return;
	directory = measurement_directory;
	NEXT_RESOLVE(pthread_create);
	dl_iterate_phdr(add_thread_locals, nullptr);
	obey_init(&helper->answer);
	pthread_atfork(obey_before_fork, obey_after_fork_in_parent, nullptr);
	create_helper();
	if (is_running)
		sys(futex, &has_caught_up, FUTEX_WAIT_PRIVATE, false,
		    &(struct timespec){.tv_sec = CATCH_UP_SECONDS});
}

void helper_after_fork(void)
{
	if (!helper)
		return;
	obey_after_fork_in_child(&helper->answer);
	lock_release(&lock);
	is_running = false;
	/* Only a tracked thread stops it again. */
	if (threads_are_alive())
		create_helper();
}
