// SPDX-License-Identifier: GPL-2.0-only
/* AMD's Instruction-Based Sampling of operations. Each step is one; fetches are never sampled. */
#include "pmu.h"

#define MSR_FIRST	   0xc0011030
#define MSR_FETCH_PHYSICAL 0xc0011032
#define MSR_OP_CTL	   0xc0011033
#define MSR_DC_PHYSICAL	   0xc0011039
#define MSR_IBS_CTL	   0xc001103a

#define IBS_CTL_LVT_VALID  BIT_ULL(8) /* with offset 0, which is the first extended LVT entry */
#define APIC_EXTENDED_LVT0 0x50
#define LVT_AS_NMI	   BIT(10)
#define LVT_MASKED	   BIT(16)

#define CTL_MAX_COUNT_LOW  MAKE_64BIT_MASK(0, 16) /* bits 19:4 of the period */
#define CTL_ENABLE	   BIT_ULL(17)
#define CTL_VALID	   BIT_ULL(18)
#define CTL_COUNT_OPS	   BIT_ULL(19) /* and not cycles */
#define CTL_MAX_COUNT_HIGH MAKE_64BIT_MASK(20, 7)
#define CTL_COUNT_SHIFT	   32
#define CTL_COUNT_BITS	   27
#define PERIOD_UNIT	   16
#define MAX_RANDOM_COUNT   127

#define DATA_TAG_TO_RETIRE_SHIFT 16
#define DATA_RETURN		 BIT_ULL(34)
#define DATA_TAKEN		 BIT_ULL(35)
#define DATA_MISPREDICTED	 BIT_ULL(36)
#define DATA_BRANCH		 BIT_ULL(37)

#define DATA2_FROM_DRAM 3

#define DATA3_LOAD		 BIT_ULL(0)
#define DATA3_STORE		 BIT_ULL(1)
#define DATA3_MISS		 BIT_ULL(7)
#define DATA3_LOCKED		 BIT_ULL(15)
#define DATA3_LINEAR_VALID	 BIT_ULL(17)
#define DATA3_L2_MISS		 BIT_ULL(20)
#define DATA3_MISS_LATENCY_SHIFT 32

/* These latencies are in cycles. An operation's stall is added to the first. */
#define TAG_TO_COMPLETION    6
#define COMPLETION_TO_RETIRE 2

/* With this bit of the VMCB, a guest has registers of its own, kept there while it is out. */
#define VIRTUALIZE_IBS	   BIT(2)
#define VMCB_IBS_REGISTERS (offsetof(struct vmcb, save) + 0x778)

static uint64_t flag(uint64_t signals, uint64_t which, uint64_t bit)
{
	return signals & which ? bit : 0;
}

static uint64_t op_data(const struct lab_step *step)
{
	uint64_t tag_to_retire = TAG_TO_COMPLETION + step->stall_cycles + COMPLETION_TO_RETIRE;
	uint64_t weights = tag_to_retire << DATA_TAG_TO_RETIRE_SHIFT | COMPLETION_TO_RETIRE;
	uint64_t signals = step->signals;

	if (lab_config.ibs_weighs_only_loads && !(signals & SIGS_LOAD))
		weights = 0;
	return weights | flag(signals, SIG_BRANCH, DATA_BRANCH) |
	       flag(signals, SIG_TAKEN, DATA_TAKEN) | flag(signals, SIG_NEAR_RETURN, DATA_RETURN) |
	       flag(signals, SIGS_BRANCH_MISS, DATA_MISPREDICTED);
}

static uint64_t op_data3(const struct lab_step *step, uint64_t load_address)
{
	uint64_t miss = DATA3_MISS | DATA3_L2_MISS |
			(uint64_t)step->stall_cycles << DATA3_MISS_LATENCY_SHIFT;
	uint64_t signals = step->signals;

	return flag(signals, SIGS_LOAD, DATA3_LOAD) | flag(signals, SIGS_STORE, DATA3_STORE) |
	       flag(signals, SIG_LOCKED, DATA3_LOCKED) | flag(signals, SIG_LOAD_MISS, miss) |
	       (load_address ? DATA3_LINEAR_VALID : 0);
}

static void record(struct lab_ibs *ibs, const struct lab_flight *flight,
		   const struct lab_step *step)
{
	uint64_t *registers = ibs->registers;

	registers[LAB_IBS_OP_CTL] |= CTL_VALID;
	registers[LAB_IBS_OP_RIP] = flight->ip;
	registers[LAB_IBS_OP_DATA] = op_data(step);
	registers[LAB_IBS_OP_DATA2] = flag(step->signals, SIG_LOAD_MISS, DATA2_FROM_DRAM);
	registers[LAB_IBS_OP_DATA3] = op_data3(step, flight->load_address);
	registers[LAB_IBS_DC_LINEAR] = flight->load_address;
}

