/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * As much VMX as kvm_intel needs, with EPT and unrestricted guests, hung on QEMU's SVM intercept
 * points. VM entry checks nothing: the hypervisor is trusted. QEMU's cpu.h names the controls.
 */
#ifndef LAB_VMX_H
#define LAB_VMX_H

#include "lab.h"

/* Field encodings (SDM volume 3, appendix B). Segment fields repeat at VMCS_SEGMENT_STRIDE. */
enum vmcs_field {
	GUEST_ES_SELECTOR = 0x0800,
	HOST_ES_SELECTOR = 0x0c00,
	HOST_TR_SELECTOR = 0x0c0c,
	MSR_BITMAP = 0x2004,
	EXIT_MSR_STORE_ADDRESS = 0x2006,
	EXIT_MSR_LOAD_ADDRESS = 0x2008,
	ENTRY_MSR_LOAD_ADDRESS = 0x200a,
	TSC_OFFSET = 0x2010,
	EPT_POINTER = 0x201a,
	GUEST_PHYSICAL_ADDRESS = 0x2400,
	GUEST_DEBUGCTL = 0x2802,
	GUEST_PAT = 0x2804,
	GUEST_EFER = 0x2806,
	GUEST_PERF_GLOBAL_CTRL = 0x2808,
	HOST_PAT = 0x2c00,
	HOST_EFER = 0x2c02,
	HOST_PERF_GLOBAL_CTRL = 0x2c04,
	PRIMARY_CONTROLS = 0x4002,
	EXCEPTION_BITMAP = 0x4004,
	PAGE_FAULT_MASK = 0x4006,
	PAGE_FAULT_MATCH = 0x4008,
	EXIT_CONTROLS = 0x400c,
	EXIT_MSR_STORE_COUNT = 0x400e,
	EXIT_MSR_LOAD_COUNT = 0x4010,
	ENTRY_CONTROLS = 0x4012,
	ENTRY_MSR_LOAD_COUNT = 0x4014,
	ENTRY_EVENT = 0x4016,
	ENTRY_ERROR_CODE = 0x4018,
	ENTRY_INSN_LENGTH = 0x401a,
	SECONDARY_CONTROLS = 0x401e,
	EXIT_REASON = 0x4402,
	EXIT_EVENT = 0x4404,
	EXIT_ERROR_CODE = 0x4406,
	VECTORING_EVENT = 0x4408,
	VECTORING_ERROR_CODE = 0x440a,
	EXIT_INSN_LENGTH = 0x440c,
	VMX_INSTRUCTION_INFO = 0x440e,
	GUEST_ES_LIMIT = 0x4800,
	GUEST_GDTR_LIMIT = 0x4810,
	GUEST_IDTR_LIMIT = 0x4812,
	GUEST_ES_ACCESS_RIGHTS = 0x4814,
	GUEST_INTERRUPTIBILITY = 0x4824,
	GUEST_SYSENTER_CS = 0x482a,
	HOST_SYSENTER_CS = 0x4c00,
	CR0_HOST_MASK = 0x6000,
	CR4_HOST_MASK = 0x6002,
	CR0_READ_SHADOW = 0x6004,
	CR4_READ_SHADOW = 0x6006,
	EXIT_QUALIFICATION = 0x6400,
	GUEST_LINEAR_ADDRESS = 0x640a,
	GUEST_CR0 = 0x6800,
	GUEST_CR3 = 0x6802,
	GUEST_CR4 = 0x6804,
	GUEST_ES_BASE = 0x6806,
	GUEST_GDTR_BASE = 0x6816,
	GUEST_IDTR_BASE = 0x6818,
	GUEST_DR7 = 0x681a,
	GUEST_RSP = 0x681c,
	GUEST_RIP = 0x681e,
	GUEST_RFLAGS = 0x6820,
	GUEST_SYSENTER_ESP = 0x6824,
	GUEST_SYSENTER_EIP = 0x6826,
	HOST_CR0 = 0x6c00,
	HOST_CR3 = 0x6c02,
	HOST_CR4 = 0x6c04,
	HOST_FS_BASE = 0x6c06,
	HOST_GS_BASE = 0x6c08,
	HOST_TR_BASE = 0x6c0a,
	HOST_GDTR_BASE = 0x6c0c,
	HOST_IDTR_BASE = 0x6c0e,
	HOST_SYSENTER_ESP = 0x6c10,
	HOST_SYSENTER_EIP = 0x6c12,
	HOST_RSP = 0x6c14,
	HOST_RIP = 0x6c16,
};

