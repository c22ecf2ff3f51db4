/* See cpu.h. A fault between guarded_begin and guarded_end resumes at guarded_failure. */
#include "libprof/arch/x86_64/assembly.h"

	.text
LABEL(guarded_begin)
	.cfi_startproc

FUNCTION(guarded_copy)
	mov	%rdx, %rcx
	rep movsb
	mov	$1, %eax
	ret

FUNCTION(guarded_load)
	mov	(%rdi), %rax
	mov	%rax, (%rsi)
	mov	$1, %eax
	ret

FUNCTION(guarded_time_load)
	lfence
	rdtsc
	mov	%eax, %esi
	lfence
	movzbl	(%rdi), %eax
	lfence
	rdtsc
	sub	%esi, %eax
	ret

LABEL(guarded_end)
LABEL(guarded_failure)
	xor	%eax, %eax
	ret
	.cfi_endproc

FUNCTION(cpu_call_on_stack)
	.cfi_startproc
	OPEN_FRAME
	mov	%rdi, %rax
	mov	%rsi, %rdi
	mov	%rdx, %rsp
	call	*%rax
	CLOSE_FRAME
	ret
	.cfi_endproc

FUNCTION(cpu_enter_signal_handler)
	lea	-8(%rdx), %rsp
	mov	%r8, (%rsp)
	mov	%r9, %rbp
	jmp	*%rcx

	.section .note.GNU-stack, "", @progbits
