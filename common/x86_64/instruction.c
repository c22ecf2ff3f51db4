#include "common/x86_64/instruction.h"

#include <Zydis/Zydis.h>

struct meaning {
	uint8_t operation;
	uint8_t float_size;
	bool has_constant; /* as its second operand */
	int8_t constant;
};

#define IS(mnemonic, operation) [ZYDIS_MNEMONIC_##mnemonic] = {operation, 0, false, 0}
#define IS_WITH(mnemonic, operation, constant) \
	[ZYDIS_MNEMONIC_##mnemonic] = {operation, 0, true, constant}
#define IS_VECTOR(mnemonic, operation) IS(mnemonic, operation), IS(V##mnemonic, operation)
#define IS_FLOAT(mnemonic, operation, size)                        \
	[ZYDIS_MNEMONIC_##mnemonic] = {operation, size, false, 0}, \
	[ZYDIS_MNEMONIC_V##mnemonic] = {operation, size, false, 0}
#define IS_SCALAR(stem, operation) \
	IS_FLOAT(stem##SS, operation, 4), IS_FLOAT(stem##SD, operation, 8)

/* clang-format off */
static const struct meaning meanings[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
	IS(MOV, OP_MOVE), IS(MOVZX, OP_MOVE), IS(MOVNTI, OP_MOVE), IS(LEA, OP_ADDRESS),
	IS(MOVSX, OP_MOVE_SIGNED), IS(MOVSXD, OP_MOVE_SIGNED), IS(CDQE, OP_MOVE_SIGNED),
	IS(CWDE, OP_MOVE_SIGNED), IS_WITH(CDQ, OP_SHIFT_SIGNED, 31), IS_WITH(CQO, OP_SHIFT_SIGNED, 63),
	IS(ADD, OP_ADD), IS_WITH(INC, OP_ADD, 1), IS(NEG, OP_NEGATE),
	IS(SUB, OP_SUBTRACT), IS_WITH(DEC, OP_SUBTRACT, 1), IS(CMP, OP_SUBTRACT),
	IS(AND, OP_AND), IS(TEST, OP_AND), IS(ANDN, OP_AND_NOT), IS(OR, OP_OR),
	IS(XOR, OP_XOR), IS_WITH(NOT, OP_XOR, -1),
	IS(SHL, OP_SHIFT_LEFT), IS(SHLX, OP_SHIFT_LEFT), IS(SHR, OP_SHIFT_RIGHT),
	IS(SHRX, OP_SHIFT_RIGHT), IS(SAR, OP_SHIFT_SIGNED), IS(SARX, OP_SHIFT_SIGNED),
	IS(ROL, OP_ROTATE_LEFT), IS(ROR, OP_ROTATE_RIGHT), IS(RORX, OP_ROTATE_RIGHT),
	IS(IMUL, OP_MULTIPLY), IS(MUL, OP_MULTIPLY_WIDE), IS(DIV, OP_DIVIDE), IS(IDIV, OP_DIVIDE_SIGNED),
	IS(PUSH, OP_PUSH), IS(POP, OP_POP), IS(LEAVE, OP_LEAVE),
	IS_VECTOR(MOVD, OP_MOVE), IS_VECTOR(MOVQ, OP_MOVE), IS_VECTOR(MOVSS, OP_MOVE),
	IS_VECTOR(MOVSD, OP_MOVE), IS_VECTOR(MOVAPS, OP_MOVE), IS_VECTOR(MOVAPD, OP_MOVE),
	IS_VECTOR(MOVUPS, OP_MOVE), IS_VECTOR(MOVUPD, OP_MOVE), IS_VECTOR(MOVDQA, OP_MOVE),
	IS_VECTOR(MOVDQU, OP_MOVE), IS(VMOVDQA32, OP_MOVE), IS(VMOVDQA64, OP_MOVE),
	IS(VMOVDQU32, OP_MOVE), IS(VMOVDQU64, OP_MOVE),
	IS_VECTOR(PUNPCKLQDQ, OP_PAIR), IS_VECTOR(UNPCKLPD, OP_PAIR), IS_VECTOR(MOVLHPS, OP_PAIR),
	IS_VECTOR(MOVHPS, OP_PAIR), IS_VECTOR(PINSRQ, OP_PAIR), IS_VECTOR(MOVDDUP, OP_PAIR),
	IS(VPBROADCASTQ, OP_PAIR),
	IS_VECTOR(PXOR, OP_XOR), IS_VECTOR(XORPS, OP_XOR), IS_VECTOR(XORPD, OP_XOR),
	IS_VECTOR(PAND, OP_AND), IS_VECTOR(ANDPS, OP_AND), IS_VECTOR(ANDPD, OP_AND),
	IS_SCALAR(ADD, OP_FLOAT_ADD), IS_SCALAR(SUB, OP_FLOAT_SUBTRACT),
	IS_SCALAR(MUL, OP_FLOAT_MULTIPLY), IS_SCALAR(DIV, OP_FLOAT_DIVIDE),
	IS_SCALAR(COMI, OP_FLOAT_COMPARE), IS_SCALAR(UCOMI, OP_FLOAT_COMPARE),
	IS_SCALAR(CVTSI2, OP_FLOAT_FROM_INTEGER),
	IS_FLOAT(CVTTSS2SI, OP_FLOAT_TO_INTEGER, 4), IS_FLOAT(CVTTSD2SI, OP_FLOAT_TO_INTEGER, 8),
	IS_FLOAT(CVTSS2SD, OP_FLOAT_RESIZE, 4), IS_FLOAT(CVTSD2SS, OP_FLOAT_RESIZE, 8),
};
/* clang-format on */

static ZydisDecoder new_decoder(void)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return decoder;
}

size_t x86_64_length(const uint8_t *bytes, size_t size)
{
	ZydisDecoder decoder = new_decoder();
	ZydisDecodedInstruction decoded;
	ZyanStatus status = ZydisDecoderDecodeInstruction(&decoder, nullptr, bytes, size, &decoded);

	if (status == ZYDIS_STATUS_NO_MORE_DATA)
		return size + 1;
	return ZYAN_SUCCESS(status) ? decoded.length : 0;
}

static bool is_high_byte(ZydisRegister name)
{
	return name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH;
}

/* The register that `name` is part of. */
static uint8_t place_of(ZydisRegister name)
{
	static const struct {
		ZydisRegister first;
		uint8_t count, place;
	} families[] = {
		{ZYDIS_REGISTER_RAX, 16, 0},
		{ZYDIS_REGISTER_EAX, 16, 0},
		{ZYDIS_REGISTER_AX, 16, 0},
		{ZYDIS_REGISTER_AL, 4, 0},
		{ZYDIS_REGISTER_AH, 16, 0},
		{ZYDIS_REGISTER_XMM0, 16, INTEGER_REGISTERS},
		{ZYDIS_REGISTER_YMM0, 16, INTEGER_REGISTERS},
		{ZYDIS_REGISTER_ZMM0, 16, INTEGER_REGISTERS},
	};

	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		if (name >= families[i].first && name < families[i].first + families[i].count)
			return (uint8_t)(families[i].place + (name - families[i].first));
	}
	return name == ZYDIS_REGISTER_NONE ? OPERAND_NONE : OPERAND_UNTRACKED;
}

static bool is_bookkeeping(const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
		       operand->mem.base == ZYDIS_REGISTER_RSP;
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       (operand->reg.value == ZYDIS_REGISTER_RFLAGS ||
		operand->reg.value == ZYDIS_REGISTER_RIP ||
		operand->reg.value == ZYDIS_REGISTER_K0 ||
		(operand->reg.value == ZYDIS_REGISTER_RSP &&
		 operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN));
}

static void take_memory(struct instruction *out, const ZydisDecodedInstruction *decoded,
			const ZydisDecodedOperand *operand)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;
	bool is_access =
		memory->type == ZYDIS_MEMOP_TYPE_MEM || memory->type == ZYDIS_MEMOP_TYPE_VSIB;

	out->reads = is_access && operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
	out->writes = is_access && operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
	out->access_size = (uint8_t)MIN(operand->size / 8, 8);
	out->access_width = (uint8_t)MIN(operand->size / 8, UINT8_MAX);
	out->base = place_of(memory->base);
	out->index = place_of(memory->index);
	out->scale = memory->scale;
	out->displacement = memory->disp.value;
	out->thread_relative = memory->segment == ZYDIS_REGISTER_FS;
	/* The low bit of a gather's or scatter's opcode picks 64-bit indexes. */
	out->index_size = memory->type == ZYDIS_MEMOP_TYPE_VSIB && !(decoded->opcode & 1) ? 4 : 8;
	if (memory->type == ZYDIS_MEMOP_TYPE_VSIB)
		out->lanes =
			decoded->avx.vector_length / 8 / MAX(out->index_size, out->access_size);
	if (memory->base == ZYDIS_REGISTER_RIP) {
		out->base = OPERAND_NONE;
		out->displacement += (int64_t)(out->address + decoded->length);
	}
	if (memory->segment == ZYDIS_REGISTER_GS)
		out->base = OPERAND_UNTRACKED;
}

static struct operand take_operand(struct instruction *out, const ZydisDecodedInstruction *decoded,
				   const ZydisDecodedOperand *operand)
{
	uint8_t size = (uint8_t)MAX(MIN(operand->size / 8, 8), 1);

	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		take_memory(out, decoded, operand);
		return (struct operand){OPERAND_MEMORY, size};
	}
	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		out->immediate = operand->imm.value.s;
		if (operand->imm.is_relative)
			out->immediate += (int64_t)(out->address + decoded->length);
		return (struct operand){OPERAND_IMMEDIATE, 8};
	}
	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return (struct operand){OPERAND_UNTRACKED, size};

	uint8_t place = place_of(operand->reg.value);
	if (place < MACHINE_REGISTERS && operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
		out->clobbers |= 1ULL << place;
	return (struct operand){is_high_byte(operand->reg.value) ? OPERAND_UNTRACKED : place, size};
}

