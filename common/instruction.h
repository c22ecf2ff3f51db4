/* What an instruction of any processor does, as far as addresses go. */
#pragma once

#include "base/util.h"

/* An instruction set numbers its integer registers first, and then its vectors. */
#define MAX_REGISTERS 64

/* What an operand is, where it is no register. */
enum {
	OPERAND_NONE = MAX_REGISTERS,
	OPERAND_UNTRACKED,
	OPERAND_IMMEDIATE,
	OPERAND_MEMORY,
	OPERAND_ZERO,
};

enum flow {
	FLOW_NEXT,
	FLOW_BRANCH,
	FLOW_JUMP,
	FLOW_CALL,
	FLOW_RETURN,
	FLOW_STOP, /* a system call, a trap or bytes that do not decode */
};

enum operation {
	OP_OTHER, /* makes all that it writes unknown */
	OP_MOVE,
	OP_MOVE_SIGNED,
	OP_ADDRESS,
	OP_ADD,
	OP_SUBTRACT,
	OP_NEGATE,
	OP_AND,
	OP_AND_NOT,
	OP_OR,
	OP_XOR,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,
	OP_SHIFT_SIGNED,
	OP_ROTATE_LEFT,
	OP_ROTATE_RIGHT,
	OP_MULTIPLY,
	OP_MULTIPLY_WIDE,
	OP_MULTIPLY_WIDE_SIGNED,
	OP_DIVIDE,
	OP_DIVIDE_SIGNED,
	OP_MULTIPLY_ADD, /* to `third` */
	OP_MULTIPLY_SUBTRACT,
	OP_INSERT, /* the field of `second`, into `first` */
	OP_SELECT,
	OP_SET,
	OP_PUSH,
	OP_POP,
	OP_LEAVE,
	OP_PAIR, /* `first` and `second`, or `first` twice, become a vector's low 128 bits */
	OP_FLOAT_ADD,
	OP_FLOAT_SUBTRACT,
	OP_FLOAT_MULTIPLY,
	OP_FLOAT_DIVIDE,
	OP_FLOAT_COMPARE,
	OP_FLOAT_RESIZE,
	OP_FLOAT_FROM_INTEGER,
	OP_FLOAT_TO_INTEGER,
};

/* Adding 1 gives the opposite. After a subtraction, the carry is a borrow. */
enum condition {
	IF_OVERFLOW = 0,
	IF_BELOW = 2,
	IF_EQUAL = 4,
	IF_BELOW_OR_EQUAL = 6,
	IF_NEGATIVE = 8,
	IF_UNORDERED = 10,
	IF_LESS = 12,
	IF_LESS_OR_EQUAL = 14,
};

/* Some bits of an operand, which are extended, shifted left, inverted and increased. */
struct bit_field {
	uint8_t start, bits; /* no bits: the operand as it is */
	uint8_t shift;
	bool is_signed : 1, is_inverted : 1, adds_one : 1;
};

static inline uint64_t bit_field_of(struct bit_field field, uint64_t operand)
{
	if (!field.bits)
		return operand;

	uint64_t top = operand << (64 - field.start - field.bits);
	uint64_t bits = (field.is_signed ? (uint64_t)((int64_t)top >> (64 - field.bits))
					 : top >> (64 - field.bits))
			<< field.shift;
	return (field.is_inverted ? ~bits : bits) + field.adds_one;
}

struct operand {
	uint8_t place;
	uint8_t size; /* in bytes, at most 8 */
};

struct instruction {
	uint64_t address;
	uint8_t length;
	uint8_t flow;
	bool reads : 1, writes : 1; /* the memory operand */
	bool uses_stack : 1; /* the memory that it reads is the top of the stack */
	bool is_undecodable : 1; /* its flow is FLOW_STOP, and its effects are unknown */
	bool is_bulk : 1; /* a repeated string instruction */
	bool bypasses_caches : 1;
	bool is_conditional : 1;
	bool sets_flags : 1;
	bool tests_register : 1; /* its condition compares the last operand with 0 */
	bool is_pair : 1; /* it also loads or stores `third`, right after its result */
	uint8_t access_size; /* at most 8 */
	uint8_t access_width; /* in bytes, of a vector too; of one lane of a gather */
	uint8_t lanes; /* of a gather or scatter; otherwise 0 */
	uint8_t result_width; /* in bytes, of a vector too */
	uint8_t latency; /* the fewest cycles to its result */

	uint8_t operation;
	uint8_t condition;
	uint8_t flags_otherwise; /* of a conditional comparison, as the processor encodes them */
	uint8_t float_size;
	struct operand result, first, second, third;
	struct bit_field field; /* of `second`, or else of `first` */
	uint8_t base, index, scale;
	uint8_t index_size; /* less than 8 for a 32-bit index */
	bool index_is_unsigned;
	bool thread_relative;
	int16_t base_step; /* added to the base register afterwards */
	uint64_t clobbers;
	int64_t displacement;
	int64_t immediate; /* also the target of a direct jump */
};

static inline bool instruction_touches_data(const struct instruction *instruction)
{
	return (instruction->reads || instruction->writes) && !instruction->uses_stack;
}

/* The address that it reads, if no register has a part in that; otherwise 0. */
static inline uint64_t instruction_fixed_source(const struct instruction *instruction)
{
	return instruction->reads && instruction->base == OPERAND_NONE &&
			       instruction->index == OPERAND_NONE
		       ? (uint64_t)instruction->displacement
		       : 0;
}

/* Of a pair: what it does `result_width` bytes further on. */
static inline struct instruction instruction_second_half(const struct instruction *pair)
{
	struct instruction half = *pair;

	if (half.reads)
		half.result = half.third;
	else
		half.first = half.third;
	half.is_pair = false;
	half.base_step = 0;
	half.clobbers = 0;
	return half;
}