/* IBS pauses from a sample until software clears the valid bit. */
static void refresh(CPUX86State *env)
{
	struct lab_ibs *ibs = &env->lab.ibs;

	ibs->running = (ibs->registers[LAB_IBS_OP_CTL] & (CTL_ENABLE | CTL_VALID)) == CTL_ENABLE;
	lab_update_tracing(env);
}

/* Called for the instruction in flight while IBS runs. Returns whether it took a sample. */
bool lab_ibs_add(CPUX86State *env, const struct lab_step *step)
{
	struct lab_ibs *ibs = &env->lab.ibs;
	uint64_t *ctl = &ibs->registers[LAB_IBS_OP_CTL];
	uint64_t period = (*ctl & CTL_MAX_COUNT_LOW) * PERIOD_UNIT | (*ctl & CTL_MAX_COUNT_HIGH);
	uint64_t count = extract64(*ctl, CTL_COUNT_SHIFT, CTL_COUNT_BITS) + 1 +
			 (*ctl & CTL_COUNT_OPS ? 0 : step->stall_cycles);
	bool due = count >= period;

	/* A random start keeps the next sample from falling in step with a loop. */
	*ctl = deposit64(*ctl, CTL_COUNT_SHIFT, CTL_COUNT_BITS,
			 due ? lab_random(LAB_STREAM_IBS, MAX_RANDOM_COUNT) : count);
	if (!due)
		return false;
	record(ibs, &env->lab.flight, step);
	refresh(env);
	if (ibs->interrupts && !ibs->is_guests)
		lab_interrupt(env, LAB_NMI);
	return true;
}

static bool exists(CPUX86State *env, uint32_t msr)
{
	return !IS_INTEL_CPU(env) && msr >= MSR_FIRST && msr <= MSR_IBS_CTL;
}

/* NULL for the physical addresses, which are not modelled, and for the read-only IBS_CTL. */
static uint64_t *register_of(CPUX86State *env, uint32_t msr)
{
	if (msr == MSR_FETCH_PHYSICAL || msr >= MSR_DC_PHYSICAL)
		return NULL;
	return &env->lab.ibs.registers[msr < MSR_OP_CTL ? msr - MSR_FIRST :
							  msr - MSR_OP_CTL + LAB_IBS_OP_CTL];
}

bool lab_ibs_rdmsr(CPUX86State *env, uint32_t msr, uint64_t *value)
{
	if (!exists(env, msr))
		return false;
	if (register_of(env, msr))
		*value = *register_of(env, msr);
	else
		*value = msr == MSR_IBS_CTL ? IBS_CTL_LVT_VALID : 0;
	return true;
}

bool lab_ibs_wrmsr(CPUX86State *env, uint32_t msr, uint64_t value)
{
	if (!exists(env, msr))
		return false;
	lab_retire(env); /* the WRMSR itself counts under the old settings */
	if (register_of(env, msr))
		*register_of(env, msr) = value;
	refresh(env);
	return true;
}

/* The entry is either masked or an NMI, which is all that Linux asks of it. */
bool lab_ibs_read_apic(CPUX86State *env, int index, uint32_t *value)
{
	if (IS_INTEL_CPU(env) || index != APIC_EXTENDED_LVT0)
		return false;
	*value = env->lab.ibs.interrupts ? LVT_AS_NMI : LVT_MASKED;
	return true;
}

bool lab_ibs_write_apic(CPUX86State *env, int index, uint32_t value)
{
	if (IS_INTEL_CPU(env) || index != APIC_EXTENDED_LVT0)
		return false;
	env->lab.ibs.interrupts = value == LVT_AS_NMI;
	return true;
}

static hwaddr saved_register(CPUX86State *env, int index)
{
	return env->vm_vmcb + VMCB_IBS_REGISTERS + index * sizeof(uint64_t);
}

void lab_ibs_enter_guest(CPUX86State *env)
{
	struct lab_ibs *ibs = &env->lab.ibs;
	CPUState *cpu = env_cpu(env);

	ibs->is_guests = x86_ldl_phys(cpu, env->vm_vmcb + offsetof(struct vmcb, control.lbr_ctl)) &
			 VIRTUALIZE_IBS;
	if (!ibs->is_guests)
		return;
	for (int i = 0; i < LAB_IBS_REGISTERS; i++) {
		ibs->parked[i] = ibs->registers[i];
		ibs->registers[i] = x86_ldq_phys(cpu, saved_register(env, i));
	}
	refresh(env);
}

void lab_ibs_leave_guest(CPUX86State *env)
{
	struct lab_ibs *ibs = &env->lab.ibs;

	if (!ibs->is_guests)
		return;
	ibs->is_guests = false;
	for (int i = 0; i < LAB_IBS_REGISTERS; i++) {
		x86_stq_phys(env_cpu(env), saved_register(env, i), ibs->registers[i]);
		ibs->registers[i] = ibs->parked[i];
	}
	refresh(env);
}
