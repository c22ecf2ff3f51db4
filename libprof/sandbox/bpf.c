/* An abstract interpreter of classic BPF, which takes both ways of a branch on an unknown value. */
#include "libprof/sandbox/bpf.h"

#include <linux/seccomp.h>
#include <stddef.h>

#include "base/util.h"

#define MAX_STEPS 65536
#define MAX_PENDING_BRANCHES 64

struct bpf_value {
	uint32_t bits;
	bool is_known;
};

/* Scratch memory and the index register count as unknown. */
struct bpf_state {
	uint32_t pc;
	struct bpf_value accumulator;
};

struct analysis {
	uint32_t architecture, number;
	struct bpf_state pending[MAX_PENDING_BRANCHES];
	size_t pending_count;
	bool may_succeed, may_be_fatal;
};

static struct bpf_value load_value(const struct analysis *analysis,
				   const struct sock_filter *instruction)
{
	bool is_absolute = BPF_MODE(instruction->code) == BPF_ABS;

	if (is_absolute && instruction->k == offsetof(struct seccomp_data, nr))
		return (struct bpf_value){analysis->number, true};
	if (is_absolute && instruction->k == offsetof(struct seccomp_data, arch))
		return (struct bpf_value){analysis->architecture, true};
	return (struct bpf_value){instruction->k, BPF_MODE(instruction->code) == BPF_IMM};
}

static struct bpf_value compute_value(struct bpf_value value, const struct sock_filter *instruction)
{
	uint32_t operand = instruction->k;

	value.is_known &= BPF_SRC(instruction->code) == BPF_K;
	switch (BPF_OP(instruction->code)) {
	case BPF_ADD:
		return (struct bpf_value){value.bits + operand, value.is_known};
	case BPF_SUB:
		return (struct bpf_value){value.bits - operand, value.is_known};
	case BPF_AND:
		return (struct bpf_value){value.bits & operand, value.is_known};
	case BPF_OR:
		return (struct bpf_value){value.bits | operand, value.is_known};
	default:
		return (struct bpf_value){};
	}
}

static bool is_branch_taken(uint32_t value, const struct sock_filter *instruction)
{
	switch (BPF_OP(instruction->code)) {
	case BPF_JEQ:
		return value == instruction->k;
	case BPF_JGT:
		return value > instruction->k;
	case BPF_JGE:
		return value >= instruction->k;
	default:
		return value & instruction->k;
	}
}

static void follow_jump(struct analysis *analysis, struct bpf_state *state,
			const struct sock_filter *instruction)
{
	if (BPF_OP(instruction->code) == BPF_JA) {
		state->pc += instruction->k;
	} else if (state->accumulator.is_known && BPF_SRC(instruction->code) == BPF_K) {
		state->pc += is_branch_taken(state->accumulator.bits, instruction)
				     ? instruction->jt
				     : instruction->jf;
	} else if (analysis->pending_count < MAX_PENDING_BRANCHES) {
		/* In a chain of comparisons the match returns at once, so it goes first. */
		analysis->pending[analysis->pending_count++] =
			(struct bpf_state){state->pc + instruction->jf, state->accumulator};
		state->pc += instruction->jt;
	} else {
		analysis->may_be_fatal = true;
	}
}

static void record_action(struct analysis *analysis, struct bpf_value result)
{
	uint32_t action = result.bits & SECCOMP_RET_ACTION_FULL;
	bool may_succeed = action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG ||
			   action == SECCOMP_RET_TRACE || action == SECCOMP_RET_USER_NOTIF;

	analysis->may_succeed |= may_succeed;
	analysis->may_be_fatal |= !result.is_known || (!may_succeed && action != SECCOMP_RET_ERRNO);
}

/* Returns false when the path ends. */
static bool execute_instruction(struct analysis *analysis, struct bpf_state *state,
				const struct sock_filter *instruction)
{
	state->pc++;
	switch (BPF_CLASS(instruction->code)) {
	case BPF_LD:
		state->accumulator = load_value(analysis, instruction);
		break;
	case BPF_ALU:
		state->accumulator = compute_value(state->accumulator, instruction);
		break;
	case BPF_MISC:
		state->accumulator.is_known &= BPF_MISCOP(instruction->code) != BPF_TXA;
		break;
	case BPF_JMP:
		follow_jump(analysis, state, instruction);
		break;
	case BPF_RET:
		record_action(analysis, BPF_RVAL(instruction->code) == BPF_A
						? state->accumulator
						: (struct bpf_value){instruction->k, true});
		return false;
	default:
		break;
	}
	return true;
}

bool bpf_forbids_syscall(const struct sock_fprog *filter, uint32_t architecture, uint32_t number)
{
	struct analysis analysis = {.architecture = architecture, .number = number};
	struct bpf_state state = {.accumulator.is_known = true};

	for (int step = 0; step < MAX_STEPS && state.pc < filter->len && !analysis.may_be_fatal;
	     step++) {
		if (execute_instruction(&analysis, &state, &filter->filter[state.pc]))
			continue;
		if (!analysis.pending_count)
			return analysis.may_be_fatal || !analysis.may_succeed;
		state = analysis.pending[--analysis.pending_count];
	}
	return true;
}
