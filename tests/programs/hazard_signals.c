/* Programs with their own ideas about signals. */
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

static volatile sig_atomic_t calls[NSIG];
static volatile int is_ready, is_done;

KEEP void work(void)
{
	wait_on(malloc(BIG), BIG, 0.15); /* @work */
	NO_TAIL_CALL;
}

static void count_call(int number)
{
	calls[number]++;
}

/* The C library keeps the first real-time signals for itself. */
static int can_be_caught(int number)
{
	return number != SIGKILL && number != SIGSTOP && (number < 32 || number >= SIGRTMIN);
}

static void set_all(void (*handler)(int))
{
	for (int number = 1; number < NSIG; number++) {
		if (can_be_caught(number))
			MUST(sigaction(number, &(struct sigaction){.sa_handler = handler}, NULL) ==
			     0);
	}
}

static void block_all(sigset_t *all)
{
	sigfillset(all);
	MUST(pthread_sigmask(SIG_SETMASK, all, NULL) == 0);
}

KEEP void sleeps(void)
{
	const struct timespec moment = {0, 20000};
	struct epoll_event event;
	int epoll = epoll_create1(0);
	sigset_t awaited;

	sigemptyset(&awaited);
	sigaddset(&awaited, SIGUSR1);
	for (int round = 0; round < 200; round++) {
		for (volatile int i = 0; i < 200000; i = i + 1)
			continue;
		MUST(nanosleep(&moment, NULL) == 0);
		MUST(ppoll(NULL, 0, &moment, NULL) == 0);
		MUST(select(0, NULL, NULL, NULL, &(struct timeval){0, 20}) == 0);
		MUST(sigtimedwait(&awaited, NULL, &moment) < 0 && errno == EAGAIN);
		MUST(poll(NULL, 0, round % 8 == 0) == 0);
		MUST(epoll_wait(epoll, &event, 1, round % 8 == 4) == 0);
	}
	work();
}

/* Nearly all of the time is in calls that any pending signal would fail. */
KEEP void polls(void)
{
	for (double end = cpu_seconds() + 0.15; cpu_seconds() < end;) {
		for (int i = 0; i < 1000; i++)
			MUST(poll(NULL, 0, 0) == 0);
	}
	work();
}

/* A wait with a mask of its own lets in whatever was pending. */
KEEP void waits_with_open_mask(void)
{
	sigset_t all, none;

	block_all(&all);
	sigemptyset(&none);
	work();
	MUST(ppoll(NULL, 0, &(struct timespec){0, 1000000}, &none) == 0);
}

KEEP void own_profiling_timer(void)
{
	struct itimerval timer = {{0, 1000}, {0, 1000}};

	signal(SIGPROF, count_call);
	MUST(setitimer(ITIMER_PROF, &timer, NULL) == 0);
	work();
	MUST(setitimer(ITIMER_PROF, &(struct itimerval){0}, &timer) == 0);
	MUST(calls[SIGPROF] > 0 && timer.it_interval.tv_usec == 1000);
}

KEEP void handles_all(void)
{
	set_all(count_call);
	work();
	for (int number = 1; number < NSIG; number++) {
		if (can_be_caught(number))
			raise(number);
		printf("%d: %d\n", number, calls[number]);
	}
}

