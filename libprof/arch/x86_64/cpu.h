/* See libprof/arch/cpu.h, which includes this. */
#pragma once

#include <elf.h>
#include <string.h>

#include "common/x86_64/instruction.h"

#define PAGE_BYTES 4096UL
#define USER_ADDRESS_BITS 47
/* What the C library adds to the flags of every signal action: SA_RESTORER. */
#define C_LIBRARY_SIGNAL_FLAGS 0x04000000
#define CPU_AUDIT_ARCH AUDIT_ARCH_X86_64
/* Bytes below the stack pointer that a function may use. */
#define STACK_RED_ZONE 128
/* That a call pushes. */
#define RETURN_SLOT_BYTES 8
/* Of perf's user registers, the one with a leaf's return address; 0 if that is on the stack. */
#define LINK_REGISTER_MASK 0
#define REGISTER_ARGUMENTS 6
#define BRANCH_MAX_SIZE 6
/* An interrupt lands after the access that held the core up, never at it. */
#define INTERRUPT_MAY_LAND_AT_ACCESS false
#define WATCHPOINT_TRAPS_AFTER_STORE true
#define SYSTEM_CALLS_KEEP_VECTORS true

/* Like setjmp() and longjmp(), but no library can interpose. */
#define CPU_ESCAPE_WORDS 5
#define cpu_mark_escape(words) __builtin_setjmp(words)
#define cpu_escape(words) __builtin_longjmp(words, 1)

static inline long cpu_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	register long r10 __asm__("r10") = d;
	register long r8 __asm__("r8") = e;
	register long r9 __asm__("r9") = f;
	long result;

	__asm__ volatile("syscall"
			 : "=a"(result)
			 : "0"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return result;
}

static inline uint64_t cpu_ticks(void)
{
	return __builtin_ia32_rdtsc();
}

/* A multiplication takes three on every model. */
static inline uint64_t cpu_time_cycles(unsigned cycles)
{
	uint64_t start = cpu_ticks(), chain = start;

	for (unsigned i = 0; i < cycles / 3; i++)
		__asm__ volatile("imul %0, %0" : "+r"(chain));
	__asm__ volatile("lfence");
	return cpu_ticks() - start;
}

static inline uintptr_t cpu_thread_pointer(void)
{
	uintptr_t pointer;

	__asm__("mov %%fs:0, %0" : "=r"(pointer));
	return pointer;
}

static inline uintptr_t cpu_tls_vector(void)
{
	return ((const uintptr_t *)cpu_thread_pointer())[1];
}

static inline uintptr_t cpu_static_tls_block(uintptr_t offset)
{
	return cpu_thread_pointer() - offset;
}

static inline uintptr_t context_pc(const ucontext_t *context)
{
	return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

static inline long context_get_syscall_result(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[REG_RAX];
}

static inline void context_set_pc(ucontext_t *context, uintptr_t pc)
{
	context->uc_mcontext.gregs[REG_RIP] = (greg_t)pc;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes it */
static inline void cpu_increment(uint64_t *counter)
{
	__asm__("incq %0" : "+m"(*counter));
}

static inline uintptr_t cpu_pick_variant(uintptr_t resolver)
{
	return ((uintptr_t (*)(void))resolver)();
}

static inline size_t cpu_tls_bytes_above_thread(void)
{
	return 0;
}

/* It has no lock prefix, which costs 20 cycles. */
ALWAYS_INLINE bool cpu_exchange_locally(_Atomic uint64_t *word, uint64_t expected, uint64_t desired)
{
	bool was_expected;

	__asm__ volatile("cmpxchg %3, %1"
			 : "=@ccz"(was_expected), "+m"(*(uint64_t *)word), "+a"(expected)
			 : "r"(desired)
			 : "memory");
	return was_expected;
}

/* The registers of a stack walk, by their DWARF numbers. */
#define FRAME_REGISTER_COUNT 17
#define FRAME_SP 7
#define FRAME_PC 16
#define FRAME_POINTER 6

/* The preserved registers that compilers base frames on: %rbp and %rbx. */
#define FRAME_BASE_COUNT 2
static const uint8_t frame_bases[FRAME_BASE_COUNT] = {FRAME_POINTER, 3};

static inline uintptr_t context_frame_register(const ucontext_t *context, unsigned number)
{
	static const uint8_t slots[FRAME_REGISTER_COUNT] = {
		REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
		REG_R9,	 REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
	};

	return (uintptr_t)context->uc_mcontext.gregs[slots[number]];
}

/* What __builtin_frame_address(0) points at. The caller's stack pointer is just above it. */
struct frame_record {
	uintptr_t frame_pointer;
	uintptr_t return_address;
};

#define CALLER_SP __builtin_dwarf_cfa()
#define CALLER ((const struct frame_record *)__builtin_frame_address(0))

static inline uintptr_t frame_caller_sp(const struct frame_record *record)
{
	return (uintptr_t)(record + 1);
}

static inline uintptr_t cpu_plain_address(uintptr_t address)
{
	return address;
}

static inline bool relocation_is_of_call_slot(uint32_t type)
{
	return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT;
}

static inline void instruction_decode(struct instruction *out, uint64_t address,
				      const uint8_t *bytes, size_t size)
{
	x86_64_decode(out, address, bytes, size);
}

static inline size_t instruction_length(const uint8_t *bytes, size_t size)
{
	return x86_64_length(bytes, size);
}

static inline size_t branch_length(const uint8_t *code, intptr_t distance)
{
	int32_t wide;

	if ((code[0] & 0xf0) == 0x70 && (int8_t)code[1] == distance - 2)
		return 2;
	memcpy(&wide, code + 2, sizeof(wide));
	return code[0] == 0x0f && (code[1] & 0xf0) == 0x80 && wide == distance - 6 ? 6 : 0;
}
