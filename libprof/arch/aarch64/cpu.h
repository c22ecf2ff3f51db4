/* See libprof/arch/cpu.h, which includes this. */
#pragma once

#include <elf.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "common/aarch64/instruction.h"

/* 4, 16 or 64 KiB, as the kernel was built. */
#define PAGE_BYTES ((size_t)getpagesize())
#define USER_ADDRESS_BITS 48
#define C_LIBRARY_SIGNAL_FLAGS 0
#define CPU_AUDIT_ARCH AUDIT_ARCH_AARCH64
#define STACK_RED_ZONE 0
#define RETURN_SLOT_BYTES 0
#define LINK_REGISTER_MASK (1ULL << REGISTER_LR)
#define REGISTER_ARGUMENTS 8
#define BRANCH_MAX_SIZE INSTRUCTION_SIZE
/* The architecture lets a core abandon a load for an interrupt. */
#define INTERRUPT_MAY_LAND_AT_ACCESS true
#define WATCHPOINT_TRAPS_AFTER_STORE false
/* They clear what SVE has beyond 128 bits. */
#define SYSTEM_CALLS_KEEP_VECTORS false

#define CPU_ESCAPE_WORDS 21
int cpu_mark_escape(void *words[CPU_ESCAPE_WORDS]) __attribute__((returns_twice));
[[noreturn]] void cpu_escape(void *words[CPU_ESCAPE_WORDS]);

extern struct cpu_facts {
	uint64_t vector_bytes; /* of SVE; 0 without it. First, for the assembly. */
	uint64_t ticks_per_count;
	size_t static_tls_bytes;
} cpu_facts __attribute__((visibility("hidden")));

static inline long cpu_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	register long x8 __asm__("x8") = number;
	register long x0 __asm__("x0") = a;
	register long x1 __asm__("x1") = b;
	register long x2 __asm__("x2") = c;
	register long x3 __asm__("x3") = d;
	register long x4 __asm__("x4") = e;
	register long x5 __asm__("x5") = f;

	__asm__ volatile("svc 0"
			 : "+r"(x0)
			 : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
			 : "memory");
	return x0;
}

/* The counter may run at 25 MHz. Scaled up, it still gives means of a few nanoseconds. */
static inline uint64_t cpu_ticks(void)
{
	uint64_t count;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
	return count * cpu_facts.ticks_per_count;
}

static inline uint64_t cpu_time_cycles(unsigned cycles)
{
	uint64_t start = cpu_ticks(), chain = start;

	for (unsigned i = 0; i < cycles / 2; i++)
		__asm__ volatile("add %0, %0, %0; add %0, %0, %0" : "+r"(chain));
	__asm__ volatile("isb");
	return cpu_ticks() - start;
}

static inline uintptr_t cpu_thread_pointer(void)
{
	return (uintptr_t)__builtin_thread_pointer();
}

static inline uintptr_t cpu_tls_vector(void)
{
	return *(const uintptr_t *)cpu_thread_pointer();
}

static inline uintptr_t cpu_static_tls_block(uintptr_t offset)
{
	return cpu_thread_pointer() + offset;
}

static inline size_t cpu_tls_bytes_above_thread(void)
{
	return cpu_facts.static_tls_bytes;
}

static inline uintptr_t context_pc(const ucontext_t *context)
{
	return context->uc_mcontext.pc;
}

static inline long context_get_syscall_result(const ucontext_t *context)
{
	return (long)context->uc_mcontext.regs[0];
}

static inline void context_set_pc(ucontext_t *context, uintptr_t pc)
{
	context->uc_mcontext.pc = pc;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes it */
static inline void cpu_increment(uint64_t *counter)
{
	__atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

static inline bool cpu_exchange_locally(_Atomic uint64_t *word, uint64_t expected, uint64_t desired)
{
	return atomic_compare_exchange_strong_explicit(word, &expected, desired,
						       memory_order_release, memory_order_relaxed);
}

static inline uintptr_t cpu_pick_variant(uintptr_t resolver)
{
	/* As in <sys/ifunc.h>, which older C libraries lack. */
	const uint64_t has_features = 1ULL << 62;
	uint64_t features[3] = {sizeof(features), getauxval(AT_HWCAP), getauxval(AT_HWCAP2)};

	return ((uintptr_t (*)(uint64_t, const void *))resolver)(features[1] | has_features,
								 features);
}

#define FRAME_REGISTER_COUNT 33
#define FRAME_SP REGISTER_SP
#define FRAME_PC 32
#define FRAME_POINTER REGISTER_FP

/* The link register matters above a signal handler, where a leaf may have been interrupted. */
#define FRAME_BASE_COUNT 2
static const uint8_t frame_bases[FRAME_BASE_COUNT] = {FRAME_POINTER, REGISTER_LR};

static inline uintptr_t context_frame_register(const ucontext_t *context, unsigned number)
{
	if (number == FRAME_PC)
		return context_pc(context);
	return number == FRAME_SP ? context->uc_mcontext.sp : context->uc_mcontext.regs[number];
}

/* Here clang's __builtin_dwarf_cfa() gives the frame pointer. */
#ifdef __clang__
#define CALLER_SP __builtin_sponentry()
#else
#define CALLER_SP __builtin_dwarf_cfa()
#endif

/* A copy in the hook's frame, since the compiler may put its own record anywhere in that. */
struct frame_record {
	uintptr_t frame_pointer;
	uintptr_t return_address;
	uintptr_t caller_sp;
};

#define CALLER                                                                                   \
	(&(const struct frame_record){*(const uintptr_t *)__builtin_frame_address(0),            \
				      cpu_plain_address((uintptr_t)__builtin_return_address(0)), \
				      (uintptr_t)CALLER_SP})

static inline uintptr_t frame_caller_sp(const struct frame_record *record)
{
	return record->caller_sp;
}

static inline uintptr_t cpu_plain_address(uintptr_t address)
{
	register uintptr_t link __asm__("x30") = address;

	/* xpaclri, which does nothing without pointer authentication. */
	__asm__("hint 7" : "+r"(link));
	return link;
}

static inline bool relocation_is_of_call_slot(uint32_t type)
{
	return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT;
}

static inline void instruction_decode(struct instruction *out, uint64_t address,
				      const uint8_t *bytes, size_t size)
{
	aarch64_decode(out, address, size < INSTRUCTION_SIZE ? 0 : aarch64_word(bytes),
		       (unsigned)cpu_facts.vector_bytes);
}

static inline size_t instruction_length([[maybe_unused]] const uint8_t *bytes, size_t size)
{
	return size < INSTRUCTION_SIZE ? 0 : INSTRUCTION_SIZE;
}

static inline size_t branch_length(const uint8_t *code, intptr_t distance)
{
	int64_t found;

	return aarch64_branch_distance(aarch64_word(code), &found) && found == distance
		       ? INSTRUCTION_SIZE
		       : 0;
}