/* Signals from a descriptor carry the same code as those from a perf event. */
KEEP void asynchronous_input(void)
{
	set_all(count_call);
	work();
	for (int number = 1; number < NSIG; number++) {
		int ends[2];

		if (!can_be_caught(number) || number == SIGSEGV || number == SIGBUS)
			continue;
		MUST(pipe(ends) == 0 && fcntl(ends[0], F_SETOWN, getpid()) == 0);
		MUST(fcntl(ends[0], F_SETSIG, number) == 0 &&
		     fcntl(ends[0], F_SETFL, O_ASYNC) == 0);
		MUST(write(ends[1], "x", 1) == 1);
		if (calls[number] != 1)
			printf("%d: %d\n", number, calls[number]);
		close(ends[0]);
		close(ends[1]);
	}
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

KEEP void uses_system_v_calls(void)
{
	for (int number = 1; number < NSIG; number++) {
		if (!can_be_caught(number))
			continue;
		MUST(sigset(number, count_call) != SIG_ERR && sigignore(number) == 0);
		MUST(sigset(number, SIG_HOLD) == SIG_IGN && sigset(number, count_call) == SIG_HOLD);
		MUST(sighold(number) == 0);
	}
	MUST(sigset(0, SIG_DFL) == SIG_ERR && sigset(SIGKILL, count_call) == SIG_ERR);
	work();
	for (int number = 1; number < NSIG; number++) {
		if (!can_be_caught(number))
			continue;
		MUST(raise(number) == 0 && calls[number] == 0);
		MUST(sigrelse(number) == 0 && calls[number] == 1);
	}
}

KEEP void unblocks_urgent_signal(void)
{
	sigset_t all;

	signal(SIGURG, count_call);
	for (int round = 0; round < 3; round++) {
		block_all(&all);
		MUST(raise(SIGURG) == 0 && calls[SIGURG] == round);
		MUST(pthread_sigmask(SIG_UNBLOCK, &all, NULL) == 0);
	}
	work();
	MUST(calls[SIGURG] == 3);
}

KEEP void resets_all(void)
{
	set_all(SIG_DFL);
	work();
}

KEEP void ignores_all(void)
{
	set_all(SIG_IGN);
	work();
}

/* As language runtimes do. */
KEEP void resets_all_by_system_call(void)
{
	const unsigned long action[4] = {0};

	for (int number = 1; number < NSIG; number++) {
		if (can_be_caught(number))
			MUST(syscall(SYS_rt_sigaction, number, action, NULL, 8) == 0);
	}
	work();
}

KEEP void inspects_all(void)
{
	sigset_t mask;
	stack_t stack;

	work();
	MUST(sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && sigaltstack(NULL, &stack) == 0);
	printf("stack: %d\n", stack.ss_flags);
	for (int number = 1; number < NSIG; number++) {
		struct sigaction action;

		if (sigaction(number, NULL, &action) == 0)
			printf("%d: %d %x %d\n", number, action.sa_handler == SIG_DFL,
			       (unsigned)action.sa_flags, sigismember(&mask, number));
	}
}

KEEP void blocks_all(void)
{
	sigset_t all, mask, pending;

	block_all(&all);
	work();
	MUST(sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && sigpending(&pending) == 0);
	for (int number = 1; number < NSIG; number++)
		printf("%d: %d %d\n", number, sigismember(&mask, number),
		       sigismember(&pending, number));
}

KEEP void blocks_all_by_system_call(void)
{
	uint64_t all = ~0ULL, before;

	MUST(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, 8) == 0);
	work();
	MUST(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, 8) == 0);
}

static void *work_on_thread(void *unused)
{
	work();
	return unused;
}

KEEP void waits_for_signals(void)
{
	sigset_t all;
	pthread_t worker;

	block_all(&all);
	/* One worker beforehand, since the SIGURG below may come before the other's first sample.
	 */
	MUST(pthread_create(&worker, NULL, work_on_thread, NULL) == 0);
	pthread_join(worker, NULL);
	MUST(pthread_create(&worker, NULL, work_on_thread, NULL) == 0);
	for (int number = 1; number < NSIG; number++) {
		if (!can_be_caught(number))
			continue;
		MUST(kill(getpid(), number) == 0);
		for (volatile int i = 0; i < 500000; i = i + 1)
			continue;
		printf("%d\n", sigtimedwait(&all, NULL, &(struct timespec){5, 0}));
	}
	pthread_join(worker, NULL);
}

KEEP void reads_signalfd(void)
{
	struct signalfd_siginfo info;
	sigset_t all;

	block_all(&all);

	int fd = signalfd(-1, &all, SFD_NONBLOCK);
	work();
	for (double end = cpu_seconds() + 0.1; cpu_seconds() < end;)
		MUST(read(fd, &info, sizeof(info)) < 0 && errno == EAGAIN);
	kill(getpid(), SIGTERM);
	MUST(read(fd, &info, sizeof(info)) == sizeof(info) && info.ssi_signo == SIGTERM);
}

