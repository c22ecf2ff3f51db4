/*
 * What the runtime needs from the processor. All of it is async-signal-safe. Each processor's own
 * cpu.h has the constants, and defines the inline functions.
 */
#pragma once

#include <signal.h>
#include <ucontext.h>

#include "common/instruction.h"

/* In which sharing and the use of lines are worked out, whatever the caches' own lines are. */
#define LINE_BYTES 64UL

/* Context: start-up, before any ticks are read. */
void cpu_init(void);

/* Returns -errno on failure. No library can interpose, and errno stays as it is. */
static inline long cpu_syscall(long number, long a, long b, long c, long d, long e, long f);

/* At about the pace of a core's cycles, but perhaps in coarse steps. */
static inline uint64_t cpu_ticks(void);
/* Ticks that so many cycles of the core take. */
static inline uint64_t cpu_time_cycles(unsigned cycles);

static inline uintptr_t cpu_thread_pointer(void);
/* glibc's table of the thread's TLS blocks. */
static inline uintptr_t cpu_tls_vector(void);
/* The block of a module with static TLS, from the offset that the loader gave it. */
static inline uintptr_t cpu_static_tls_block(uintptr_t offset);
/* What glibc takes from a thread's stack above the thread's descriptor. */
static inline size_t cpu_tls_bytes_above_thread(void);

static inline uintptr_t context_pc(const ucontext_t *context);
static inline void context_set_pc(ucontext_t *context, uintptr_t pc);
/* By its DWARF number. */
static inline uintptr_t context_frame_register(const ucontext_t *context, unsigned number);

/* CALLER gives that of a hook. It has the caller's `frame_pointer` and `return_address`. */
struct frame_record;
static inline uintptr_t frame_caller_sp(const struct frame_record *record);
/* Without the signature that a return address may carry. */
static inline uintptr_t cpu_plain_address(uintptr_t address);

/* No signal can split either. Other threads may only read the word. */
static inline void cpu_increment(uint64_t *counter);
static inline bool cpu_exchange_locally(_Atomic uint64_t *word, uint64_t expected,
					uint64_t desired);

/* Calls the resolver of an indirect function. */
static inline uintptr_t cpu_pick_variant(uintptr_t resolver);
/* Whether the relocation fills a slot that code calls through. */
static inline bool relocation_is_of_call_slot(uint32_t type);

/* Bytes that are no instruction give one that stops the flow. */
static inline void instruction_decode(struct instruction *out, uint64_t address,
				      const uint8_t *bytes, size_t size);
/* 0 if the bytes are no instruction; may exceed `size` if the instruction is truncated. */
static inline size_t instruction_length(const uint8_t *bytes, size_t size);
/* The length of a conditional branch at `code` that goes `distance` bytes from its start; or 0. */
static inline size_t branch_length(const uint8_t *code, intptr_t distance);

/*
 * Guarded reads: false or 0 where a plain read would fault. They rely on the fault handler, so
 * they may run only in the workspace (process/workspace.h).
 */
bool guarded_copy(void *to, uintptr_t from, size_t size);
bool guarded_load(uintptr_t address, uint64_t *word);
/* Ticks that a load of one byte takes, with the fences around it. */
uint64_t guarded_time_load(uintptr_t address);

/* If a guarded read caused this fault, makes it fail when the handler returns. */
static inline bool guarded_read_recover(ucontext_t *context)
{
	extern const char guarded_begin[], guarded_end[], guarded_failure[];
	uintptr_t pc = context_pc(context);

	if (pc < (uintptr_t)guarded_begin || pc >= (uintptr_t)guarded_end)
		return false;
	context_set_pc(context, (uintptr_t)guarded_failure);
	return true;
}

void cpu_call_on_stack(void (*function)(void *), void *argument, void *stack_top);

/* From code that must keep the vector registers, into code that need not. It takes 3 KiB. */
void cpu_call_preserving(void (*function)(void *), void *argument);

#define CPU_MODEL_SIZE 49
void cpu_model(char name[CPU_MODEL_SIZE]);
void cpu_family_and_model(unsigned *family, unsigned *model);

/* If `context` is at the end of a system call, its result. */
static inline long context_get_syscall_result(const ucontext_t *context);

/* Updates the pointers of a signal frame that has been copied by `offset` bytes. */
void context_relocate(ucontext_t *context, intptr_t offset);

/* Enters `handler` as the kernel does, on the signal frame that holds `info` and `context`. */
[[noreturn]] void cpu_enter_signal_handler(int number, siginfo_t *info, ucontext_t *context,
					   void (*handler)(int, siginfo_t *, void *),
					   void *restorer, uintptr_t frame_pointer);

#if defined(__x86_64__)
#include "libprof/arch/x86_64/cpu.h"
#elif defined(__aarch64__)
#include "libprof/arch/aarch64/cpu.h"
#endif
