/*
 * Stands in for a kernel with PEBS or IBS: runs a command, answers its perf_event_open() calls as
 * that kernel would, and sends records through a real ring and a real signal. The records come
 * from the file "accesses", which the profiled program writes (see simulated.h).
 *
 *	kernel [SETTING=NUMBER...] -- COMMAND...
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/mempolicy.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "simulated.h"

#define IBS_TYPE 11
#define AUX_CONFIG 0x8203
#define LOAD_CONFIG 0x1cd
#define ATOM_STORE_CONFIG 0x6d0
#define PAGE 4096UL
#define MAX_PAGES 65
#define MAX_EVENTS 1024
#define CANNOT_INTERCEPT 77

struct event {
	struct perf_event_attr attributes;
	pid_t thread;
	int fd;
	struct perf_event_mmap_page *control;
	size_t data_size; /* 0 unless the event is in use */
	uint64_t lost;
	double counted[MAX_ACCESSES];
};

static char **settings;
static struct event events[MAX_EVENTS];
static int event_count, bell[2];
static _Atomic int listener = -1;

static long setting(const char *name, long otherwise)
{
	for (char **each = settings; strcmp(*each, "--") != 0; each++) {
		if (strncmp(*each, name, strlen(name)) == 0 && (*each)[strlen(name)] == '=')
			return strtol(*each + strlen(name) + 1, NULL, 0);
	}
	return otherwise;
}

static struct event *event_at(pid_t thread, int fd)
{
	char link[64], name[64] = "";
	const char prefix[] = "/memfd:event-";

	snprintf(link, sizeof(link), "/proc/%d/fd/%d", thread, fd);
	if (readlink(link, name, sizeof(name) - 1) < 0 ||
	    strncmp(name, prefix, strlen(prefix)) != 0)
		return NULL;
	return &events[strtol(name + strlen(prefix), NULL, 10)];
}

static int ibs_refusal(const struct perf_event_attr *it)
{
	bool is_filtered = setting("swfilt", 0) && it->config2 & 1;

	if (!it->exclude_kernel && setting("paranoid", 2) > 1)
		return EACCES;
	if (it->exclude_host || it->exclude_idle || it->exclude_guest || it->precise_ip ||
	    (!is_filtered && (it->exclude_kernel || it->exclude_hv || it->exclude_user)))
		return EINVAL;
	return it->sample_period % 16 || it->sample_period < 0x90 || !setting("per_thread", 1)
		       ? EINVAL
		       : 0;
}

static int pebs_refusal(const struct perf_event_attr *it, const struct event *leader)
{
	if (!it->exclude_kernel)
		return EACCES;
	if (it->precise_ip > setting("max_precise", 3))
		return EOPNOTSUPP;
	if (it->config == LOAD_CONFIG && it->precise_ip == 3)
		return EINVAL;
	if (it->config == LOAD_CONFIG && setting("aux", 0) &&
	    (!leader || leader->attributes.config != AUX_CONFIG))
		return ENODATA;
	/* The kernel would accept this, and gather many records under one interrupt. */
	MUST(it->config == AUX_CONFIG || (it->wakeup_events == 1 && !it->watermark));
	return 0;
}

static int refusal(const struct perf_event_attr *it, const struct event *leader)
{
	if (setting("paranoid", 2) > 2)
		return EACCES;
	if (it->sample_type & PERF_SAMPLE_WEIGHT_STRUCT &&
	    (it->sample_type & PERF_SAMPLE_WEIGHT || !setting("weight_struct", 1)))
		return EINVAL;
	return it->type == IBS_TYPE ? ibs_refusal(it) : pebs_refusal(it, leader);
}

static void answer_open(const struct seccomp_notif *call, struct seccomp_notif_resp *answer)
{
	struct event *event = &events[event_count];
	size_t size = PERF_ATTR_SIZE_VER1;
	char name[32];

	*event = (struct event){
		.thread = (pid_t)(call->data.args[1] ? call->data.args[1] : call->pid)};
	MUST(process_vm_readv(event->thread, &(struct iovec){&event->attributes, size}, 1,
			      &(struct iovec){(void *)call->data.args[0], size}, 1, 0) > 0);
	if (event->attributes.type == PERF_TYPE_SOFTWARE ||
	    event->attributes.type == PERF_TYPE_BREAKPOINT)
		return;

	answer->flags = 0;
	answer->error =
		-refusal(&event->attributes, event_at((pid_t)call->pid, (int)call->data.args[3]));
	if (answer->error)
		return;
	snprintf(name, sizeof(name), "event-%d", event_count);
	event->fd = memfd_create(name, MFD_CLOEXEC);
	MUST(++event_count < MAX_EVENTS && ftruncate(event->fd, MAX_PAGES * PAGE) == 0);
	event->control =
		mmap(NULL, MAX_PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, event->fd, 0);
	event->control->time_running = setting("scheduled", 1);
	answer->val = ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD,
			    &(struct seccomp_notif_addfd){.id = call->id,
							  .srcfd = (unsigned)event->fd,
							  .newfd_flags = O_CLOEXEC});
}