/* The process must end with its last thread. */
KEEP void main_thread_leaves(void)
{
	pthread_t worker;

	MUST(pthread_create(&worker, NULL, work_on_thread, NULL) == 0);
	pthread_exit(NULL);
}

static void accept_signals(int last)
{
	sigset_t all;

	block_all(&all);
	MUST(raise(SIGURG) == 0 && sigwaitinfo(&all, NULL) == SIGURG);
	MUST(raise(last) == 0 && sigwaitinfo(&all, NULL) == last);
}

/* As PostgreSQL, which never unblocks it. */
KEEP void accepts_urgent_signal(void)
{
	accept_signals(SIGURG);
	work();
}

KEEP void accepts_both_sample_signals(void)
{
	sigset_t none;

	accept_signals(SIGWINCH);
	MUST(sigemptyset(&none) == 0 && pthread_sigmask(SIG_SETMASK, &none, NULL) == 0);
	work();
}

static void *block_and_work(void *unused)
{
	sigset_t all;

	block_all(&all);
	is_ready = 1;
	while (!is_done)
		usleep(100);
	MUST(calls[SIGURG] == 0 && pthread_sigmask(SIG_UNBLOCK, &all, NULL) == 0 &&
	     calls[SIGURG] == 1);
	work();
	return unused;
}

/* The thread has blocked the signal before samples move off it. */
KEEP void signals_thread_that_blocks(void)
{
	pthread_t worker;

	MUST(pthread_create(&worker, NULL, block_and_work, NULL) == 0);
	while (!is_ready)
		usleep(100);
	signal(SIGURG, count_call);
	MUST(pthread_kill(worker, SIGURG) == 0);
	is_done = 1;
	pthread_join(worker, NULL);
}

static char signal_stack[1 << 18];
static volatile uint64_t handler_mask;
static volatile int is_on_signal_stack, is_on_thread_stack;
static char *thread_stack_mark;

static void record_context(int number)
{
	stack_t stack;
	sigset_t mask;

	(void)number;
	sigaltstack(NULL, &stack);
	sigprocmask(SIG_BLOCK, NULL, &mask);
	handler_mask = *(uint64_t *)&mask;
	is_on_signal_stack = !!(stack.ss_flags & SS_ONSTACK);
	is_on_thread_stack = (size_t)(thread_stack_mark - (char *)&stack) < 65536;
}

struct raw_action {
	void (*handler)(int);
	unsigned long flags;
	void (*restorer)(void);
	uint64_t mask;
};

static void print_context(int number, int flags, int is_by_system_call)
{
	struct sigaction action = {.sa_handler = record_context, .sa_flags = flags};

	sigaddset(&action.sa_mask, SIGUSR2);
	MUST(sigaction(number, &action, NULL) == 0);
	if (is_by_system_call) {
		struct raw_action raw;

		MUST(syscall(SYS_rt_sigaction, number, NULL, &raw, 8) == 0);
		MUST(raw.handler == record_context);
		raw.mask <<= 1;
		MUST(syscall(SYS_rt_sigaction, number, &raw, NULL, 8) == 0);
	}
	MUST(raise(number) == 0 && sigaction(number, NULL, &action) == 0);
	printf("%d %x: mask %lx, stacks %d %d, then %d %x\n", number, (unsigned)flags, handler_mask,
	       is_on_signal_stack, is_on_thread_stack, action.sa_handler == SIG_DFL,
	       (unsigned)action.sa_flags);
}

KEEP void inspects_handler_contexts(void)
{
	const int numbers[] = {SIGUSR1, SIGWINCH, SIGURG, SIGWINCH, SIGCHLD, SIGSEGV, SIGRTMIN};
	const unsigned flags[] = {0, SA_NODEFER, SA_ONSTACK, SA_ONSTACK | SA_NODEFER,
				  SA_RESETHAND | SA_RESTART};

	thread_stack_mark = __builtin_frame_address(0);
	for (int round = 0; round < 4; round++) {
		if (round == 2)
			MUST(sigaltstack(&(stack_t){signal_stack, 0, sizeof(signal_stack)}, NULL) ==
			     0);
		for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); i++) {
			for (size_t j = 0; j < sizeof(flags) / sizeof(*flags); j++)
				print_context(numbers[i], (int)flags[j], round % 2);
		}
	}
	work();
}

