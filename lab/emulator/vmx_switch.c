// SPDX-License-Identifier: GPL-2.0-only
/* The sequences of VM entry and VM exit. */
#include "vmx.h"

#include "pmu.h"
#include "tcg/helper-tcg.h"

#define BLOCKED_BY_STI	  BIT(0)
#define BLOCKED_BY_MOV_SS BIT(1)
#define BLOCKED_BY_NMI	  BIT(3)

#define MSR_ENTRY_SIZE	       16
#define MSR_ENTRY_VALUE_OFFSET 8

/* SVM's flags for "the guest's IF does not mask the host's interrupts". */
#define HOST_INTERRUPTS_EXIT (HF2_VINTR_MASK | HF2_HIF_MASK)

static void store_msr(CPUX86State *env, uint64_t value_address)
{
	helper_rdmsr(env);
	x86_stq_phys(env_cpu(env), value_address, env->regs[R_EDX] << 32 | env->regs[R_EAX]);
}

static void load_msr(CPUX86State *env, uint64_t value_address)
{
	uint64_t value = x86_ldq_phys(env_cpu(env), value_address);

	env->regs[R_EAX] = (uint32_t)value;
	env->regs[R_EDX] = value >> 32;
	helper_wrmsr(env);
}

/* QEMU reaches MSRs only through the general registers, so borrow those. */
static void for_each_msr(CPUX86State *env, enum vmcs_field list, enum vmcs_field count,
			 void (*transfer)(CPUX86State *env, uint64_t value_address))
{
	uint64_t rax = env->regs[R_EAX], rcx = env->regs[R_ECX], rdx = env->regs[R_EDX];

	for (uint64_t i = 0; i < VMCS(env, count); i++) {
		uint64_t entry = VMCS(env, list) + i * MSR_ENTRY_SIZE;

		env->regs[R_ECX] = x86_ldl_phys(env_cpu(env), entry);
		transfer(env, entry + MSR_ENTRY_VALUE_OFFSET);
	}
	env->regs[R_EAX] = rax;
	env->regs[R_ECX] = rcx;
	env->regs[R_EDX] = rdx;
}

static void enter_non_root(CPUX86State *env)
{
	uint32_t blocked = VMCS(env, GUEST_INTERRUPTIBILITY);

	env->lab.vmx.non_root = true;
	env->lab.vmx.vectoring = 0;
	env->lab.vmx.nmi_blocked = blocked & BLOCKED_BY_NMI;

	env->hflags = (env->hflags & ~HF_INHIBIT_IRQ_MASK) | HF_GUEST_MASK;
	if ((blocked & (BLOCKED_BY_STI | BLOCKED_BY_MOV_SS)) &&
	    !(VMCS(env, ENTRY_EVENT) & EVENT_VALID))
		env->hflags |= HF_INHIBIT_IRQ_MASK;

	env->hflags2 = (env->hflags2 & ~HF2_NMI_MASK) | HOST_INTERRUPTS_EXIT;
	if (vmx_control(env, VMX_CPU_BASED_ACTIVATE_SECONDARY_CONTROLS) &&
	    (VMCS(env, SECONDARY_CONTROLS) & VMX_SECONDARY_EXEC_ENABLE_EPT))
		env->hflags2 |= HF2_NPT_MASK;
	if (vmx_control(env, VMX_CPU_BASED_USE_TSC_OFFSETING))
		env->tsc_offset = VMCS(env, TSC_OFFSET);

	/* A pending virtual interrupt makes QEMU ask lab_vmx_window_open() between blocks. */
	if (vmx_control(env,
			VMX_CPU_BASED_VIRTUAL_INTR_PENDING | VMX_CPU_BASED_VIRTUAL_NMI_PENDING)) {
		qemu_mutex_lock_iothread();
		env_cpu(env)->interrupt_request |= CPU_INTERRUPT_VIRQ;
		qemu_mutex_unlock_iothread();
	}
}

