/* Threads, children, and the ways that a process ends. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

KEEP void work_for(double seconds)
{
	wait_on(malloc(BIG), BIG, seconds); /* @work */
	NO_TAIL_CALL;
}

KEEP void work(void)
{
	work_for(program_arguments[2] ? strtod(program_arguments[2], NULL) : BRIEF);
}

static void *work_on_thread(void *multiple)
{
	work_for((double)(intptr_t)multiple * BRIEF);
	return NULL;
}

KEEP void threads(void)
{
	pthread_t light, heavy;

	MUST(pthread_create(&light, NULL, work_on_thread, (void *)1) == 0);
	MUST(pthread_create(&heavy, NULL, work_on_thread, (void *)3) == 0);
	pthread_join(light, NULL);
	pthread_join(heavy, NULL);
}

static void *spin_briefly(void *unused)
{
	for (double end = cpu_seconds() + 0.001; cpu_seconds() < end;) {
		for (volatile int i = 0; i < 20000; i++)
			continue;
	}
	return unused;
}

KEEP void short_threads(void)
{
	for (int i = 0; i < 1000; i++) {
		pthread_t thread;

		MUST(pthread_create(&thread, NULL, spin_briefly, NULL) == 0);
		pthread_join(thread, NULL);
	}
}

static void with_large_frame(__attribute__((unused)) int number)
{
	volatile char frame[1 << 20];

	for (size_t i = sizeof(frame); i-- > 0;)
		frame[i] = 1;
}

/* With no signal stack, SA_ONSTACK means the ordinary one. */
KEEP void onstack_without_stack(void)
{
	struct sigaction action = {.sa_handler = with_large_frame, .sa_flags = SA_ONSTACK};
	int numbers[] = {SIGUSR1, SIGRTMIN};

	for (int i = 0; i < 2; i++) {
		MUST(sigaction(numbers[i], &action, NULL) == 0 && raise(numbers[i]) == 0);
		MUST(sigaction(numbers[i], NULL, &action) == 0 && action.sa_flags & SA_ONSTACK);
	}
}

KEEP void forks(void)
{
	void *memory = malloc(BIG); /* @before_fork */

	wait_on(memory, BIG, BRIEF);
	if (fork() == 0) {
		wait_on(memory, BIG, BRIEF);
		_exit(0);
	}
	wait(NULL);
}

KEEP void execs(void)
{
	work_for(BRIEF);
	execl(program_arguments[0], program_arguments[0], "work", NULL);
}

/* Arguments: seconds of work, and a signal to die of. */
KEEP void dies(void)
{
	work();
	raise((int)strtol(program_arguments[3], NULL, 10));
}

/* Runs the other arguments as a container would, with perf_event_open() refused. */
KEEP void without_perf(void)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = {sizeof(filter) / sizeof(filter[0]), filter};

	MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
	MUST(execvp(program_arguments[2], program_arguments + 2) == 0);
}

SCENARIO_MAIN(SCENARIO(work), SCENARIO(threads), SCENARIO(short_threads),
	      SCENARIO(onstack_without_stack), SCENARIO(forks), SCENARIO(execs), SCENARIO(dies),
	      SCENARIO(without_perf))
