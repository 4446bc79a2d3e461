// SPDX-License-Identifier: GPL-2.0-only
/* Sets up, enters and leaves a nested guest (L2) with VMX, from the guest hypervisor (L1). */
#include "vm/nested_vendor.h"

#define ATTRIBUTES_BUSY_TSS 0x8b
#define TSS_LIMIT	    0x67

#define MSRS_IN_RANGE 0x2000

/* Every other field is 0. In 64-bit mode neither side needs a data segment. */
static const struct field_setting settings[] = {
	{ PIN_BASED_VM_EXEC_CONTROL, .value = USUAL_PIN_CONTROLS },
	{ CPU_BASED_VM_EXEC_CONTROL, .value = USUAL_CPU_CONTROLS },
	{ VM_EXIT_CONTROLS, .value = USUAL_EXIT_CONTROLS },
	{ VM_ENTRY_CONTROLS, .value = USUAL_ENTRY_CONTROLS },
	{ MSR_BITMAP, .value = L1_MSR_BITMAP },
	{ VMCS_LINK_POINTER, .value = UINT64_MAX },

	{ HOST_CR0, .value = GUEST_CR0_BITS },
	{ HOST_CR3, .op = &op_vmwrite_cr3 },
	{ HOST_CR4, .value = GUEST_CR4_BITS | X86_CR4_VMXE },
	{ HOST_CS_SELECTOR, .value = SEGMENT_KERNEL_CODE },
	{ HOST_SS_SELECTOR, .value = SEGMENT_KERNEL_DATA },
	{ HOST_TR_SELECTOR, .value = SEGMENT_TSS },
	{ HOST_TR_BASE, .op = &op_vmwrite_tss },
	{ HOST_GDTR_BASE, .op = &op_vmwrite_gdt },
	{ HOST_IDTR_BASE, .op = &op_vmwrite_idt },
	{ HOST_RSP, .op = &op_vmwrite_rsp },
	{ HOST_RIP, .op = &op_vmwrite_l1_rip },

	{ GUEST_CR0, .value = GUEST_CR0_BITS },
	{ GUEST_CR3, .op = &op_vmwrite_cr3 },
	{ GUEST_CR4, .value = GUEST_CR4_BITS | X86_CR4_VMXE },
	{ GUEST_CS_SELECTOR, .value = SEGMENT_KERNEL_CODE },
	{ GUEST_CS_LIMIT, .value = UINT32_MAX },
	{ GUEST_CS_AR_BYTES, .value = ATTRIBUTES_CODE | VMX_AR_L_MASK | VMX_AR_G_MASK },
	{ GUEST_SS_SELECTOR, .value = SEGMENT_KERNEL_DATA },
	{ GUEST_SS_LIMIT, .value = UINT32_MAX },
	{ GUEST_SS_AR_BYTES, .value = ATTRIBUTES_DATA | VMX_AR_DB_MASK | VMX_AR_G_MASK },
	{ GUEST_DS_AR_BYTES, .value = VMX_AR_UNUSABLE_MASK },
	{ GUEST_ES_AR_BYTES, .value = VMX_AR_UNUSABLE_MASK },
	{ GUEST_FS_AR_BYTES, .value = VMX_AR_UNUSABLE_MASK },
	{ GUEST_GS_AR_BYTES, .value = VMX_AR_UNUSABLE_MASK },
	{ GUEST_LDTR_AR_BYTES, .value = VMX_AR_UNUSABLE_MASK },
	{ GUEST_TR_SELECTOR, .value = SEGMENT_TSS },
	{ GUEST_TR_BASE, .op = &op_vmwrite_tss },
	{ GUEST_TR_LIMIT, .value = TSS_LIMIT },
	{ GUEST_TR_AR_BYTES, .value = ATTRIBUTES_BUSY_TSS },
	{ GUEST_GDTR_BASE, .op = &op_vmwrite_gdt },
	{ GUEST_GDTR_LIMIT, .value = TABLE_LIMIT },
	{ GUEST_IDTR_BASE, .op = &op_vmwrite_idt },
	{ GUEST_IDTR_LIMIT, .value = TABLE_LIMIT },
	{ GUEST_DR7, .value = DR7_RESET },
	{ GUEST_RFLAGS, .value = GUEST_FLAGS },
	{ GUEST_RSP, .op = &op_vmwrite_rsp },
};

