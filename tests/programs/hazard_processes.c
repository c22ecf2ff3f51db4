/* Children, new images, endings, and changes to the process's surroundings. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

static atomic_bool is_done;

KEEP void work(void)
{
	wait_on(malloc(BIG), BIG, 0.15); /* @work */
	NO_TAIL_CALL;
}

KEEP void nothing(void)
{
}

static void await_success(pid_t child)
{
	int status;

	MUST(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void allocate_and_map(size_t size)
{
	void *volatile block = malloc(size);

	free(block);
	munmap(mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), size);
}

static void *allocate(void *unused)
{
	for (uint64_t state = 1; !is_done;)
		allocate_and_map(1 + next_random(&state) % 300000);
	return unused;
}

static void start_allocating(pthread_t threads[2])
{
	for (int i = 0; i < 2; i++)
		MUST(pthread_create(&threads[i], NULL, allocate, NULL) == 0);
}

KEEP void forks_while_allocating(void)
{
	pthread_t threads[2];

	start_allocating(threads);
	for (int i = 0; i < 40; i++) {
		pid_t child = fork();

		if (child == 0) {
			allocate_and_map(200000);
			_exit(0);
		}
		await_success(child);
	}
	is_done = 1;
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	work();
}

KEEP void vforks(void)
{
	for (volatile int i = 0; i < 20; i++) {
		pid_t child = vfork();

		if (child == 0) {
			execl(i % 2 ? program_arguments[0] : "/absent", "child", "nothing", NULL);
			_exit(0);
		}
		await_success(child);
	}
	work();
}

KEEP void spawns(void)
{
	char *arguments[] = {program_arguments[0], "work", NULL};
	pid_t child;

	MUST(posix_spawn(&child, "/absent", NULL, NULL, arguments, environ) == ENOENT);
	MUST(posix_spawn(&child, arguments[0], NULL, NULL, arguments, environ) == 0);
	await_success(child);
}

KEEP void uses_shell(void)
{
	char line[16];

	MUST(WEXITSTATUS(system("echo out; exit 3")) == 3);

	FILE *pipe = popen("echo piped", "r");
	MUST(pipe && fgets(line, sizeof(line), pipe) && pclose(pipe) == 0);
	fputs(line, stdout);
	work();
}

/* It keeps its streams, so that the test waits for it. */
KEEP void becomes_daemon(void)
{
	MUST(daemon(0, 1) == 0);
	work();
	puts("daemon");
}

/* Copying these page tables takes many sample periods. */
KEEP void forks_huge(void)
{
	size_t size = 1UL << 30;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	MUST(memory != MAP_FAILED);
	madvise(memory, size, MADV_NOHUGEPAGE);
	memory[0] = 1;
	MUST(mprotect(memory, size, PROT_READ) == 0);
	/* Maps the zero page throughout, which costs no memory. */
	if (madvise(memory, size, MADV_POPULATE_READ) != 0) {
		for (size_t i = 0; i < size; i += 4096)
			(void)((volatile char *)memory)[i];
	}
	for (int i = 0; i < 3; i++) {
		pid_t child = fork();

		if (child == 0)
			_exit(0);
		await_success(child);
	}
	work();
}

KEEP void execs_often(void)
{
	long left = strtol(program_arguments[2], NULL, 10);
	char next[24];

	while (left-- > 0) {
		for (volatile int i = 0; i < 1000000; i = i + 1)
			continue;
		snprintf(next, sizeof(next), "%ld", left);
		MUST(execl(program_arguments[0], program_arguments[0], "execs_often", next, NULL) ==
		     0);
	}
	work();
}

static void exec_bare(const char *scenario)
{
	MUST(execle(program_arguments[0], "bare", scenario, NULL, (char *[]){NULL}) == 0);
}

KEEP void describes_itself(void)
{
	sigset_t mask, pending;

	MUST(sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && sigpending(&pending) == 0);
	for (int number = 1; number < 32; number++) {
		struct sigaction action;

		MUST(sigaction(number, NULL, &action) == 0);
		printf("%d: %d %d %d\n", number, sigismember(&mask, number),
		       sigismember(&pending, number), action.sa_handler == SIG_IGN);
	}
	for (char **variable = environ; *variable; variable++)
		puts(*variable);
}

KEEP void execs_with_empty_environment(void)
{
	work();
	exec_bare("describes_itself");
}

KEEP void execs_with_signals_blocked(void)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	execs_with_empty_environment();
}

