/* Time that cannot be attributed: to a variable, or to a decoded instruction. */
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "work.h"

#define RING_BYTES (32UL << 20)
#define ITERATIONS 100000L
/* APX's "mov (%r16), %rax". Jumps skip it, so any x86-64 processor runs these loops. */
#define APX_LOAD ".byte 0xd5, 0x18, 0x8b, 0x00\n"

typedef void loop_function(long iterations);

KEEP void raw_mapping(void)
{
	long address = syscall(SYS_mmap, NULL, RING_BYTES, PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(address != -1);
	wait_on((void *)address, RING_BYTES, 3 * BRIEF);
}

KEEP void run_loop(loop_function *loop)
{
	for (double end = cpu_seconds() + BRIEF; cpu_seconds() < end;)
		loop(ITERATIONS);
}

/* A probe's 5-byte jump leaves the last byte of the mov, which is no instruction. */
KEEP void decodable_loop(long iterations)
{
	__asm__ volatile("mov $0x06060606, %%r8d\n 1: dec %0\n jnz 1b" : "+r"(iterations) : : "r8");
}

/* Samples land after the APX instruction, which is among the function's first bytes. */
KEEP void loop_after_apx(long iterations)
{
	__asm__ volatile("jmp 1f\n" APX_LOAD "1: dec %0\n jnz 1b" : "+r"(iterations));
}

/* Samples at the loop's head follow the APX instruction only by way of the back edge. */
KEEP void loop_around_apx(long iterations)
{
	__asm__ volatile(".fill 128, 1, 0x90\n 1: jmp 2f\n" APX_LOAD "2: dec %0\n jnz 1b"
			 : "+r"(iterations));
}

KEEP void undecodable(void)
{
	run_loop(decodable_loop);
	run_loop(loop_after_apx);
	run_loop(loop_around_apx);
}

KEEP void generated(void)
{
	/* 1: dec %rdi; jnz 1b; ret */
	static const unsigned char code[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
	void *page = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);

	MUST(page != MAP_FAILED);
	memcpy(page, code, sizeof(code));
	MUST(mprotect(page, sizeof(code), PROT_READ | PROT_EXEC) == 0);
	run_loop(decodable_loop);
	run_loop((loop_function *)page);
}

SCENARIO_MAIN(SCENARIO(raw_mapping), SCENARIO(undecodable), SCENARIO(generated))
