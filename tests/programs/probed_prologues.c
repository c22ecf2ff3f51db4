/* Functions that start in every awkward way. Each is called with 0 to 9. */
#include <stdio.h>

/* clang-format off */
#define FUNCTIONS(X) \
	X(loads_from_pc) X(stores_to_pc) X(branches_short) X(branches_near) X(calls_first) \
	X(calls_through_pc) X(only_jumps) X(tiny) X(marked) X(sled) X(unpadded) \
	X(neighbour) X(loops_inside) X(loops_to_entry) X(entered_from_afar) \
	X(enters_another) X(has_table) X(counts_down) X(calls_and_goes_on) X(without_size)
/* clang-format on */

#define BEGIN(name) ".p2align 4\n" PACKED(name)
#define PACKED(name) ".globl " #name "\n.type " #name ", @function\n" #name ":\n"
#define END(name) "\n.size " #name ", . - " #name "\n"
#define FUNCTION(name, body) BEGIN(name) body END(name)

/* clang-format off */
__asm__(".data\nword: .quad 40\npointer: .quad .Ldouble\n.text\n"
	".Ldouble: lea (%rdi,%rdi), %rax; ret\n"
	FUNCTION(loads_from_pc, "mov word(%rip), %rax; add %rdi, %rax; ret")
	FUNCTION(stores_to_pc, "addq $3, word(%rip); mov word(%rip), %rax; ret")
	FUNCTION(branches_short, "test %edi, %edi; je 1f; mov $5, %eax; ret; 1: mov $6, %eax; ret")
	FUNCTION(branches_near, "cmp $4, %edi; jg 1f; mov $7, %eax; ret; .skip 200, 0x90; 1: mov $8, %eax; ret")
	FUNCTION(calls_first, "push %rbx; call .Ldouble; pop %rbx; inc %rax; ret")
	FUNCTION(calls_through_pc, "push %rbx; call *pointer(%rip); pop %rbx; dec %rax; ret")
	FUNCTION(only_jumps, "jmp .Ldouble")
	FUNCTION(tiny, "mov %edi, %eax; ret")
	FUNCTION(marked, "endbr64; push %rbp; mov %rsp, %rbp; lea 9(%rdi), %rax; pop %rbp; ret")
	FUNCTION(sled, "nop; nop; nop; nop; nop; lea 2(%rdi), %rax; ret")
	FUNCTION(unpadded, "mov %edi, %eax; ret")
	PACKED(neighbour) "lea 11(%rdi), %rax; ret" END(neighbour)
	FUNCTION(loops_inside, "xor %eax, %eax; 1: add %rdi, %rax; dec %rdi; jg 1b; ret")
	FUNCTION(loops_to_entry, "1: sub $3, %rdi; jg 1b; mov %rdi, %rax; ret")
	FUNCTION(entered_from_afar, "inc %edi; .Linside: lea 20(%rdi), %rax; ret; .skip 300, 0xcc")
	FUNCTION(enters_another, "add $100, %rdi; jmp .Linside")
	FUNCTION(has_table, "xor %eax, %eax; 1: inc %eax; lea 3f(%rip), %rcx; shr %edi; setne %dl; movzbl %dl, %edx;"
		 "movslq (%rcx,%rdx,4), %rdx; add %rcx, %rdx; jmp *%rdx; 2: ret\n"
		 ".section .rodata\n3: .long 2b - 3b, 1b - 3b\n.text")
	FUNCTION(counts_down, "mov %edi, %ecx; jrcxz 1f; inc %edi; 1: mov %edi, %eax; ret")
	BEGIN(calls_and_goes_on) "lea .Ldouble(%rip), %rax; jmp too_early" END(calls_and_goes_on)
	FUNCTION(too_early, "call *%rax; inc %rax; ret")
	BEGIN(without_size) "lea 12(%rdi), %rax; inc %rax; ret\n");
/* clang-format on */

#define DECLARE(name) long name(long);
FUNCTIONS(DECLARE)

int main(void)
{
	for (long i = 0; i < 10; i++) {
#define CALL(name) printf("%ld ", name(i));
		FUNCTIONS(CALL)
	}
	return 0;
}
