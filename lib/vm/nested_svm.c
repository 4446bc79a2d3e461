// SPDX-License-Identifier: GPL-2.0-only
#include "vm/nested_vendor.h"

#include "vpmu/util.h"

/* In the 64 bits at VMCB_INTERCEPTS. An exit's code is that of the first, plus its bit. */
enum {
	INTERCEPT_INTR = 0,
	INTERCEPT_NMI = 1,
	INTERCEPT_RDPMC = 15,
	INTERCEPT_CPUID = 18,
	INTERCEPT_HLT = 24,
	INTERCEPT_MSR_PROT = 28,
	INTERCEPT_VMRUN = 32,
	INTERCEPT_VMMCALL = 33,
};

#define USUAL_INTERCEPTS \
	(BIT64(INTERCEPT_MSR_PROT) | BIT64(INTERCEPT_VMRUN) | BIT64(INTERCEPT_VMMCALL))

#define SVM_SELECTOR_L_MASK  BIT64(9)
#define SVM_SELECTOR_DB_MASK BIT64(10)
#define SVM_SELECTOR_G_MASK  BIT64(11)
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

static void enter(struct guest *g, bool first)
{
	(void)first;
	l1_fill(g, VMCB_RIP, &op_store_l2_rip);
	guest_queue(g, &(struct request){ .op = &op_vmrun,
					  .value = NESTED_CONTROL_PAGE,
					  .outcome = SUCCEEDS });
}

static void intercept(struct guest *g, enum l2_exit exit)
{
	l1_write(g, VMCB_INTERCEPTS, USUAL_INTERCEPTS | BIT64(intercept_bits[exit]));
}

/* Three ranges, with a bit for reads and then one for writes for each MSR. */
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
	.reasons = { [L2_EXIT_INTERRUPT] = SVM_EXIT_INTR + INTERCEPT_INTR,
		     [L2_EXIT_NMI] = SVM_EXIT_INTR + INTERCEPT_NMI,
		     [L2_EXIT_RDPMC] = SVM_EXIT_INTR + INTERCEPT_RDPMC,
		     [L2_EXIT_CPUID] = SVM_EXIT_INTR + INTERCEPT_CPUID,
		     [L2_EXIT_HLT] = SVM_EXIT_INTR + INTERCEPT_HLT,
		     [L2_EXIT_RDMSR] = SVM_EXIT_INTR + INTERCEPT_MSR_PROT,
		     [L2_EXIT_WRMSR] = SVM_EXIT_INTR + INTERCEPT_MSR_PROT },
};
