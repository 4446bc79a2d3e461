/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the host and the guest's assembly agree on.
 *
 * A guest runs a list of steps. Each step names an op, which is a few instructions in a loop.
 * Nothing else runs, so the host knows to the instruction what has retired at every point.
 *
 *   r14  this vCPU's area       r8             iterations left
 *   r15  the current step       rax, rcx, rdx  loaded from the step; rax and rdx are stored back
 */
#ifndef VPMU_GUEST_ABI_H
#define VPMU_GUEST_ABI_H

#define STEP_CODE	0
#define STEP_ITERATIONS 8
#define STEP_RAX	16
#define STEP_RCX	24
#define STEP_RDX	32
#define STEP_FAULT	40
#define STEP_SIZE	48

#define AREA_PMI_VECTORS	 0
#define AREA_PMI_NMIS		 8
#define AREA_NR_HANDLER_WRITES	 16
#define AREA_HANDLER_WRITES	 24
#define AREA_SCRATCH		 256
#define AREA_PMI_ITERATIONS_LEFT 4352 /* 32 bits for each PMI, by its number from 1 */
#define AREA_PMI_STEP		 5380 /* the low 16 bits of r15, for each */
#define AREA_TSS		 5894
#define AREA_STEPS		 8192

/* Every other list of steps starts this much later, so that r15 says which list a PMI came in. */
#define ODD_LIST_OFFSET 8
#define MAX_STEPS	340

#define HANDLER_WRITE_SIZE 16
#define MAX_HANDLER_WRITES 4
#define SCRATCH_SIZE	   4096

/* Instructions and branches around an op's own. */
#define DISPATCH_INSTRUCTIONS 6
#define DISPATCH_BRANCHES     1
#define LOOP_INSTRUCTIONS     2
#define LOOP_BRANCHES	      1
#define STORE_INSTRUCTIONS    2
#define FAULT_INSTRUCTIONS    5
#define FAULT_BRANCHES	      1

/* The longest way through the PMI handler, short of its IRET; and what each of its writes adds. */
#define HANDLER_INSTRUCTIONS	   22
#define HANDLER_BRANCHES	   3
#define HANDLER_WRITE_INSTRUCTIONS 8
#define HANDLER_WRITE_BRANCHES	   2

/* A code and a data segment for each privilege level. */
#define USER_LEVEL	    3
#define SEGMENT_CODE(level) (0x08 + 0x10 * (level) + (level))
#define SEGMENT_DATA(level) (SEGMENT_CODE(level) + 8)
#define SEGMENT_KERNEL_CODE SEGMENT_CODE(0)
#define SEGMENT_KERNEL_DATA SEGMENT_DATA(0)
#define SEGMENT_USER_DATA   SEGMENT_DATA(USER_LEVEL)
#define SEGMENT_TSS	    0x48

#define NR_EXCEPTIONS	 32
#define FAULT_STUB_SIZE	 32
#define DE_VECTOR	 0
#define DB_VECTOR	 1
#define NMI_VECTOR	 2
#define UD_VECTOR	 6
#define GP_VECTOR	 13
#define VECTOR_PMI	 0x40
#define VECTOR_TO_KERNEL 0x80

#define PORT_YIELD  0xe0 /* the list of steps is done */
#define PORT_STORM  0xe1 /* PMIs will not stop */
#define PORT_DEVICE 0xe2 /* the VMM completes the access, and the guest goes on */
#define MMIO_DEVICE 0x40000000

/* For the one guest of a VM that runs L2. Its virtual addresses are its physical ones. */
#define NESTED_PAGES	    0x140000 /* first the VMXON region, or SVM's host save area */
#define NESTED_CONTROL_PAGE 0x141000 /* the VMCS or the VMCB */
#define NESTED_BITMAP_PAGES 0x142000
#define NESTED_LISTS_PAGE   0x144000
#define NESTED_SIZE	    0x5000

/* For the one guest of a VM that takes PEBS samples. These too are mapped one to one. */
#define DEBUG_STORE_PAGE 0x145000
#define DEBUG_STORE_SIZE 0x1000
#define HIGH_MEMORY	 0x100000000 /* only after vmm_add_high_memory() */
#define HIGH_MEMORY_SIZE 0x2000

#define GUEST_CR0_BITS 0x80000021 /* PG, NE and PE */
#define GUEST_CR4_BITS 0x20	  /* PAE */
#define GUEST_FLAGS    0x3202	  /* IF; and IOPL 3, since ring 3 exits to the VMM by a port too */

#define STORM_PMIS    256
#define X86_EFLAGS_TF 0x100

#ifndef __ASSEMBLER__

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

struct step {
	uint64_t code, iterations;
	uint64_t rax, rcx, rdx;
	uint64_t fault; /* the vector plus one, or 0 */
};

struct msr_write {
	uint64_t msr, value;
};

/* The start of a vCPU's area. */
struct pmi_area {
	uint64_t vectors, nmis;
	uint64_t nr_writes;
	struct msr_write writes[MAX_HANDLER_WRITES];
};

static_assert(offsetof(struct step, iterations) == STEP_ITERATIONS &&
		      offsetof(struct step, rax) == STEP_RAX &&
		      offsetof(struct step, rcx) == STEP_RCX &&
		      offsetof(struct step, rdx) == STEP_RDX &&
		      offsetof(struct step, fault) == STEP_FAULT &&
		      sizeof(struct step) == STEP_SIZE,
	      "struct step");
static_assert(offsetof(struct pmi_area, nmis) == AREA_PMI_NMIS &&
		      offsetof(struct pmi_area, nr_writes) == AREA_NR_HANDLER_WRITES &&
		      offsetof(struct pmi_area, writes) == AREA_HANDLER_WRITES &&
		      sizeof(struct msr_write) == HANDLER_WRITE_SIZE,
	      "struct pmi_area");

/* All guest code is in this section, is position independent, and is copied into each VM. */
extern const char __start_guest_text[], __stop_guest_text[];
extern const char guest_dispatch[], guest_fault_stubs[], guest_nmi_handler[], guest_pmi_handler[],
	guest_step_handler[], guest_to_kernel_handler[];

#endif
#endif
