// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes a guest's steps, and the PMIs among them, as lines of the trace that --trace prints. A
 * step repeats a few instructions, and a guest runs its steps in lists. The results come from the
 * list in guest memory, so an access is traced even if it causes no VM exit.
 */
#include "vm/internal.h"

int current_step(const struct vcpu *vcpu)
{
	bool was_paused = ioctl_trace_is_paused;
	struct kvm_regs regs = { 0 };

	ioctl_trace_is_paused = true;
	ioctl(vcpu->fd, KVM_GET_REGS, &regs);
	ioctl_trace_is_paused = was_paused;
	return vcpu_step_at(vcpu, regs.r15);
}

/* Notes in which step the VMM woke the vCPU, or else completed an access to a device. */
void note_event_for_trace(struct vcpu *vcpu, bool is_wake_from_halt)
{
	int index = trace_buffer ? current_step(vcpu) : 0;

	if (index && is_wake_from_halt)
		vcpu->records[index]->wakes_from_halt++;
	else if (index)
		vcpu->records[index]->device_exits++;
}

static const char *describe_step(const struct request *request)
{
	const struct op *op = request->op;

	if (op->access == ACCESS_WRMSR)
		return scratch_printf("%s %s <- %#lx", op->name, describe_register(request),
				      request->value);
	if (op_reads_register(op))
		return scratch_printf("%s %s", op->name, describe_register(request));
	if (op->access == ACCESS_NONE && request->iterations > 1)
		return scratch_printf("%s, %lu times", op->name, request->iterations);
	return describe_request(request);
}

static const char *describe_result(const struct op *op, const struct step *done)
{
	if (done->fault)
		return scratch_printf(": %s", describe_fault(done->fault - 1));
	if (op_reads_register(op) || op->access == ACCESS_READ_FIELD)
		return scratch_printf(" -> %#lx", edx_eax(done));
	return "";
}

static void trace_step(const struct guest *g, const struct step_record *s, const char *result)
{
	TRACE(fd_label(g->vcpu->fd), "%s%s (%s:%d)", describe_step(&s->request), result,
	      s->source.file, s->source.line);
	if (s->device_exits)
		TRACE("VMM", "  device accesses that left KVM_RUN: %u", s->device_exits);
	if (s->wakes_from_halt)
		TRACE("VMM", "  it stayed halted, and was woken with KVM_SET_MP_STATE");
}

static void trace_pmi(const struct guest *g, const struct pmi_place *place)
{
	const struct vcpu_area *area = g->vcpu->area;
	const char *kind = !area->vectors ? ", as an NMI" : !area->nmis ? ", as a vector" : "";
	const char *who = fd_label(g->vcpu->fd);

	/* Step number steps_before ended the previous list, so the PMI came before this list. */
	if (place->step == g->vcpu->steps_before)
		TRACE(who, "  PMI %lu%s, on entry", g->pmis_traced, kind);
	else
		TRACE(who, "  PMI %lu%s, after %lu iterations of that step", g->pmis_traced, kind,
		      place->iterations_done);
	for (uint64_t i = 0; i < area->nr_writes; i++)
		TRACE(who, "    WRMSR %s <- %#lx", msr_name(area->write_msrs[i]).text,
		      area->write_values[i]);
}

static void trace_pmis_up_to(struct guest *g, int index)
{
	/* The guest's handler gives up at PMI number STORM_PMIS, before it has logged that one. */
	while (g->pmis_traced < min_t(uint64_t, pmi_count(g->vcpu), STORM_PMIS - 1)) {
		struct pmi_place place = locate_pmi(g->vcpu, g->pmis_traced + 1);

		if (place.step > g->vcpu->steps_before + index)
			return;
		g->pmis_traced++;
		trace_pmi(g, &place);
	}
}

void trace_steps(struct guest *g, int last)
{
	if (!trace_is_on)
		return;
	trace_pmis_up_to(g, g->steps_traced);
	while (g->steps_traced < last) {
		int i = ++g->steps_traced;

		trace_step(g, g->vcpu->records[i],
			   describe_result(g->vcpu->records[i]->request.op, &g->vcpu->list[i]));
		trace_pmis_up_to(g, i);
	}
}

void trace_unfinished_step(struct guest *g, int index)
{
	if (!trace_is_on)
		return;
	if (!index) {
		TRACE(fd_label(g->vcpu->fd), "stopped somewhere in these steps:");
		for (int i = g->steps_traced + 1; i < g->vcpu->nr_steps; i++)
			trace_step(g, g->vcpu->records[i], "");
		return;
	}
	trace_steps(g, index - 1);
	trace_step(g, g->vcpu->records[index], ": the vCPU stopped in this step");
	g->vcpu->records[index]->device_exits = 0;
	trace_pmis_up_to(g, index);
}

void trace_pending_steps(const struct guest *g)
{
	for (int i = g->steps_traced + 1; trace_is_on && i < g->vcpu->nr_steps; i++)
		trace_add(/* pending */ true, fd_label(g->vcpu->fd),
			  "not seen to finish: %s (%s:%d)",
			  describe_step(&g->vcpu->records[i]->request),
			  g->vcpu->records[i]->source.file, g->vcpu->records[i]->source.line);
}
