// SPDX-License-Identifier: GPL-2.0-only
/*
 * A vCPU's list of steps, each of which repeats a few instructions; and the PMIs and VM exits that
 * came while the list ran.
 * A reproducer (a standalone C program that repeats one test case) copies from this file. It keeps
 * an "#if USES(x)" block only if its text mentions x. The suite itself has every block.
 */
#include "vm/shared/vmm.h"

/* Adds a step, which runs @op @count times and starts with @value in EDX:EAX, to the list. */
void queue(struct vcpu *vcpu, const char *op, uint64_t count, uint32_t ecx, uint64_t value)
{
	vcpu->list[++vcpu->nr_steps] =
		(struct step){ CODE_ADDRESS(op), count, (uint32_t)value, ecx, value >> 32, 0 };
}

uint64_t edx_eax(const struct step *step)
{
	return step->rdx << 32 | (uint32_t)step->rax;
}

bool step_has_outcome(const struct step *step, const struct outcome *outcome)
{
	if (step->fault)
		return outcome->may_fault && step->fault == outcome->vector + 1;
	return outcome->may_succeed && (edx_eax(step) & outcome->mask) == outcome->value;
}

/* Returns where the list after the current one will start. */
struct step *vcpu_next_list(const struct vcpu *vcpu)
{
#if USES(iterations_at_first_pmi)
	/*
	 * A PMI may come on entry, while R15 still points into the previous list. Every other list
	 * starts 8 bytes later, so that such a pointer cannot be taken for a step of the new one.
	 */
	if (vcpu->list == vcpu->area->steps)
		return (struct step *)((char *)vcpu->list + 8);
#endif
	return vcpu->area->steps;
}

/* Returns the index in the current list of the step that R15 points to, or 0 if there is none. */
int vcpu_step_at(const struct vcpu *vcpu, uint64_t r15)
{
	uint16_t offset = r15 - GUEST_ADDRESS(vcpu->vm, vcpu->list);
	int index = offset / (int)sizeof(struct step);

	return offset % sizeof(struct step) || index > vcpu->nr_steps ? 0 : index;
}

void add_wrmsr_to_pmi_handler(struct vcpu *vcpu, uint32_t msr, uint64_t value)
{
	vcpu->area->write_msrs[vcpu->area->nr_writes] = msr;
	vcpu->area->write_values[vcpu->area->nr_writes++] = value;
}

uint64_t pmi_count(const struct vcpu *vcpu)
{
	return vcpu->area->vectors + vcpu->area->nmis; /* PMIs as interrupts, and as NMIs */
}

/* Zeroes the count of PMIs, and empties the handler's list of WRMSRs. */
void vcpu_forget_pmis(struct vcpu *vcpu)
{
	vcpu->area->vectors = vcpu->area->nmis = vcpu->area->nr_writes = 0;
	vcpu->pmis_seen = 0;
}

/* Returns where the PMI with that @number, from 1, found the guest. It came in the current list. */
struct pmi_place locate_pmi(const struct vcpu *vcpu, uint64_t number)
{
	int index = vcpu_step_at(vcpu, vcpu->area->pmi_step[number]);
	uint64_t done = vcpu->list[index].iterations - vcpu->area->pmi_iterations_left[number];

	/* A PMI on entry follows the previous list's last step: one OUT, to exit to the VMM. */
	return (struct pmi_place){ vcpu->steps_before + index, index ? done : 1 };
}

/* Returns how many of a step's @iterations were done at the first PMI; -1 if it came earlier. */
uint64_t iterations_at_first_pmi(const struct vcpu *vcpu, uint64_t step, uint64_t iterations)
{
	if (!vcpu->pmis_seen || vcpu->first_pmi.step < step)
		return -1;
	return vcpu->first_pmi.step == step ? vcpu->first_pmi.iterations_done : iterations;
}

/* Returns the number of VM exits since the last call. */
uint64_t vcpu_new_exits(struct vcpu *vcpu)
{
	uint64_t before = vcpu->exits_seen;

	vcpu->exits_seen = VCPU_STATISTIC(vcpu, "exits");
	return vcpu->exits_seen - before;
}

/* Returns running totals of what the steps do not foretell, and a count may have to allow for. */
struct noise vcpu_noise(const struct vcpu *vcpu)
{
	struct noise noise = vcpu->noise_so_far;

	noise.ticks = __builtin_ia32_rdtsc();
	return noise;
}

void vcpu_empty_list(struct vcpu *vcpu)
{
	vcpu->steps_before += vcpu->nr_steps;
	vcpu->nr_steps = 0;
	vcpu->planned_exits = 0;
	vcpu->is_mid_list = false;
#if USES(halt_check_ns)
	vcpu->halt_check_ns = 0;
#endif
}

/* Takes note of what happened while the list ran, and starts an empty one. */
void vcpu_end_list(struct vcpu *vcpu)
{
#if USES(vcpu_noise) || USES(iterations_at_first_pmi)
	uint64_t pmis = pmi_count(vcpu) - vcpu->pmis_seen;
#if USES(vcpu_noise)
	int64_t surplus = (int64_t)(vcpu_new_exits(vcpu) - vcpu->planned_exits);

	if (surplus > 0)
		vcpu->noise_so_far.extra_exits += surplus;
	else
		vcpu->noise_so_far.missing_exits -= surplus;
	vcpu->noise_so_far.pmis += pmis;
	vcpu->noise_so_far.handler_writes += pmis * vcpu->area->nr_writes;
#endif
#if USES(iterations_at_first_pmi)
	if (pmis && !vcpu->pmis_seen)
		vcpu->first_pmi = locate_pmi(vcpu, 1);
#endif
	vcpu->pmis_seen += pmis;
#endif
	vcpu->list = vcpu_next_list(vcpu);
	vcpu_empty_list(vcpu);
}