static void leave_non_root(CPUX86State *env)
{
	VMCS(env, GUEST_INTERRUPTIBILITY) =
		(env->hflags & HF_INHIBIT_IRQ_MASK ? BLOCKED_BY_STI : 0) |
		(env->lab.vmx.nmi_blocked ? BLOCKED_BY_NMI : 0);
	VMCS(env, ENTRY_EVENT) &= ~EVENT_VALID;

	env->lab.vmx.non_root = false;
	env->hflags &= ~(HF_GUEST_MASK | HF_INHIBIT_IRQ_MASK);
	env->hflags2 &= ~(HOST_INTERRUPTS_EXIT | HF2_NPT_MASK);
	env->tsc_offset = 0;
	env_cpu(env)->interrupt_request &= ~CPU_INTERRUPT_VIRQ;
}

static void inject_event(CPUX86State *env, uint32_t event)
{
	uint32_t type = event & EVENT_TYPE_MASK;
	uint32_t length = VMCS(env, ENTRY_INSN_LENGTH);

	/* An exit during delivery reports this event and this length. */
	env->lab.insn = length;
	env->lab.vmx.vectoring = event;
	env->lab.vmx.vectoring_error = VMCS(env, ENTRY_ERROR_CODE);
	if (type == EVENT_NMI)
		env->lab.vmx.nmi_blocked = true;

	do_interrupt_all(env_archcpu(env), (int)(event & EVENT_VECTOR_MASK), type >= EVENT_SOFTWARE,
			 (int)VMCS(env, ENTRY_ERROR_CODE), env->eip + length,
			 type == EVENT_EXTERNAL || type == EVENT_NMI);
}

void vmx_enter(CPUX86State *env, uintptr_t ra)
{
	lab_retire(env);
	cpu_restore_state(env_cpu(env), ra);

	lab_tlb_begin_entry(env);
	vmx_load_guest_state(env);
	lab_tlb_end_entry(env);
	for_each_msr(env, ENTRY_MSR_LOAD_ADDRESS, ENTRY_MSR_LOAD_COUNT, load_msr);
	enter_non_root(env);
	lab_counters_refresh(env);
	lab_quirk_world_switch(env);

	if (VMCS(env, ENTRY_EVENT) & EVENT_VALID)
		inject_event(env, VMCS(env, ENTRY_EVENT));
	cpu_loop_exit(env_cpu(env));
}

/* Records why, and unwinds to QEMU's main loop, which calls lab_vmx_finish_exit(). */
void vmx_exit(CPUX86State *env, enum vmx_exit_reason reason, uint64_t qualification, uint32_t event,
	      uintptr_t ra)
{
	CPUState *cpu = env_cpu(env);

	cpu_restore_state(cpu, ra);
	lab_abandon(env);

	VMCS(env, EXIT_REASON) = reason;
	VMCS(env, EXIT_QUALIFICATION) = qualification;
	VMCS(env, EXIT_EVENT) = event;
	VMCS(env, EXIT_INSN_LENGTH) = lab_insn_length(env->lab.insn);
	VMCS(env, VECTORING_EVENT) = env->lab.vmx.vectoring;
	VMCS(env, VECTORING_ERROR_CODE) = env->lab.vmx.vectoring_error;

	cpu->exception_index = EXCP_VMEXIT;
	env->old_exception = -1;
	cpu_loop_exit(cpu);
}

void lab_vmx_finish_exit(CPUX86State *env)
{
	lab_quirk_world_switch(env);
	vmx_save_guest_state(env);
	leave_non_root(env);
	for_each_msr(env, EXIT_MSR_STORE_ADDRESS, EXIT_MSR_STORE_COUNT, store_msr);
	lab_tlb_begin_exit(env);
	vmx_load_host_state(env);
	lab_tlb_end_exit(env);
	for_each_msr(env, EXIT_MSR_LOAD_ADDRESS, EXIT_MSR_LOAD_COUNT, load_msr);
	lab_counters_refresh(env);
}
