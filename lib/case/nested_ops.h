/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The ops by which a guest (L1) runs a guest of its own (L2). An op is a few instructions, and a
 * step is one loop around an op, with its inputs and its result.
 */
#ifndef VPMU_NESTED_OPS_H
#define VPMU_NESTED_OPS_H

#include "vpmu/ops.h"

extern const struct op op_zero_hypervisor_memory, op_load_field, op_store_field, op_vmread,
	op_vmwrite;

/* Each writes to a field of the VMCS or VMCB a value that only the guest knows. */
extern const struct op op_vmwrite_cr3, op_vmwrite_gdt, op_vmwrite_idt, op_vmwrite_rsp;
extern const struct op op_vmwrite_tss, op_vmwrite_l2_rip, op_vmwrite_l1_rip;
extern const struct op op_store_cr3, op_store_gdt, op_store_idt, op_store_rsp, op_store_l2_rip;

extern const struct op op_vmxon, op_vmlaunch, op_vmresume, op_failing_vmlaunch, op_vmrun;

/*
 * These run in L2. The step's result is 0 if there was an exit to L1, and 1 if L2 went on.
 * op_l2_wait is a loop that waits for an interrupt or NMI to cause that exit.
 */
extern const struct op op_l2_vmcall, op_l2_vmmcall, op_l2_cpuid, op_l2_rdpmc, op_l2_rdmsr;
extern const struct op op_l2_wrmsr, op_l2_hlt, op_l2_wait;

#endif
