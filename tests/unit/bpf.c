/* The analysis of seccomp filters, on filters whose effect is known by construction. */
#include <glib.h>
#include <linux/seccomp.h>
#include <stddef.h>

#include "libprof/sandbox/bpf.h"

#define ARCHITECTURE 0xc000003e
#define SYSCALL_COUNT 64
#define RULE_LENGTH 5

#define LOAD(field)          \
	(struct sock_filter) \
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define SKIP_UNLESS(operation, value, count) \
	(struct sock_filter) BPF_JUMP(BPF_JMP | (operation) | BPF_K, value, 0, count)
#define RETURN(action) (struct sock_filter) BPF_STMT(BPF_RET | BPF_K, action)
#define FORBIDS(instructions, number)                                                       \
	bpf_forbids_syscall(&(struct sock_fprog){G_N_ELEMENTS(instructions), instructions}, \
			    ARCHITECTURE, number)

static const struct action {
	uint32_t value;
	bool is_fatal, succeeds;
} actions[] = {
	{SECCOMP_RET_ALLOW, false, true},	 {SECCOMP_RET_LOG, false, true},
	{SECCOMP_RET_USER_NOTIF, false, true},	 {SECCOMP_RET_ERRNO | 1, false, false},
	{SECCOMP_RET_TRAP, true, false},	 {SECCOMP_RET_KILL_THREAD, true, false},
	{SECCOMP_RET_KILL_PROCESS, true, false},
};

/* Each system call has two random actions, between which its first argument decides. */
static void test_random_rules(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int round = 0; round < 200; round++) {
		struct sock_filter filter[2 + SYSCALL_COUNT * RULE_LENGTH] = {LOAD(nr)},
							      *next = filter + 1;
		bool expected[SYSCALL_COUNT];

		for (uint32_t number = 0; number < SYSCALL_COUNT; number++) {
			const struct action *first =
				&actions[g_rand_int_range(random, 0, G_N_ELEMENTS(actions))];
			const struct action *second =
				&actions[g_rand_int_range(random, 0, G_N_ELEMENTS(actions))];

			*next++ = SKIP_UNLESS(BPF_JEQ, number, RULE_LENGTH - 1);
			*next++ = LOAD(args[0]);
			*next++ = SKIP_UNLESS(BPF_JSET, 4, 1);
			*next++ = RETURN(first->value);
			*next++ = RETURN(second->value);
			expected[number] = first->is_fatal || second->is_fatal ||
					   (!first->succeeds && !second->succeeds);
		}
		*next = RETURN(SECCOMP_RET_ALLOW);
		for (uint32_t number = 0; number < SYSCALL_COUNT; number++)
			g_assert_cmpint(FORBIDS(filter, number), ==, expected[number]);
		g_assert_false(FORBIDS(filter, SYSCALL_COUNT));
	}
}

static void test_architecture_and_arithmetic(void)
{
	struct sock_filter filter[] = {
		LOAD(arch),
		SKIP_UNLESS(BPF_JEQ, ARCHITECTURE, 4),
		LOAD(nr),
		BPF_STMT(BPF_ALU | BPF_AND | BPF_K, 0xff),
		SKIP_UNLESS(BPF_JGE, 10, 1),
		RETURN(SECCOMP_RET_ALLOW),
		RETURN(SECCOMP_RET_KILL_PROCESS),
	};

	g_assert_false(FORBIDS(filter, 10));
	g_assert_true(FORBIDS(filter, 9));
	g_assert_true(FORBIDS(filter, 0x109));
	filter[1].k++;
	g_assert_true(FORBIDS(filter, 10));
}

static void test_unknown_results_are_forbidden(void)
{
	struct sock_filter returns_argument[] = {LOAD(args[0]), BPF_STMT(BPF_RET | BPF_A, 0)};
	struct sock_filter has_no_return[] = {LOAD(nr)};
	struct sock_filter has_many_paths[101] = {LOAD(args[0])};

	for (size_t i = 1; i < G_N_ELEMENTS(has_many_paths); i++)
		has_many_paths[i] =
			i < 50 ? SKIP_UNLESS(BPF_JEQ, (uint32_t)i, 0) : RETURN(SECCOMP_RET_ALLOW);
	g_assert_true(FORBIDS(returns_argument, 0));
	g_assert_true(FORBIDS(has_no_return, 0));
	g_assert_true(FORBIDS(has_many_paths, 0));
}

int main(int count, char **arguments)
{
	g_test_init(&count, &arguments, nullptr);
	g_test_add_func("/bpf/random-rules", test_random_rules);
	g_test_add_func("/bpf/architecture-and-arithmetic", test_architecture_and_arithmetic);
	g_test_add_func("/bpf/unknown-results", test_unknown_results_are_forbidden);
	return g_test_run();
}
