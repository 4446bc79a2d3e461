// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes a guest's steps, and the PMIs among them, as lines of the trace that --trace prints. A
 * step repeats a few instructions, and a guest runs its steps in lists. The results come from the
 * list in guest memory, so an access is traced even if it causes no VM exit.
 */
#include "vm/internal.h"

static const char *describe_step(char *text, const struct step_record *s)
{
	const struct request *request = &s->request;
	const struct op *op = request->op;

	/* These access a field of the VMCS or VMCB. */
	if (op_accesses_field(op))
		return describe_request(text, request);
	switch (op->access) {
	case ACCESS_WRMSR:
		return format_text(text, "%s %s <- %#lx", op->name, msr_name(request->ecx).text,
				   request->value);
	case ACCESS_RDMSR:
		return format_text(text, "%s %s", op->name, msr_name(request->ecx).text);
	case ACCESS_RDPMC:
		return format_text(text, "%s %#x", op->name, request->ecx);
	default:
		return format_text(
			text, "%s%s", op->name,
			request->iterations > 1 ? TEXT(", %lu times", request->iterations) : "");
	}
}

static const char *describe_result(char *text, const struct step_record *s, const struct step *done)
{
	char fault[TEXT_SIZE];

	if (done->fault)
		return format_text(text, ": %s", describe_fault(fault, done->fault - 1));
	if (op_reads_register(s->request.op) || s->request.op->access == ACCESS_READ_FIELD)
		return format_text(text, " -> %#lx", edx_eax(done));
	return "";
}

static void trace_step(const struct guest *g, const struct step_record *s, const char *result)
{
	char what[TEXT_SIZE];

	trace_line(fd_label(g->vcpu->fd), "%s%s (%s:%d)", describe_step(what, s), result,
		   s->source.file, s->source.line);
	if (s->device_exits)
		trace_line("VMM", "  device accesses that left KVM_RUN: %u", s->device_exits);
	if (s->wakings)
		trace_line("VMM", "  it stayed halted, and was woken with KVM_SET_MP_STATE");
}

static void trace_pmi(const struct guest *g, const struct pmi_place *place)
{
	const struct vcpu_area *area = g->vcpu->area;
	const char *kind = !area->vectors ? ", as an NMI" : !area->nmis ? ", as a vector" : "";
	const char *who = fd_label(g->vcpu->fd);

	/* That number belongs to the last step of the previous list. */
	if (place->step == g->vcpu->steps_before)
		trace_line(who, "  PMI %lu%s, on entry", g->pmis_traced, kind);
	else
		trace_line(who, "  PMI %lu%s, after %lu iterations of that step", g->pmis_traced,
			   kind, place->iterations_done);
	for (uint64_t i = 0; i < area->nr_writes; i++)
		trace_line(who, "    WRMSR %s <- %#lx", msr_name(area->write_msrs[i]).text,
			   area->write_values[i]);
}

static void trace_pmis_up_to(struct guest *g, int index)
{
	/* The guest's handler gives up at PMI number STORM_PMIS, before it has logged that one. */
	while (g->pmis_traced < min_t(uint64_t, pmi_count(g->vcpu), STORM_PMIS - 1)) {
		struct pmi_place place = pmi_place(g->vcpu, g->pmis_traced + 1);

		if (place.step > g->vcpu->steps_before + index)
			return;
		g->pmis_traced++;
		trace_pmi(g, &place);
	}
}

void trace_steps(struct guest *g, int last)
{
	char result[TEXT_SIZE];

	if (!trace_is_on())
		return;
	trace_pmis_up_to(g, g->steps_traced);
	while (g->steps_traced < last) {
		int i = ++g->steps_traced;

		trace_step(g, g->vcpu->records[i],
			   describe_result(result, g->vcpu->records[i], &g->vcpu->list[i]));
		trace_pmis_up_to(g, i);
	}
}

void trace_unfinished_step(struct guest *g, int index)
{
	if (!trace_is_on())
		return;
	if (!index) {
		trace_line(fd_label(g->vcpu->fd), "stopped somewhere in these steps:");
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
	char what[TEXT_SIZE];

	for (int i = g->steps_traced + 1; trace_is_on() && i < g->vcpu->nr_steps; i++)
		trace_pending(fd_label(g->vcpu->fd), "not seen to finish: %s (%s:%d)",
			      describe_step(what, g->vcpu->records[i]),
			      g->vcpu->records[i]->source.file, g->vcpu->records[i]->source.line);
}