static void *spin_until_done(void *unused)
{
	for (is_ready = 1; !is_done;)
		continue;
	work();
	return unused;
}

/* As Go's preemption: the sender waits for each, and never sends one again. */
KEEP void relies_on_each_urgent_signal(void)
{
	pthread_t worker;

	MUST(pthread_create(&worker, NULL, spin_until_done, NULL) == 0);
	while (!is_ready)
		usleep(100);
	signal(SIGURG, count_call);
	signal(SIGWINCH, count_call);
	for (int sent = 1; sent <= 1000; sent++) {
		MUST(pthread_kill(worker, SIGURG) == 0);
		while (calls[SIGURG] < sent)
			usleep(20);
	}
	is_done = 1;
	pthread_join(worker, NULL);
	MUST(calls[SIGURG] == 1000 && calls[SIGWINCH] == 0);
}

KEEP void suspends_for_sample_signals(void)
{
	sigset_t all, none;

	block_all(&all);
	sigemptyset(&none);
	signal(SIGURG, count_call);
	signal(SIGWINCH, count_call);
	work();
	MUST(kill(getpid(), SIGURG) == 0 && kill(getpid(), SIGWINCH) == 0);
	MUST(calls[SIGURG] + calls[SIGWINCH] == 0);
	while (calls[SIGURG] + calls[SIGWINCH] < 2)
		MUST(sigsuspend(&none) < 0 && errno == EINTR);
}

KEEP void restores_mask_by_jump(void)
{
	static sigjmp_buf recovery_point;
	sigset_t blocked;

	signal(SIGURG, count_call);
	signal(SIGWINCH, count_call);
	if (sigsetjmp(recovery_point, 1) == 0) {
		sigemptyset(&blocked);
		sigaddset(&blocked, SIGWINCH);
		sigprocmask(SIG_BLOCK, &blocked, NULL);
		siglongjmp(recovery_point, 1);
	}
	MUST(raise(SIGWINCH) == 0 && calls[SIGWINCH] == 1);
	work();
}

static double get_wall_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

#define MUST_TAKE(seconds, condition)                          \
	do {                                                   \
		double start = get_wall_seconds();             \
		MUST(condition);                               \
		MUST(get_wall_seconds() - start >= (seconds)); \
	} while (0)

static pid_t send_repeatedly(int number)
{
	pid_t parent = getpid(), sender = fork();

	while (sender == 0) {
		if (kill(parent, number) != 0)
			_exit(0);
		usleep(2000);
	}
	return sender;
}