KEEP void execs_with_signals_ignored(void)
{
	for (int number = 1; number < 32; number++)
		signal(number, SIG_IGN);
	execs_with_empty_environment();
}

KEEP void opens_mask(void)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	puts("alive");
}

/* The new image has no handler for whatever has become pending. */
KEEP void execs_with_sample_pending(void)
{
	uint64_t all = ~0ULL;

	work();
	MUST(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, 8) == 0);
	follow(sink, 0.03);
	exec_bare("opens_mask");
}

KEEP void fails_to_exec(void)
{
	MUST(execl("/absent", "absent", NULL) < 0 && errno == ENOENT);
	MUST(execlp("no such program", "absent", NULL) < 0 && errno == ENOENT);
	MUST(execl("/", "directory", NULL) < 0 && errno == EACCES);
	work();
}

/* The argument is a way to end, or a signal's number. */
KEEP void ends(void)
{
	const char *way = program_arguments[2];

	printf("still in the buffer");
	work();
	if (strcmp(way, "_exit") == 0)
		_exit(3);
	if (strcmp(way, "quick_exit") == 0)
		quick_exit(3);
	if (strcmp(way, "abort") == 0)
		abort();
	if (strcmp(way, "crash") == 0)
		*(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
	while (strcmp(way, "overflow") == 0)
		__asm__ volatile("1: call 1b");
	kill(getpid(), (int)strtol(way, NULL, 10));
}

/* Arguments: hazard_mpi_stub.so, and the scope to open it in. */
KEEP void aborts_job(void)
{
	int scope = strcmp(program_arguments[3], "global") == 0 ? RTLD_GLOBAL : RTLD_LOCAL;
	void *library = dlopen(program_arguments[2], RTLD_NOW | scope);

	MUST(library);
	work();
	((void (*)(void))dlsym(library, "give_up"))();
}

/* Both work, and then wait for the end of their input. */
KEEP void waits_with_child(void)
{
	int status = 0;

	work();

	pid_t child = fork();
	if (child == 0) {
		work();
		MUST(puts("ready") >= 0 && fflush(stdout) == 0);
	}
	MUST(poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, -1) == 1);
	MUST(child == 0 || (wait(&status) == child && status == 0));
}

KEEP void leaves_threads_running(void)
{
	pthread_t threads[2];

	work();
	start_allocating(threads);
	usleep(20000);
}

KEEP void changes_directory(void)
{
	MUST(mkdir("inner", 0700) == 0 && chdir("inner") == 0);
	work();
}

KEEP void clears_environment(void)
{
	/* As programs do that set their title. */
	for (char **variable = environ; *variable; variable++)
		memset(*variable, 'x', strlen(*variable));
	clearenv();
	work();
}

KEEP void closes_streams(void)
{
	MUST(close(0) == 0 && close(1) == 0 && close(2) == 0);
	work();
	MUST(open("first", O_WRONLY | O_CREAT, 0600) == 0);
}

/* Parent and child follow the same ring by the same instruction. */
KEEP void forks_after_work(void)
{
	struct node *ring = make_ring(malloc(BIG), BIG); /* @inherited */

	follow(ring, 1.5);
	if (fork() == 0)
		follow(ring, 0.3);
	wait(NULL);
}

SCENARIO_MAIN(SCENARIO(forks_after_work), SCENARIO(work), SCENARIO(nothing),
	      SCENARIO(forks_while_allocating), SCENARIO(vforks), SCENARIO(spawns),
	      SCENARIO(uses_shell), SCENARIO(becomes_daemon), SCENARIO(forks_huge),
	      SCENARIO(execs_often), SCENARIO(describes_itself),
	      SCENARIO(execs_with_empty_environment), SCENARIO(execs_with_signals_blocked),
	      SCENARIO(execs_with_signals_ignored), SCENARIO(opens_mask),
	      SCENARIO(execs_with_sample_pending), SCENARIO(fails_to_exec), SCENARIO(ends),
	      SCENARIO(aborts_job), SCENARIO(waits_with_child), SCENARIO(leaves_threads_running),
	      SCENARIO(changes_directory), SCENARIO(clears_environment), SCENARIO(closes_streams))
