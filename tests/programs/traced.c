/* Calls in a known order, and the ways in which a process may end. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __clang__
#define TRACED __attribute__((noinline))
#else
#define TRACED __attribute__((noipa))
#endif
/* Makes a function long enough for a probe, and keeps its last call from being a jump. */
#define WORK() (effect = effect * 3 + 1)
#define THREADS 3

static __thread volatile long effect;
static volatile sig_atomic_t handled;
static jmp_buf escape;
static long count;

TRACED static void t_leaf(void)
{
	WORK();
}

TRACED static void t_pair(void)
{
	t_leaf();
	t_leaf();
	WORK();
}

TRACED static double t_add(double a, double b)
{
	WORK();
	return a + b;
}

TRACED static void t_jump(void)
{
	if (WORK())
		longjmp(escape, 1);
}

TRACED static void t_catch(void)
{
	if (!setjmp(escape))
		t_jump();
	WORK();
}

TRACED static void t_handler(int number)
{
	handled += number == SIGALRM;
	WORK();
}

static void *call_leaves(void *unused)
{
	for (long i = 0; i < count; i++)
		t_leaf();
	return unused;
}

TRACED static void t_end(const char *how, char *self)
{
	call_leaves(NULL);
	if (!strcmp(how, "exit"))
		exit(0);
	if (!strcmp(how, "_exit"))
		_exit(0);
	if (!strcmp(how, "abort"))
		abort();
	if (!strcmp(how, "kill"))
		raise(SIGKILL);
	if (!strcmp(how, "exec"))
		execl(self, "again", "pair", "0", NULL);
	if (!strcmp(how, "fork") && fork())
		wait(NULL);
	else
		t_pair();
	WORK();
}

static void call_in_threads(void)
{
	pthread_t threads[THREADS];
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
	for (int round = 0; round < 2; round++) {
		for (int i = 0; i < THREADS; i++)
			pthread_create(&threads[i], &small, call_leaves, NULL);
		for (int i = 0; i < THREADS; i++)
			pthread_join(threads[i], NULL);
	}
}

static void add_under_signals(void)
{
	double sum = 0;

	signal(SIGALRM, t_handler);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
	for (long i = 0; i < count; i++)
		sum = t_add(sum, 0.5);
	signal(SIGALRM, SIG_IGN);
	printf("%.0f %d\n", sum, handled);
}

int main(int argument_count, char **arguments)
{
	if (argument_count != 3)
		return 2;
	count = strtol(arguments[2], NULL, 10);
	if (!strcmp(arguments[1], "pair"))
		t_pair();
	else if (!strcmp(arguments[1], "jump"))
		t_catch(), t_leaf();
	else if (!strcmp(arguments[1], "threads"))
		call_in_threads();
	else if (!strcmp(arguments[1], "signals"))
		add_under_signals();
	else
		t_end(arguments[1], arguments[0]);
	return 0;
}
