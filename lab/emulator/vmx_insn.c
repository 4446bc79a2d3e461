// SPDX-License-Identifier: GPL-2.0-only
/* Executes the VMX instructions. */
#include "vmx.h"

#include "tcg/helper-tcg.h"

#define VPID_FIELD 0 /* not offered; its place in the page holds the revision */

static uint64_t *map_vmcs(uint64_t address)
{
	hwaddr size = VMCS_SIZE;
	void *page = cpu_physical_memory_map(address, &size, false);

	cpu_physical_memory_unmap(page, size, false, 0); /* RAM stays where it is */
	return page;
}

static uint64_t vmread(CPUX86State *env, uint32_t field)
{
	return field & FIELD_HIGH_HALF ? VMCS(env, field) >> 32 : VMCS(env, field);
}

static void vmwrite(CPUX86State *env, uint32_t field, uint64_t value)
{
	if (field & FIELD_HIGH_HALF)
		value = deposit64(VMCS(env, field), 32, 32, value);
	else if (FIELD_WIDTH(field) == WIDTH_16)
		value = (uint16_t)value;
	else if (FIELD_WIDTH(field) == WIDTH_32)
		value = (uint32_t)value;

	if (field != VPID_FIELD)
		VMCS(env, field) = value;
}

static bool needs_current_vmcs(uint32_t op)
{
	return op == LAB_VMREAD || op == LAB_VMWRITE || op == LAB_VMLAUNCH || op == LAB_VMRESUME;
}

void helper_lab_vmx_exit(CPUX86State *env, uint32_t op, uint32_t info, target_ulong displacement)
{
	static const enum vmx_exit_reason reasons[] = {
		[LAB_VMXON] = EXIT_VMXON,	[LAB_VMXOFF] = EXIT_VMXOFF,
		[LAB_VMCLEAR] = EXIT_VMCLEAR,	[LAB_VMPTRLD] = EXIT_VMPTRLD,
		[LAB_VMPTRST] = EXIT_VMPTRST,	[LAB_VMREAD] = EXIT_VMREAD,
		[LAB_VMWRITE] = EXIT_VMWRITE,	[LAB_VMLAUNCH] = EXIT_VMLAUNCH,
		[LAB_VMRESUME] = EXIT_VMRESUME, [LAB_VMCALL] = EXIT_VMCALL,
		[LAB_INVEPT] = EXIT_INVEPT,
	};

	VMCS(env, VMX_INSTRUCTION_INFO) = info;
	vmx_exit(env, reasons[op], displacement, 0, GETPC());
}

/* Sets the flags, and returns the value for the instruction to store, if it stores one. */
target_ulong helper_lab_vmx(CPUX86State *env, uint32_t op, target_ulong field, target_ulong operand)
{
	struct lab_vmx *vmx = &env->lab.vmx;

	if (op == LAB_VMCALL || !(env->cr[4] & CR4_VMXE_MASK))
		raise_exception_ra(env, EXCP06_ILLOP, GETPC());

	if (needs_current_vmcs(op) && !vmx->vmcs) {
		CC_SRC = CC_C; /* VMfailInvalid */
		return 0;
	}

	CC_SRC = 0; /* VMsucceed */
	switch (op) {
	case LAB_VMPTRLD:
		vmx->vmcs_address = operand;
		vmx->vmcs = map_vmcs(operand);
		return 0;
	case LAB_VMPTRST:
		return vmx->vmcs_address;
	case LAB_VMREAD:
		return vmread(env, field);
	case LAB_VMWRITE:
		vmwrite(env, field, operand);
		return 0;
	case LAB_VMLAUNCH:
	case LAB_VMRESUME:
		vmx_enter(env, GETPC());
	default:
		/* Nothing of a VMCS is cached, and every entry flushes the guest's TLB. */
		return 0;
	}
}