/* The result is the first operand written; `first` and `second` are the first two read. */
static void take_operands(struct instruction *out, const ZydisDecodedInstruction *decoded,
			  const ZydisDecodedOperand *operands)
{
	for (int i = 0; i < decoded->operand_count; i++) {
		if (is_bookkeeping(&operands[i]))
			continue;

		struct operand operand = take_operand(out, decoded, &operands[i]);
		ZydisOperandActions actions = operands[i].actions;

		if (actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
		    out->result.place == OPERAND_NONE) {
			out->result = operand;
			out->result_width = (uint8_t)MIN(operands[i].size / 8, UINT8_MAX);
		}
		if (!(actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE)))
			continue;
		if (out->first.place == OPERAND_NONE)
			out->first = operand;
		else if (out->second.place == OPERAND_NONE)
			out->second = operand;
	}
}

static void take_category(struct instruction *out, const ZydisDecodedInstruction *decoded)
{
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		/* loop and jrcxz test no flags. */
		out->flow = (decoded->opcode & 0xf0) == 0xe0 ? FLOW_STOP : FLOW_BRANCH;
		out->is_conditional = true;
		break;
	case ZYDIS_CATEGORY_CMOV:
		out->operation = OP_SELECT;
		out->is_conditional = true;
		break;
	case ZYDIS_CATEGORY_SETCC:
		out->operation = OP_SET;
		break;
	case ZYDIS_CATEGORY_UNCOND_BR:
		out->flow = FLOW_JUMP;
		break;
	case ZYDIS_CATEGORY_CALL:
		out->flow = FLOW_CALL;
		break;
	case ZYDIS_CATEGORY_RET:
		out->flow = FLOW_RETURN;
		break;
	case ZYDIS_CATEGORY_STRINGOP:
		out->operation = OP_OTHER;
		out->is_bulk = decoded->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE |
						      ZYDIS_ATTRIB_HAS_REPNE);
		break;
	case ZYDIS_CATEGORY_NOP:
	case ZYDIS_CATEGORY_WIDENOP:
	case ZYDIS_CATEGORY_PREFETCH:
	case ZYDIS_CATEGORY_PREFETCHWT1:
		out->reads = out->writes = false;
		break;
	case ZYDIS_CATEGORY_SYSCALL:
	case ZYDIS_CATEGORY_INTERRUPT:
		out->flow = FLOW_STOP;
		break;
	default:
		break;
	}
}

