/* SPDX-License-Identifier: GPL-2.0-only */
/* The guest's interrupt and exception handlers. */
#include "vpmu/abi.h"

	.pushsection guest_text, "ax"

/* #DF, #TS, #NP, #SS, #GP, #PF, #AC, #CP, #VC and #SX */
	.set PUSHES_ERROR_CODE, 0x60227d00
	.set FRAME_RIP, 0
	.set FRAME_FLAGS, 16
	.set FRAME_RSP, 24

/* A fault is recorded in its step, and the guest goes on with the next. */
	.balign FAULT_STUB_SIZE
	.globl guest_fault_stubs
guest_fault_stubs:
	vector = 0
	.rept NR_EXCEPTIONS
	lea	8 * ((PUSHES_ERROR_CODE >> vector) & 1)(%rsp), %rsp
	movq	$vector + 1, STEP_FAULT(%r15)
	lea	guest_dispatch(%rip), %rax
	mov	%rax, FRAME_RIP(%rsp)
	iretq
	.balign FAULT_STUB_SIZE
	vector = vector + 1
	.endr

/* Ends a single step. It has a stack of its own, where the VMM finds the frame of any #DB. */
	.globl guest_step_handler
guest_step_handler:
	andq	$~X86_EFLAGS_TF, FRAME_FLAGS(%rsp)
	iretq

/* Carries on after the INT that came here, but stays in ring 0. */
	.globl guest_to_kernel_handler
guest_to_kernel_handler:
	mov	FRAME_RIP(%rsp), %rax
	mov	FRAME_RSP(%rsp), %rsp
	mov	$SEGMENT_KERNEL_DATA, %ecx
	mov	%ecx, %ss
	jmp	*%rax

	.globl guest_nmi_handler
guest_nmi_handler:
	incq	AREA_PMI_NMIS(%r14)
	jmp	.Lpmi

/* Logs the PMI, then makes the MSR writes that the host asked for. */
	.globl guest_pmi_handler
guest_pmi_handler:
	incq	AREA_PMI_VECTORS(%r14)
.Lpmi:
	push	%rax
	push	%rcx
	push	%rdx
	push	%rsi
	push	%rdi

	mov	AREA_PMI_VECTORS(%r14), %rax
	add	AREA_PMI_NMIS(%r14), %rax
	cmp	$STORM_PMIS, %rax
	jb	.Llog
	out	%al, $PORT_STORM
.Llog:
	mov	%r15w, AREA_PMI_STEP(%r14, %rax, 2)
	mov	%r8d, AREA_PMI_ITERATIONS_LEFT(%r14, %rax, 4)

	lea	AREA_HANDLER_WRITES(%r14), %rsi
	mov	AREA_NR_HANDLER_WRITES(%r14), %rdi
.Lnext_write:
	dec	%rdi
	js	.Lreturn
	mov	(%rsi), %ecx
	mov	8(%rsi), %eax
	mov	12(%rsi), %edx
	wrmsr
	add	$HANDLER_WRITE_SIZE, %rsi
	jmp	.Lnext_write

.Lreturn:
	pop	%rdi
	pop	%rsi
	pop	%rdx
	pop	%rcx
	pop	%rax
	iretq

	.popsection
