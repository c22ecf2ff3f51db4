/* See cpu.h. A fault between guarded_begin and guarded_end resumes at guarded_failure. */
#include "libprof/arch/aarch64/assembly.h"

	.text
LABEL(guarded_begin)
	.cfi_startproc

FUNCTION(guarded_copy)
	b	2f
1:	ldr	x3, [x1], 8
	str	x3, [x0], 8
	sub	x2, x2, 8
2:	cmp	x2, 8
	b.hs	1b
	cbz	x2, 4f
3:	ldrb	w3, [x1], 1
	strb	w3, [x0], 1
	subs	x2, x2, 1
	b.ne	3b
4:	mov	w0, 1
	ret

FUNCTION(guarded_load)
	ldr	x0, [x0]
	str	x0, [x1]
	mov	w0, 1
	ret

LABEL(guarded_end)
/* No load is timed here: see common/port.h. */
LABEL(guarded_time_load)
LABEL(guarded_failure)
	mov	x0, 0
	ret
	.cfi_endproc

FUNCTION(cpu_call_on_stack)
	.cfi_startproc
	OPEN_FRAME(16, 0)
	mov	x16, x0
	mov	x0, x1
	mov	sp, x2
	blr	x16
	CLOSE_FRAME(16, 0)
	ret
	.cfi_endproc

FUNCTION(cpu_enter_signal_handler)
	mov	sp, x1
	mov	x30, x4
	mov	x29, x5
	mov	x16, x3
	br	x16

.macro move_preserved operation
	\operation x19, x20, [x0]
	\operation x21, x22, [x0, 16]
	\operation x23, x24, [x0, 32]
	\operation x25, x26, [x0, 48]
	\operation x27, x28, [x0, 64]
	\operation x29, x30, [x0, 80]
	\operation d8, d9, [x0, 96]
	\operation d10, d11, [x0, 112]
	\operation d12, d13, [x0, 128]
	\operation d14, d15, [x0, 144]
.endm

FUNCTION(cpu_mark_escape)
	.cfi_startproc
	move_preserved stp
	mov	x1, sp
	str	x1, [x0, 160]
	mov	w0, 0
	ret

FUNCTION(cpu_escape)
	move_preserved ldp
	ldr	x1, [x0, 160]
	mov	sp, x1
	mov	w0, 1
	ret
	.cfi_endproc

	.section .note.GNU-stack, "", %progbits