static void take_special_forms(struct instruction *out, const ZydisDecodedInstruction *decoded)
{
	/* The opcodes of movntps and movntpd, movnti and movntdq. */
	out->bypasses_caches =
		out->is_bulk ||
		(out->writes && decoded->opcode_map == ZYDIS_OPCODE_MAP_0F &&
		 (decoded->opcode == 0x2b || decoded->opcode == 0xc3 || decoded->opcode == 0xe7));
	if (decoded->mnemonic == ZYDIS_MNEMONIC_UD2 || decoded->mnemonic == ZYDIS_MNEMONIC_HLT)
		out->flow = FLOW_STOP;
	if (decoded->mnemonic == ZYDIS_MNEMONIC_IMUL && decoded->operand_count_visible == 1)
		out->operation = OP_MULTIPLY_WIDE_SIGNED;
	if (out->operation == OP_POP || out->operation == OP_LEAVE || out->flow == FLOW_RETURN) {
		out->reads = out->uses_stack = true;
		out->writes = out->thread_relative = false;
		out->access_size = 8;
		out->base = out->operation == OP_LEAVE ? REGISTER_BP : REGISTER_SP;
		out->index = OPERAND_NONE;
		out->displacement = 0;
	}
}

#define CASE_VECTOR(mnemonic)           \
	case ZYDIS_MNEMONIC_##mnemonic: \
	case ZYDIS_MNEMONIC_V##mnemonic