static void enable(struct guest *g)
{
	guest_wrmsr(g, MSR_IA32_FEAT_CTL, FEAT_CTL_LOCKED | FEAT_CTL_VMX_ENABLED_OUTSIDE_SMX);
	guest_do(g, &op_vmxon, 1);
}

static void enter(struct guest *g)
{
	guest_queue_op(g, &op_vmwrite_l2_rip, GUEST_RIP, 0);
	guest_queue(g, &(struct request){ .op = g->has_entered_l2 ? &op_vmresume : &op_vmlaunch,
					  .outcome = GIVES(0) });
}

static void intercept(struct guest *g, enum l2_exit exit)
{
	l1_write(g, PIN_BASED_VM_EXEC_CONTROL,
		 USUAL_PIN_CONTROLS | (exit == L2_EXIT_INTERRUPT ? PIN_BASED_EXT_INTR_MASK : 0) |
			 (exit == L2_EXIT_NMI ? PIN_BASED_NMI_EXITING : 0));
	l1_write(g, CPU_BASED_VM_EXEC_CONTROL,
		 USUAL_CPU_CONTROLS | (exit == L2_EXIT_HLT ? CPU_BASED_HLT_EXITING : 0) |
			 (exit == L2_EXIT_RDPMC ? CPU_BASED_RDPMC_EXITING : 0));
}

/* The bitmap has reads of low MSRs, of high MSRs, and then writes. All of Intel's PMU is low. */
static unsigned int bit_in_bitmap(uint32_t msr, bool write)
{
	return msr + (write ? 2 * MSRS_IN_RANGE : 0);
}

const struct nested_vendor nested_vmx = {
	.enable = enable,
	.settings = settings,
	.nr_settings = COUNT_OF(settings),
	.enter = enter,
	.leave = &op_l2_vmcall,
	.intercept = intercept,
	.bit_in_bitmap = bit_in_bitmap,
	.reason_field = VM_EXIT_REASON,
	.reasons = { [L2_EXIT_NMI] = EXIT_REASON_EXCEPTION_NMI,
		     [L2_EXIT_INTERRUPT] = EXIT_REASON_EXTERNAL_INTERRUPT,
		     [L2_EXIT_CPUID] = EXIT_REASON_CPUID,
		     [L2_EXIT_HLT] = EXIT_REASON_HLT,
		     [L2_EXIT_RDPMC] = EXIT_REASON_RDPMC,
		     [L2_EXIT_RDMSR] = EXIT_REASON_MSR_READ,
		     [L2_EXIT_WRMSR] = EXIT_REASON_MSR_WRITE },
};

void l1_load_global_ctrl(struct guest *g, bool at_entry, bool at_exit)
{
	l1_write(g, VM_ENTRY_CONTROLS,
		 USUAL_ENTRY_CONTROLS | (at_entry ? VM_ENTRY_LOAD_IA32_PERF_GLOBAL_CTRL : 0));
	l1_write(g, VM_EXIT_CONTROLS,
		 USUAL_EXIT_CONTROLS | (at_exit ? VM_EXIT_LOAD_IA32_PERF_GLOBAL_CTRL : 0));
}

void expect_vmfail(struct guest *g, unsigned int error, const char *why)
{
	guest_queue_op(g, &op_vmwrite_l2_rip, GUEST_RIP, 0);
	guest_queue(g, &(struct request){
			       .op = &op_failing_vmlaunch, .outcome = GIVES(error), .why = why });
	/* If the entry succeeded after all, this hypercall returns to L1. In L1 it is harmless. */
	guest_queue(g, &(struct request){ .op = &op_l2_vmcall, .outcome = OR_FAULTS(SUCCEEDS) });
}

void expect_failed_entry(struct guest *g, unsigned int reason, const char *why)
{
	expect_vmfail(g, 0, why); /* no VM-instruction error */
	expect_l1_read(g, VM_EXIT_REASON, GIVES(VMX_EXIT_REASONS_FAILED_VMENTRY | reason), why);
}
