#include "common/aarch64/instruction.h"

#include "common/aarch64/encoding.h"

#define READ_THREAD_POINTER 0xd53bd040
#define WRITE_FLAGS 0xd51b4200
#define GENERATE_EXCEPTION 0xd4000000 /* svc, brk and their class */
#define ZERO_BLOCK 0xd50b7420
#define LEAST_ZEROED_BYTES 64

bool aarch64_branch_distance(uint32_t word, int64_t *distance)
{
	if (matches(word, 0x7c000000, 0x14000000))
		*distance = signed_bits_of(word, 25, 0);
	else if (matches(word, 0x7e000000, 0x34000000) || matches(word, 0xff000000, 0x54000000))
		*distance = signed_bits_of(word, 23, 5);
	else if (matches(word, 0x7e000000, 0x36000000))
		*distance = signed_bits_of(word, 18, 5);
	else
		return false;
	*distance *= INSTRUCTION_SIZE;
	return true;
}

static void take_direct_branch(struct instruction *out, uint32_t word, int64_t distance)
{
	out->first = immediate(out, (int64_t)out->address + distance);
	if (bits_of(word, 30, 29) == 0) {
		out->flow = bit_of(word, 31) ? FLOW_CALL : FLOW_JUMP;
		return;
	}
	if (bit_of(word, 30)) {
		depend_on(out, bits_of(word, 3, 0));
	} else if (integer(word, RD, 8).place == OPERAND_ZERO) {
		out->flow = bit_of(word, 24) ? FLOW_NEXT : FLOW_JUMP;
		return;
	} else {
		out->is_conditional = out->tests_register = true;
		out->condition = IF_EQUAL + bit_of(word, 24);
		out->second = integer(word, RD, 8);
		out->field.bits = bit_of(word, 25) ? 1 : 32 << bit_of(word, 31);
		if (bit_of(word, 25))
			out->field.start = (uint8_t)(bit_of(word, 31) << 5 | bits_of(word, 23, 19));
	}
	out->flow = out->is_conditional ? FLOW_BRANCH : FLOW_JUMP;
}

static bool take_indirect_branch(struct instruction *out, uint32_t word)
{
	static const uint8_t flows[] = {FLOW_JUMP, FLOW_CALL, FLOW_RETURN, FLOW_STOP};

	out->flow = bit_of(word, 23) ? FLOW_STOP : flows[bits_of(word, 22, 21)];
	out->first = integer(word, RN, 8);
	/* retaa and retab name no register. */
	if (out->flow == FLOW_RETURN && bit_of(word, 11))
		out->first.place = REGISTER_LR;
	return true;
}

/* Hints and barriers do nothing. Signatures are ignored, and stripped where an address is used. */
static bool take_system(struct instruction *out, uint32_t word)
{
	out->sets_flags = matches(word, ~31U, WRITE_FLAGS) || matches(word, 0xfffff01f, 0xd500401f);
	out->thread_relative = matches(word, ~31U, READ_THREAD_POINTER);
	if (matches(word, ~31U, ZERO_BLOCK)) {
		access_memory(out, word, false, LEAST_ZEROED_BYTES);
		out->base = integer(word, RD, 8).place;
		out->bypasses_caches = true;
	}
	return !bit_of(word, 21) ||
	       produce(out, out->thread_relative ? OP_ADDRESS : OP_OTHER, integer(word, RD, 8));
}

static bool take_control(struct instruction *out, uint32_t word)
{
	int64_t distance;

	if (aarch64_branch_distance(word, &distance)) {
		take_direct_branch(out, word, distance);
		return true;
	}
	if (matches(word, 0xfe1f0000, 0xd61f0000))
		return take_indirect_branch(out, word);
	return matches(word, 0xffc00000, 0xd5000000) && take_system(out, word);
}

static bool take(struct instruction *out, uint32_t word, unsigned vector_bytes)
{
	switch (bits_of(word, 28, 25)) {
	case 0x0:
	case 0x1:
	case 0x3:
		return false;
	case 0x2:
		return bit_of(word, 31) ? aarch64_take_scalable_access(out, word, vector_bytes)
					: aarch64_take_scalable(out, word, vector_bytes);
	case 0x8:
	case 0x9:
		return aarch64_take_with_immediate(out, word);
	case 0xa:
	case 0xb:
		return take_control(out, word);
	case 0x5:
	case 0xd:
		return aarch64_take_with_registers(out, word);
	case 0x7:
	case 0xf:
		return aarch64_take_simd(out, word);
	default:
		return aarch64_take_access(out, word);
	}
}

void aarch64_decode(struct instruction *out, uint64_t address, uint32_t word, unsigned vector_bytes)
{
	const struct operand none = {OPERAND_NONE, 8};
	const struct instruction blank = {
		.address = address,
		.length = INSTRUCTION_SIZE,
		.result = none,
		.first = none,
		.second = none,
		.third = none,
		.base = OPERAND_NONE,
		.index = OPERAND_NONE,
		.index_size = 8,
	};

	*out = blank;
	if (!take(out, word, vector_bytes)) {
		*out = blank;
		out->flow = FLOW_STOP;
		out->is_undecodable = !matches(word, 0xff000000, GENERATE_EXCEPTION);
	}
	if (out->flow == FLOW_CALL)
		out->clobbers = 1ULL << REGISTER_LR;
}

/* "adrp x16, page; ldr x17, [x16, offset]", perhaps after a landing pad. */
uint64_t aarch64_plt_slot(const uint8_t bytes[PLT_ENTRY_BYTES], uint64_t address)
{
	for (size_t at = 0; at <= INSTRUCTION_SIZE; at += INSTRUCTION_SIZE) {
		struct instruction page, load;

		aarch64_decode(&page, address + at, aarch64_word(bytes + at), 0);
		aarch64_decode(&load, 0, aarch64_word(bytes + at + INSTRUCTION_SIZE), 0);
		if (page.operation == OP_ADDRESS && page.result.place == 16 && load.reads &&
		    load.base == 16 && load.result.place == 17)
			return (uint64_t)(page.displacement + load.displacement);
	}
	return 0;
}
