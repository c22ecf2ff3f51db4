/*
 * probed_host MODE PLUGIN: calls the plugin's in_library() three times, and prints what it can see
 * of child processes. Mode "threads" has a second thread; "sandbox" forbids new processes.
 */
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t child_signal_count;

static void count_child_signal(int number)
{
	child_signal_count += number == SIGCHLD;
}

static void *wait_for_signal(void *argument)
{
	pause();
	return argument;
}

static int forbid_clone(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = {sizeof(rules) / sizeof(*rules), rules};

	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

int main(int count, char **arguments)
{
	struct rusage usage;
	pthread_t thread;

	signal(SIGCHLD, count_child_signal);
	if (count != 3 || (strcmp(arguments[1], "sandbox") == 0 && forbid_clone()) ||
	    (strcmp(arguments[1], "threads") == 0 &&
	     pthread_create(&thread, NULL, wait_for_signal, NULL)))
		return 1;

	long (*in_library)(long) =
		(long (*)(long))dlsym(dlopen(arguments[2], RTLD_NOW), "in_library");
	long sum = in_library(1) + in_library(2) + in_library(3);

	getrusage(RUSAGE_CHILDREN, &usage);
	printf("sum %ld, signals %d, child %d, children's major and minor faults %s\n", sum,
	       child_signal_count, waitpid(-1, NULL, WNOHANG | __WALL),
	       usage.ru_majflt + usage.ru_minflt < 100 ? "few" : "many");
	return 0;
}