static void answer_mmap(const struct seccomp_notif *call, struct seccomp_notif_resp *answer)
{
	struct event *event = event_at((pid_t)call->pid, (int)call->data.args[4]);
	size_t pages = call->data.args[1] / PAGE - 1;

	if (!event)
		return;
	if (pages & (pages - 1) || pages > (size_t)setting("locked_pages", MAX_PAGES - 1)) {
		answer->flags = 0;
		answer->error = pages & (pages - 1) ? -EINVAL : -EPERM;
		return;
	}
	/* A thread's new event takes the place of its old one. */
	for (struct event *old = events; old < event; old++) {
		if (old->thread == event->thread &&
		    old->attributes.type == event->attributes.type &&
		    old->attributes.config == event->attributes.config)
			old->data_size = 0;
	}
	event->data_size = pages * PAGE;
}

static bool put(struct event *event, uint32_t type, uint16_t mode, const void *body, size_t size)
{
	struct perf_event_header header = {type, mode, (uint16_t)(sizeof(header) + size)};
	struct perf_event_mmap_page *control = event->control;
	uint64_t head = control->data_head;

	if (head + header.size - __atomic_load_n(&control->data_tail, __ATOMIC_ACQUIRE) >
	    event->data_size)
		return false;
	char record[256];

	memcpy(mempcpy(record, &header, sizeof(header)), body, size);
	for (size_t i = 0; i < header.size; i++)
		((char *)control)[PAGE + (head + i) % event->data_size] = record[i];
	__atomic_store_n(&control->data_head, head + header.size, __ATOMIC_RELEASE);
	return true;
}

static uint64_t encode_data_source(const struct event *event, enum access_kind kind)
{
	const uint64_t load_from_dram = 0x11a68201042;

	switch (kind) {
	case LOAD_FROM_DRAM:
		return load_from_dram;
	case LOAD_MODIFIED:
		return 0x10668800842;
	case SLOW_LOAD_FROM_L2:
		return 0x10468100442;
	case LOAD_WITH_TLB_MISS:
		return 0x10250100142;
	case STORE_MISS:
		/* As kernels before September 2026, which mark an E-core's stores as loads. */
		return event->attributes.config == ATOM_STORE_CONFIG ? load_from_dram : 0x5080184;
	default:
		return 0x10268100142;
	}
}

static size_t encode(const struct event *event, const struct access *access, uint64_t *words)
{
	static uint64_t state;
	uint64_t type = event->attributes.sample_type;
	uint64_t address = access->start + next_random(&state) % access->size;
	bool missed = access->kind == LOAD_FROM_DRAM || access->kind == STORE_MISS;
	bool is_slow = missed || access->kind == SLOW_LOAD_FROM_L2;
	size_t count = 0;

	MUST(!(type &
	       ~(uint64_t)(PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_RAW |
			   PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_DATA_SRC)));
	if (type & PERF_SAMPLE_IP)
		words[count++] = access->ip;
	if (type & PERF_SAMPLE_ADDR)
		words[count++] = address;
	if (type & PERF_SAMPLE_RAW) {
		uint64_t operation = access->kind == NO_MEMORY	  ? 0
				     : access->kind == STORE_MISS ? 2
								  : 1;
		uint64_t data3 = operation | 1 << 17 |
				 (is_slow ? 1 << 7 | (uint64_t)DRAM_CYCLES << 32 : 0) |
				 (missed ? 1 << 20 : 0) |
				 (access->kind == LOAD_WITH_TLB_MISS ? 1 << 2 | 1 << 3 : 0);
		uint64_t raw[] = {68 | 0xbffULL << 32,
				  0,
				  access->ip,
				  0,
				  missed ? 3 : 0,
				  data3,
				  address,
				  0,
				  0};

		memcpy(&words[count], raw, sizeof(raw));
		count += sizeof(raw) / sizeof(raw[0]);
	}
	if (type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT))
		words[count++] = (is_slow ? DRAM_CYCLES : 5) |
				 (type & PERF_SAMPLE_WEIGHT_STRUCT ? 9999ULL << 32 : 0);
	if (type & PERF_SAMPLE_DATA_SRC)
		words[count++] = encode_data_source(event, access->kind);
	return count * sizeof(*words);
}

static void emit(struct event *event, const struct access *access)
{
	uint64_t words[16] = {0}, loss[] = {0, event->lost};
	size_t size = encode(event, access, words);
	bool in_kernel = (int64_t)access->ip < 0;

	if (in_kernel && event->attributes.exclude_kernel)
		return;
	if (event->lost && put(event, PERF_RECORD_LOST, 0, loss, sizeof(loss)) &&
	    setting("throttle", 0))
		put(event, PERF_RECORD_THROTTLE, 0, words, 3 * sizeof(*words));
	event->lost = put(event, PERF_RECORD_SAMPLE,
			  in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER, words, size)
			      ? 0
			      : event->lost + 1;
}

