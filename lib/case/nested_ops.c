// SPDX-License-Identifier: GPL-2.0-only
/*
 * The ops by which a guest (L1) runs a guest of its own (L2). An op is a few instructions that the
 * guest runs in a loop, as one step, with a count of what one iteration retires. Each step has a
 * record in memory, where the guest saves EDX:EAX for the host. RCX names the VMCS field, or the
 * address in the VMCB, that an op accesses.
 */
#include "case/nested_ops.h"

#define CR4_VMXE_BIT "13"
#define VMXON_PAGE   ASM_VALUE(NESTED_PAGES)
#define CONTROL_PAGE ASM_VALUE(NESTED_CONTROL_PAGE)

/* On either vendor, L1 takes three instructions from an exit to the next step. */
#define LANDING .instructions = 3, .branches = 1, .transfer = TRANSFER_TO_L1

/* clang-format off */
GUEST_OP(op_zero_hypervisor_memory,
	 "mov $" VMXON_PAGE ", %edi; mov $" ASM_VALUE(NESTED_SIZE) " / 8, %ecx; rep stosq",
	 .name = "clearing the pages for L2", .instructions = 3);

GUEST_OP(op_load_field, "mov (%rcx), %eax; mov 4(%rcx), %edx",
	 .name = "a load", .instructions = 2, .access = ACCESS_READ_FIELD);
GUEST_OP(op_store_field, "mov %eax, (%rcx); mov %edx, 4(%rcx)",
	 .name = "a store", .instructions = 2, .access = ACCESS_WRITE_FIELD);

/* With a shadow VMCS these need not exit. Declaring an exit that never comes only widens bounds. */
GUEST_OP(op_vmread, "vmread %rcx, %rdx; mov %edx, %eax; shr $32, %rdx",
	 .name = "VMREAD", .instructions = 3, .exits = 1, .access = ACCESS_READ_FIELD);
GUEST_OP(op_vmwrite, "shl $32, %rdx; or %rdx, %rax; vmwrite %rax, %rcx",
	 .name = "VMWRITE", .instructions = 3, .exits = 1, .access = ACCESS_WRITE_FIELD);

/*
 * ACCESS_FILL_FIELD writes a value that only the guest knows, so no message can give it. @load puts
 * that value in RAX, in @count instructions.
 */
#define VMWRITE_OWN(what, words, load, count)					\
	GUEST_OP(op_vmwrite_##what, load "; vmwrite %rax, %rcx",		\
		 .name = "VMWRITE of " words, .instructions = (count) + 1,	\
		 .exits = 1, .access = ACCESS_FILL_FIELD)

#define WRITE_OWN(what, words, load, count)					\
	VMWRITE_OWN(what, words, load, count);					\
	GUEST_OP(op_store_##what, load "; mov %rax, (%rcx)",			\
		 .name = "a store of " words, .instructions = (count) + 1,	\
		 .access = ACCESS_FILL_FIELD)

WRITE_OWN(cr3, "CR3", "mov %cr3, %rax", 1);
WRITE_OWN(gdt, "the GDT's base", "sgdt " SCRATCH "; mov 2 + " SCRATCH ", %rax", 2);
WRITE_OWN(idt, "the IDT's base", "sidt " SCRATCH "; mov 2 + " SCRATCH ", %rax", 2);
WRITE_OWN(rsp, "RSP", "mov %rsp, %rax", 1);
WRITE_OWN(l2_rip, "where L2 goes on", "lea guest_dispatch(%rip), %rax", 1);
VMWRITE_OWN(tss, "the TSS's base", "lea " ASM_VALUE(AREA_TSS) "(%r14), %rax", 1);
/* A VM exit clears RFLAGS, so L1 restores them before it goes on with the next step. */
VMWRITE_OWN(l1_rip, "where L1 goes on",
	    "jmp 2f\n"
	    "1: push $" ASM_VALUE(GUEST_FLAGS) "; popf; jmp guest_dispatch\n"
	    "2: lea 1b(%rip), %rax", 2);

GUEST_OP(op_vmxon,
	 "mov %cr4, %rax; bts $" CR4_VMXE_BIT ", %rax; mov %rax, %cr4\n"
	 "mov $" ASM_VALUE(MSR_IA32_VMX_BASIC) ", %ecx; rdmsr\n"
	 "mov %eax, " VMXON_PAGE "; mov %eax, " CONTROL_PAGE "\n"
	 "movq $" VMXON_PAGE ", " SCRATCH "; vmxon " SCRATCH "\n"
	 "movq $" CONTROL_PAGE ", " SCRATCH "; vmclear " SCRATCH "; vmptrld " SCRATCH,
	 .name = "VMXON, VMCLEAR and VMPTRLD", .instructions = 12, .exits = 5);

/* Only a VMfail gets past the first instruction, and leaves its error in the step. */
#define READ_ERROR "; mov $" ASM_VALUE(VM_INSTRUCTION_ERROR) ", %ecx; vmread %rcx, %rax"
/* KVM counts a VMLAUNCH or VMRESUME as a branch of L1, before the entry takes effect. */
#define VMX_ENTRY  .branches = 1, .exits = 1, .transfer = TRANSFER_TO_L2, .counts_in_l1 = true

GUEST_OP(op_vmlaunch, "vmlaunch" READ_ERROR, .name = "VMLAUNCH", VMX_ENTRY);
GUEST_OP(op_vmresume, "vmresume" READ_ERROR, .name = "VMRESUME", VMX_ENTRY);
GUEST_OP(op_failing_vmlaunch, "vmlaunch" READ_ERROR,
	 .name = "VMLAUNCH", .instructions = 3, .exits = 2);

/* RAX has the VMCB. What follows VMRUN is where L1 lands. */
GUEST_OP(op_vmrun, "vmrun; stgi; nop; jmp guest_dispatch",
	 .name = "VMRUN", .instructions = 1, .exits = 1, .transfer = TRANSFER_TO_L2);

/* Leaves 1 in the step, to show that L2 got past its instruction with no exit to L1. */
#define WENT_ON "mov $1, %eax; xor %edx, %edx"

GUEST_OP(op_l2_vmcall, "vmcall; " WENT_ON, .name = "VMCALL in L2", .exits = 1, LANDING);
GUEST_OP(op_l2_vmmcall, "vmmcall; " WENT_ON, .name = "VMMCALL in L2", .exits = 1, LANDING);
GUEST_OP(op_l2_cpuid, "cpuid; " WENT_ON, .name = "CPUID in L2", .exits = 1, LANDING);
GUEST_OP(op_l2_hlt, "hlt; " WENT_ON, .name = "HLT in L2", .exits = 1, .halts = true, LANDING);
GUEST_OP(op_l2_rdpmc, "rdpmc; " WENT_ON, .name = "RDPMC in L2", .exits = 1, LANDING);
GUEST_OP(op_l2_rdmsr, "rdmsr; " WENT_ON, .name = "RDMSR in L2", .exits = 1, LANDING);
GUEST_OP(op_l2_wrmsr, "wrmsr; " WENT_ON, .name = "WRMSR in L2", .exits = 1, LANDING);
/* The step repeats this slow body until an interrupt or NMI exits to L1, or its count runs out. */
GUEST_OP(op_l2_wait, "imul %rbx, %rbx; imul %rbx, %rbx; " WENT_ON,
	 .name = "a loop in L2", LANDING);
/* clang-format on */
