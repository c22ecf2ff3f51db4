/* Functions with known numbers of calls and known times, and awkward ways to leave them. */
#include <dlfcn.h>
#include <execinfo.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __clang__
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noipa))
#endif
#define UNPROBED static inline __attribute__((always_inline, no_instrument_function))
#define AFTER() __asm__ volatile("" : : : "memory")
#define THREADS 4

UNPROBED double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Returns the time that it really took. */
UNPROBED double nap(int milliseconds)
{
	double start = now();

	usleep(1000 * milliseconds);
	return now() - start;
}

KEEP long leaf(long value)
{
	AFTER();
	return 3 * value + 1;
}

KEEP long branch(long value)
{
	return leaf(value) + leaf(value + 1);
}

KEEP void never_called(void)
{
	puts("never");
}

KEEP void *worker(void *result)
{
	for (long i = 0; i < 100000; i++)
		*(long *)result += branch(i);
	return NULL;
}

static void counts(void)
{
	pthread_t threads[THREADS];
	long results[THREADS] = {0};

	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, worker, &results[i]);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	printf("%ld\n", results[0] + results[THREADS - 1]);
}

struct wide {
	long words[5];
};

KEEP long double many_arguments(long a, long b, long c, long d, long e, long f, long g,
				struct wide h, long double i, double j)
{
	return (long double)(a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + h.words[4]) * i +
	       j;
}

KEEP __int128 two_words(long value)
{
	return (__int128)value << 64 | 7;
}

/* Its caller sees which registers it leaves alone. */
static __attribute__((noinline)) long sparing(long value)
{
	AFTER();
	return value * 1000003 + 17;
}

static void registers(void)
{
	volatile long seed = 5;
	long a = seed, b = seed, c = seed, d = seed, e = seed, f = seed, g = seed, h = seed,
	     i = seed, j = seed, k = seed, l = seed;
	double x = (double)seed;

	for (int round = 0; round < 100; round++) {
		a = sparing(a) % 1000, b += a, c ^= b, d += c, e ^= d, f += e, g ^= f, h += g,
		i ^= h, j += i, k ^= j, l += k;
		x = x / 2 + (double)a;
	}
	printf("%ld %f\n", a + b + c + d + e + f + g + h + i + j + k + l, x);
	printf("%Lf\n",
	       many_arguments(seed, 2, 3, 4, 5, 6, 7, (struct wide){{1, 2, 3, 4, 5}}, 1.5L, 0.25));
	printf("%ld %ld\n", (long)(two_words(seed) >> 64), (long)two_words(seed));
}

static double in_inner, in_outer;

KEEP void inner(void)
{
	in_inner += nap(20);
}

KEEP void outer(void)
{
	in_outer += nap(30);
	inner();
	inner();
	AFTER();
}

KEEP long descend(long depth)
{
	long below = depth ? descend(depth - 1) : (long)(1e6 * nap(30));

	AFTER();
	return below;
}

static void times(void)
{
	outer();
	printf("%f %f %f\n", in_outer, in_inner, (double)descend(50000) / 1e6);
}

long is_odd(long number);

KEEP long is_even(long number)
{
	return number ? is_odd(number - 1) : 1;
}

KEEP long is_odd(long number)
{
	return number ? is_even(number - 1) : 0;
}

KEEP void forwarder(void)
{
	inner();
}

static void tail_calls(void)
{
	forwarder();
	printf("%f %ld\n", in_inner, is_even(2000000));
}

static jmp_buf way_out;

KEEP void jumper(void)
{
	in_inner += nap(10);
	longjmp(way_out, 1);
}

KEEP void jumped_over(void)
{
	jumper();
	AFTER();
}

static void jumps(void)
{
	for (volatile int i = 0; i < 3; i++) {
		if (!setjmp(way_out))
			jumped_over();
		nap(60);
	}
	printf("%f\n", in_inner);
}

static ucontext_t scheduler, coroutines[2];

KEEP void yield(int number)
{
	swapcontext(&coroutines[number], &scheduler);
	AFTER();
}

KEEP void coroutine(int number)
{
	for (int i = 0; i < 100; i++) {
		printf("%ld ", leaf(number + i));
		yield(number);
	}
}

KEEP void *resume_all(void *unused)
{
	swapcontext(&scheduler, &coroutines[0]);
	swapcontext(&scheduler, &coroutines[1]);
	return unused;
}

/* Every tenth turn is on another thread. */
static void switches(void)
{
	static char stacks[2][1 << 16];
	pthread_t thread;

	for (int i = 0; i < 2; i++) {
		getcontext(&coroutines[i]);
		coroutines[i].uc_stack =
			(stack_t){.ss_sp = stacks[i], .ss_size = sizeof(stacks[i])};
		coroutines[i].uc_link = &scheduler;
		makecontext(&coroutines[i], (void (*)(void))coroutine, 1, i);
	}
	for (int turn = 0; turn <= 100; turn++) {
		if (turn % 10 != 5)
			resume_all(NULL);
		else if (pthread_create(&thread, NULL, resume_all, NULL) == 0)
			pthread_join(thread, NULL);
	}
}