/* On the quickest core that there is. */
static uint8_t least_latency(const struct instruction *out, const ZydisDecodedInstruction *decoded)
{
	/* clang-format off */
	switch (decoded->mnemonic) {
	CASE_VECTOR(DIVSD): CASE_VECTOR(DIVPD): CASE_VECTOR(SQRTSD): CASE_VECTOR(SQRTPD):
		return 13;
	CASE_VECTOR(DIVSS): CASE_VECTOR(DIVPS): CASE_VECTOR(SQRTSS): CASE_VECTOR(SQRTPS):
		return 10;
	default:
		break;
	}
	/* clang-format on */
	switch (decoded->meta.exception_class) {
	/* Those that raise floating-point exceptions: arithmetic, as against moves and shuffles. */
	case ZYDIS_EXCEPTION_CLASS_SSE2:
	case ZYDIS_EXCEPTION_CLASS_SSE3:
	case ZYDIS_EXCEPTION_CLASS_AVX2:
	case ZYDIS_EXCEPTION_CLASS_AVX3:
	case ZYDIS_EXCEPTION_CLASS_E2:
	case ZYDIS_EXCEPTION_CLASS_E3:
		return 3;
	default:
		break;
	}
	if (out->operation == OP_MOVE)
		return 0;
	return out->operation == OP_MULTIPLY ? 3 : 1;
}

void x86_64_decode(struct instruction *out, uint64_t address, const uint8_t *bytes, size_t size)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecoder decoder = new_decoder();
	ZydisDecodedInstruction decoded;

	*out = (struct instruction){.address = address};
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded, operands))) {
		out->flow = FLOW_STOP;
		out->is_undecodable = true;
		return;
	}

	const struct meaning *meaning = &meanings[MIN(decoded.mnemonic, ZYDIS_MNEMONIC_MAX_VALUE)];
	const ZydisAccessedFlags *flags = decoded.cpu_flags;

	out->length = decoded.length;
	out->operation = meaning->operation;
	out->float_size = meaning->float_size;
	out->condition = decoded.opcode & 15;
	out->sets_flags =
		flags && (flags->modified | flags->set_0 | flags->set_1 | flags->undefined);
	out->result.place = out->first.place = out->second.place = OPERAND_NONE;
	take_operands(out, &decoded, operands);
	if (meaning->has_constant) {
		out->second = (struct operand){OPERAND_IMMEDIATE, 8};
		out->immediate = (int64_t)meaning->constant;
	}
	take_category(out, &decoded);
	take_special_forms(out, &decoded);
	out->latency = least_latency(out, &decoded);
}
