// SPDX-License-Identifier: GPL-2.0-only
/* Sets up, enters and leaves a nested guest (L2) with SVM, from the guest hypervisor (L1). */
#include "vm/nested_vendor.h"

/* The KVM selftests framework names the intercepts and the bits of a segment's attributes. */
#include <svm.h>

#define USUAL_INTERCEPTS \
	(BIT64(INTERCEPT_MSR_PROT) | BIT64(INTERCEPT_VMRUN) | BIT64(INTERCEPT_VMMCALL))

#define SEGMENT(selector, attributes, limit) \
	((selector) | (uint64_t)(attributes) << 16 | (uint64_t)(limit) << 32)

#define MSRS_IN_RANGE 0x2000
#define SECOND_RANGE  0xc0000000u
#define THIRD_RANGE   0xc0010000u

/* Every other field is 0. VMRUN leaves the task register as it is. */
static const struct field_setting settings[] = {
	{ VMCB_INTERCEPTS, .value = USUAL_INTERCEPTS },
	{ VMCB_MSRPM_BASE_PA, .value = L1_MSR_BITMAP },
	{ VMCB_ASID, .value = 1 },
	{ VMCB_CS, .value = SEGMENT(SEGMENT_KERNEL_CODE,
				    ATTRIBUTES_CODE | SVM_SELECTOR_L_MASK | SVM_SELECTOR_G_MASK,
				    UINT32_MAX) },
	{ VMCB_SS, .value = SEGMENT(SEGMENT_KERNEL_DATA,
				    ATTRIBUTES_DATA | SVM_SELECTOR_DB_MASK | SVM_SELECTOR_G_MASK,
				    UINT32_MAX) },
	{ VMCB_GDTR, .value = SEGMENT(0, 0, TABLE_LIMIT) },
	{ VMCB_GDTR_BASE, .op = &op_store_gdt },
	{ VMCB_IDTR, .value = SEGMENT(0, 0, TABLE_LIMIT) },
	{ VMCB_IDTR_BASE, .op = &op_store_idt },
	{ VMCB_EFER, .value = EFER_LONG_MODE | EFER_SVME },
	{ VMCB_CR0, .value = GUEST_CR0_BITS },
	{ VMCB_CR3, .op = &op_store_cr3 },
	{ VMCB_CR4, .value = GUEST_CR4_BITS },
	{ VMCB_DR7, .value = DR7_RESET },
	{ VMCB_RFLAGS, .value = GUEST_FLAGS },
	{ VMCB_RSP, .op = &op_store_rsp },
};

static const unsigned int intercept_bits[NR_L2_EXITS] = {
	[L2_EXIT_CPUID] = INTERCEPT_CPUID, [L2_EXIT_HLT] = INTERCEPT_HLT,
	[L2_EXIT_RDPMC] = INTERCEPT_RDPMC, [L2_EXIT_INTERRUPT] = INTERCEPT_INTR,
	[L2_EXIT_NMI] = INTERCEPT_NMI,
};

static void enable(struct guest *g)
{
	guest_wrmsr(g, MSR_EFER, EFER_LONG_MODE | EFER_SVME);
	guest_wrmsr(g, MSR_VM_HSAVE_PA, NESTED_PAGES);
}

static void enter(struct guest *g)
{
	guest_queue_op(g, &op_store_l2_rip, VMCB_RIP, 0);
	guest_queue_op(g, &op_vmrun, 0, NESTED_CONTROL_PAGE);
}

static void intercept(struct guest *g, enum l2_exit exit)
{
	l1_write(g, VMCB_INTERCEPTS, USUAL_INTERCEPTS | BIT64(intercept_bits[exit]));
}

/* The bitmap has three ranges of MSRs, and for each MSR a bit for reads and then one for writes. */
static unsigned int bit_in_bitmap(uint32_t msr, bool write)
{
	unsigned int range = (msr >= SECOND_RANGE) + (msr >= THIRD_RANGE);

	return 2 * (range * MSRS_IN_RANGE + msr % MSRS_IN_RANGE) + write;
}

const struct nested_vendor nested_svm = {
	.enable = enable,
	.settings = settings,
	.nr_settings = COUNT_OF(settings),
	.enter = enter,
	.leave = &op_l2_vmmcall,
	.intercept = intercept,
	.bit_in_bitmap = bit_in_bitmap,
	.reason_field = VMCB_EXIT_CODE,
	.reasons = { [L2_EXIT_INTERRUPT] = SVM_EXIT_INTR,
		     [L2_EXIT_NMI] = SVM_EXIT_NMI,
		     [L2_EXIT_RDPMC] = SVM_EXIT_RDPMC,
		     [L2_EXIT_CPUID] = SVM_EXIT_CPUID,
		     [L2_EXIT_HLT] = SVM_EXIT_HLT,
		     [L2_EXIT_RDMSR] = SVM_EXIT_MSR,
		     [L2_EXIT_WRMSR] = SVM_EXIT_MSR },
};