KEEP void say(void *text)
{
	puts(text);
}

KEEP void quit(void)
{
	pthread_exit(NULL);
}

KEEP void *quitter(void *unused)
{
	pthread_cleanup_push(say, "cleaned up");
	quit();
	pthread_cleanup_pop(0);
	return unused;
}

KEEP pid_t forker(void)
{
	pid_t child = fork();

	leaf(1);
	return child;
}

KEEP void finish(void)
{
	printf("%f\n", nap(30));
	exit(0);
}

static void endings(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, quitter, NULL);
	pthread_join(thread, NULL);
	fflush(stdout);
	leaf(0);
	if (!forker())
		_exit(0);
	wait(NULL);
	finish();
}

static volatile long alarms;

static void on_alarm(int number)
{
	alarms += leaf(number) != 0;
}

static void interruptions(void)
{
	long calls = 0;

	signal(SIGALRM, on_alarm);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
	for (; alarms < 500; calls++)
		leaf(calls);
	signal(SIGALRM, SIG_IGN);
	printf("%ld\n", calls + alarms);
}

KEEP void show_callers(void)
{
	void *callers[16];
	Dl_info info;

	for (int i = 0, count = backtrace(callers, 16); i < count; i++) {
		if (dladdr(callers[i], &info) && info.dli_sname &&
		    !strstr(info.dli_fname, "libmemwhere"))
			puts(info.dli_sname);
	}
}

KEEP void show_caller(void)
{
	Dl_info info;

	puts(dladdr(__builtin_return_address(0), &info) ? info.dli_sname : "nobody");
}

KEEP void shows(void)
{
	show_caller();
	show_callers();
	AFTER();
}

KEEP size_t *make_chain(size_t count)
{
	size_t *chain = malloc(count * sizeof(*chain)); /* @chain */

	for (size_t i = 0; i < count; i++)
		chain[i] = (i * 1664525 + 1013904223) % count;
	return chain;
}

KEEP size_t follow(const size_t *chain, size_t at)
{
	for (int i = 0; i < 10; i++)
		at = chain[at];
	return at;
}

KEEP void walk(void)
{
	size_t *chain = make_chain(1 << 23), at = 0;

	for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 2;) {
		for (int i = 0; i < 1000; i++)
			at = follow(chain, at);
	}
	printf("%d\n", at < 1 << 23);
	free(chain);
}

KEEP void *find_next(const char *name)
{
	return dlsym(RTLD_NEXT, name);
}

/* After the program comes the profiler, which has its own. */
static void finds(void)
{
	printf("%d\n", find_next("malloc") == dlsym(RTLD_NEXT, "malloc"));
}

static void on_tick(union sigval value)
{
	alarms += leaf(value.sival_int);
}

/* The C library's timer thread keeps every signal blocked, and one of them would kill it. */
static void ticks(void)
{
	struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = on_tick};
	timer_t timer;

	timer_create(CLOCK_MONOTONIC, &event, &timer);
	timer_settime(timer, 0, &(struct itimerspec){{0, 50000}, {0, 50000}}, NULL);
	while (alarms < 200)
		nap(1);
	timer_delete(timer);
}

/* Each library in turn lies at the same path. */
static void replacements(char **paths)
{
	for (; *paths && rename(*paths, "plugin.so") == 0; paths++) {
		void *library = dlopen("./plugin.so", RTLD_NOW);

		printf("%ld\n", ((long (*)(void))dlsym(library, "version"))());
		dlclose(library);
	}
}

static int order(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void libraries(const char *path)
{
	volatile double sum = 0;
	int numbers[] = {3, 1, 2};

	for (int round = 0; round < 3; round++) {
		void *library = dlopen(path, RTLD_NOW);
		long (*function)(long) = (long (*)(long))dlsym(library, "in_library");

		for (int i = 0; i < 10; i++)
			sum += (double)function(i) + exp(sum / 1e6);
		qsort(numbers, 3, sizeof(*numbers), order);
		dlclose(library);
	}
	printf("%f\n", sum);
}

int main(int count, char **arguments)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {{"counts", counts},   {"registers", registers},
		     {"times", times},	   {"tail_calls", tail_calls},
		     {"jumps", jumps},	   {"switches", switches},
		     {"endings", endings}, {"interruptions", interruptions},
		     {"shows", shows},	   {"walk", walk},
		     {"finds", finds},	   {"ticks", ticks}};

	if (count > 3)
		replacements(arguments + 2);
	else if (count > 2)
		libraries(arguments[2]);
	for (size_t i = 0; count > 1 && i < sizeof(modes) / sizeof(*modes); i++) {
		if (strcmp(arguments[1], modes[i].name) == 0)
			modes[i].run();
	}
	return 0;
}
