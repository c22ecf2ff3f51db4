/* Decodes x86-64 through Zydis. Context: async-signal-safe. */
#pragma once

#include "common/instruction.h"

#define INSTRUCTION_MAX_SIZE 15
#define INSTRUCTION_ALIGNMENT 1

/* The integer registers in encoding order, then the low 64 bits of %xmm0 to %xmm15. */
#define INTEGER_REGISTERS 16
#define MACHINE_REGISTERS 32
#define REGISTER_AX 0
#define REGISTER_CX 1
#define REGISTER_DX 2
#define REGISTER_SP 4
#define REGISTER_BP 5
#define REGISTER_SI 6
#define REGISTER_DI 7

/* Bytes that are no instruction give one of length 0 that stops the flow. */
void x86_64_decode(struct instruction *out, uint64_t address, const uint8_t *bytes, size_t size);

/* 0 if the bytes are no instruction; more than `size` if the instruction is truncated. */
size_t x86_64_length(const uint8_t *bytes, size_t size);