#define VMX_VM_EXIT_SAVE_IA32_PERF_GLOBAL_CTRL BIT(30) /* newer than QEMU's names */

#define VMCS_SEGMENT_STRIDE 2
#define VMCS_SIZE	    4096

/* The parts of a field's encoding. */
#define FIELD_HIGH_HALF	  BIT(0)
#define FIELD_INDEX(code) extract32(code, 1, 5)
#define FIELD_TYPE(code)  extract32(code, 10, 2)
#define FIELD_WIDTH(code) extract32(code, 13, 2)

enum field_width {
	WIDTH_16,
	WIDTH_64,
	WIDTH_32,
	WIDTH_NATURAL,
};

/* Fields live in the VMCS page itself, 32 for each of the four types of each width. */
#define VMCS(env, code) \
	((env)->lab.vmx.vmcs[(FIELD_WIDTH(code) * 4 + FIELD_TYPE(code)) * 32 + FIELD_INDEX(code)])

enum vmx_exit_reason {
	EXIT_EXCEPTION_OR_NMI = 0,
	EXIT_EXTERNAL_INTERRUPT = 1,
	EXIT_TRIPLE_FAULT = 2,
	EXIT_INTERRUPT_WINDOW = 7,
	EXIT_NMI_WINDOW = 8,
	EXIT_CPUID = 10,
	EXIT_HLT = 12,
	EXIT_INVD = 13,
	EXIT_RDPMC = 15,
	EXIT_RDTSC = 16,
	EXIT_VMCALL = 18,
	EXIT_VMCLEAR = 19,
	EXIT_VMLAUNCH = 20,
	EXIT_VMPTRLD = 21,
	EXIT_VMPTRST = 22,
	EXIT_VMREAD = 23,
	EXIT_VMRESUME = 24,
	EXIT_VMWRITE = 25,
	EXIT_VMXOFF = 26,
	EXIT_VMXON = 27,
	EXIT_CR_ACCESS = 28,
	EXIT_DR_ACCESS = 29,
	EXIT_IO = 30,
	EXIT_RDMSR = 31,
	EXIT_WRMSR = 32,
	EXIT_MWAIT = 36,
	EXIT_MONITOR = 39,
	EXIT_PAUSE = 40,
	EXIT_EPT_VIOLATION = 48,
	EXIT_EPT_MISCONFIG = 49,
	EXIT_INVEPT = 50,
	EXIT_XSETBV = 55,
};

/* Interruption information, as in ENTRY_EVENT, EXIT_EVENT and VECTORING_EVENT. */
#define EVENT_VECTOR_MASK 0xffu
#define EVENT_TYPE_MASK	  (7u << 8)
#define EVENT_EXTERNAL	  (0u << 8)
#define EVENT_NMI	  (2u << 8)
#define EVENT_EXCEPTION	  (3u << 8)
#define EVENT_SOFTWARE	  (4u << 8) /* this type and those above come from an instruction */
#define EVENT_HAS_ERROR	  (1u << 11)
#define EVENT_VALID	  (1u << 31)

static inline bool vmx_control(CPUX86State *env, uint32_t primary_control)
{
	return VMCS(env, PRIMARY_CONTROLS) & primary_control;
}

/* vmx_switch.c. "ra" is the return address into translated code, or 0 outside of it. */
G_NORETURN void vmx_enter(CPUX86State *env, uintptr_t ra);
G_NORETURN void vmx_exit(CPUX86State *env, enum vmx_exit_reason reason, uint64_t qualification,
			 uint32_t event, uintptr_t ra);

/* vmx_state.c */
void vmx_load_guest_state(CPUX86State *env);
void vmx_save_guest_state(CPUX86State *env);
void vmx_load_host_state(CPUX86State *env);

#endif