/* A wait that started over at each signal would never end. */
static void wait_in_all_ways(int ignored_signal)
{
	const struct timespec timeout = {0, 20000000};
	pid_t sender = send_repeatedly(ignored_signal);
	struct epoll_event event;
	int epoll = epoll_create1(0), word = 0;
	struct timespec deadline;
	sigset_t awaited;
	sem_t semaphore;

	sigemptyset(&awaited);
	sem_init(&semaphore, 0, 0);
	MUST_TAKE(0.02, poll(NULL, 0, 20) == 0);
	MUST_TAKE(0.02, ppoll(NULL, 0, &timeout, NULL) == 0);
	MUST_TAKE(0.02, select(0, NULL, NULL, NULL, &(struct timeval){0, 20000}) == 0);
	MUST_TAKE(0.02, pselect(0, NULL, NULL, NULL, &timeout, NULL) == 0);
	MUST_TAKE(0.02, epoll_wait(epoll, &event, 1, 20) == 0);
	MUST_TAKE(0.02, nanosleep(&timeout, NULL) == 0);
	MUST_TAKE(0.02, clock_nanosleep(CLOCK_MONOTONIC, 0, &timeout, NULL) == 0);
	MUST_TAKE(0.02, usleep(20000) == 0);
	MUST_TAKE(0.02, sigtimedwait(&awaited, NULL, &timeout) < 0 && errno == EAGAIN);
	MUST_TAKE(0.02,
		  syscall(SYS_futex, &word, FUTEX_WAIT, 0, &timeout) < 0 && errno == ETIMEDOUT);
	MUST_TAKE(0.02, syscall(SYS_epoll_pwait, epoll, &event, 1, 20, NULL, 8) == 0);
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec++;
	MUST_TAKE(0.5, sleep(ignored_signal == SIGURG) == 0 &&
			       sem_timedwait(&semaphore, &deadline) < 0 && errno == ETIMEDOUT);

	/* The program's own signal still interrupts. */
	signal(SIGALRM, count_call);
	MUST(setitimer(ITIMER_REAL, &(struct itimerval){{0, 30000}, {0, 30000}}, NULL) == 0);
	MUST(pause() < 0 && errno == EINTR && calls[SIGALRM] > 0);
	MUST(nanosleep(&(struct timespec){100, 0}, &deadline) < 0 && deadline.tv_sec > 50);
	MUST(sleep(100) > 50);
	signal(SIGALRM, SIG_IGN);
	MUST(kill(sender, SIGTERM) == 0 && wait(NULL) == sender);
	work();
}

KEEP void ignores_urgent_signals(void)
{
	wait_in_all_ways(SIGURG);
}

KEEP void ignores_window_changes(void)
{
	signal(SIGURG, count_call);
	wait_in_all_ways(SIGWINCH);
}

KEEP void receives_with_timeout(void)
{
	const struct timeval timeout = {0, 100000};
	pid_t parent = getpid();
	int ends[2];
	char byte;

	MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	MUST(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) == 0);
	if (fork() == 0)
		_exit(usleep(30000) || kill(parent, SIGURG));
	MUST(recv(ends[0], &byte, 1, 0) < 0 && errno == EAGAIN && wait(NULL) > 0);
	work();
}

static void count_tick(union sigval unused)
{
	(void)unused;
	__atomic_add_fetch(&calls[0], 1, __ATOMIC_RELAXED);
}

/* The C library's thread for such timers dies if its reserved signal is ever unblocked. */
KEEP void runs_timer_thread(void)
{
	struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = count_tick};
	timer_t timer;

	MUST(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
	MUST(timer_settime(timer, 0, &(struct itimerspec){{0, 50000}, {0, 50000}}, NULL) == 0);
	while (calls[0] < 200)
		usleep(1000);
	MUST(timer_delete(timer) == 0);
	work();
}

KEEP void dies_of_real_time_signal(void)
{
	work();
	raise(SIGRTMIN + 2);
}

SCENARIO_MAIN(SCENARIO(sleeps), SCENARIO(polls), SCENARIO(waits_with_open_mask),
	      SCENARIO(own_profiling_timer), SCENARIO(handles_all), SCENARIO(asynchronous_input),
	      SCENARIO(resets_all), SCENARIO(ignores_all), SCENARIO(resets_all_by_system_call),
	      SCENARIO(inspects_all), SCENARIO(blocks_all), SCENARIO(blocks_all_by_system_call),
	      SCENARIO(waits_for_signals), SCENARIO(reads_signalfd), SCENARIO(main_thread_leaves),
	      SCENARIO(uses_system_v_calls), SCENARIO(unblocks_urgent_signal),
	      SCENARIO(accepts_urgent_signal), SCENARIO(restores_mask_by_jump),
	      SCENARIO(receives_with_timeout), SCENARIO(accepts_both_sample_signals),
	      SCENARIO(signals_thread_that_blocks), SCENARIO(inspects_handler_contexts),
	      SCENARIO(relies_on_each_urgent_signal), SCENARIO(suspends_for_sample_signals),
	      SCENARIO(ignores_urgent_signals), SCENARIO(ignores_window_changes),
	      SCENARIO(runs_timer_thread), SCENARIO(dies_of_real_time_signal))