/* A pipe of our own raises the signal that was asked of the event, for the same thread. */
static void ring_bell(const struct event *event)
{
	int number = fcntl(event->fd, F_GETSIG);
	struct f_owner_ex owner;
	char byte;

	if (!number || fcntl(event->fd, F_GETOWN_EX, &owner) != 0 ||
	    fcntl(bell[0], F_SETOWN_EX, &owner) != 0)
		return;
	fcntl(bell[0], F_SETSIG, number);
	MUST(write(bell[1], "", 1) == 1 && read(bell[0], &byte, 1) == 1);
}

static void write_word(const struct seccomp_notif *call, int argument, uint64_t word, size_t size)
{
	MUST(process_vm_writev((pid_t)call->pid, &(struct iovec){&word, size}, 1,
			       &(struct iovec){(void *)call->data.args[argument], size}, 1, 0) > 0);
}

/* All threads run on node 0, and the addresses from the setting "second_node" lie on node 1. */
static void answer_nodes(const struct seccomp_notif *call, struct seccomp_notif_resp *answer)
{
	uintptr_t second_node = (uintptr_t)setting("second_node", 0), page = 0;

	if (!second_node ||
	    (call->data.nr == SYS_get_mempolicy && call->data.args[4] != MPOL_F_MEMS_ALLOWED))
		return;
	answer->flags = 0;
	if (call->data.nr == SYS_get_mempolicy) {
		write_word(call, 1, 3, sizeof(long));
	} else if (call->data.nr == SYS_getcpu) {
		write_word(call, 1, 0, sizeof(int));
	} else {
		MUST(process_vm_readv((pid_t)call->pid, &(struct iovec){&page, sizeof(page)}, 1,
				      &(struct iovec){(void *)call->data.args[2], sizeof(page)}, 1,
				      0) > 0);
		write_word(call, 4, page >= second_node, sizeof(int));
	}
}

static bool counts(const struct event *event, const struct access *access)
{
	if (event->attributes.type == IBS_TYPE)
		return true;
	return access->kind != NO_MEMORY &&
	       (access->kind == STORE_MISS) == !event->attributes.config1 &&
	       event->attributes.type == (unsigned)setting("core_type", PERF_TYPE_RAW);
}

static void deliver(struct script *script, double seconds)
{
	for (struct event *event = events; event < events + event_count; event++) {
		for (int i = 0; event->data_size && i < MAX_ACCESSES; i++) {
			struct access *access = &script->accesses[i];

			if (!__atomic_load_n(&access->size, __ATOMIC_ACQUIRE) ||
			    !counts(event, access))
				continue;
			event->counted[i] += access->per_second * seconds /
						     (double)event->attributes.sample_period +
					     access->burst;
			access->burst = 0;
			if (event->counted[i] < 1)
				continue;
			while (event->counted[i] >= 1) {
				emit(event, access);
				event->counted[i]--;
			}
			ring_bell(event);
		}
	}
}

/* A filter belongs to one thread and its children, so the main thread stays free to answer. */
static void *launch(void *command)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_get_mempolicy, 6, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_move_pages, 5, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getcpu, 4, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 3, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mmap, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[3])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, MAP_SHARED, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = {sizeof(filter) / sizeof(filter[0]), filter};
	int status;

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
				SECCOMP_FILTER_FLAG_NEW_LISTENER, &program);
	if (listener < 0)
		exit(CANNOT_INTERCEPT);
	if (fork() == 0)
		MUST(execvp(*(char **)command, command) == 0);
	wait(&status);
	exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

static double wall_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

int main(__attribute__((unused)) int count, char **arguments)
{
	struct script *script = open_script();
	char **command = settings = arguments + 1;
	pthread_t launcher;

	while (strcmp(*command++, "--") != 0)
		continue;
	MUST(pipe2(bell, O_CLOEXEC) == 0 && fcntl(bell[0], F_SETFL, O_ASYNC) == 0);
	MUST(pthread_create(&launcher, NULL, launch, command) == 0);

	for (double last = wall_seconds();;) {
		struct pollfd waiting = {listener, POLLIN, 0};
		struct seccomp_notif call = {0};

		if (poll(&waiting, 1, 1) > 0 && waiting.revents & POLLIN &&
		    ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) == 0) {
			struct seccomp_notif_resp answer = {
				.id = call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};

			if (call.data.nr == SYS_mmap)
				answer_mmap(&call, &answer);
			else if (call.data.nr == SYS_perf_event_open)
				answer_open(&call, &answer);
			else
				answer_nodes(&call, &answer);
			ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
		}

		double now = wall_seconds();
		if (setting("scheduled", 1) && !setting("silent", 0))
			deliver(script, now - last);
		last = now;
	}
}
