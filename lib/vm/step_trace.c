// SPDX-License-Identifier: GPL-2.0-only
/*
 * Steps as lines of a trace. They come from the guest's own record, so they are all there even
 * where no access exits to KVM.
 */
#include "vm/internal.h"

static const char *describe_step(char *text, const struct queued_step *s)
{
	const struct request *request = &s->request;
	const struct op *op = request->op;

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

static const char *describe_result(char *text, const struct queued_step *s, const struct step *done)
{
	char fault[TEXT_SIZE];

	if (done->fault)
		return format_text(text, ": %s", describe_fault(fault, done->fault - 1));
	if (op_reads_register(s->request.op) || s->request.op->access == ACCESS_READ_FIELD)
		return format_text(text, " -> %#lx", edx_eax(done));
	return "";
}

static void trace_step(const struct guest *g, const struct queued_step *s, const char *result)
{
	char what[TEXT_SIZE];

	trace_line(vcpu_label(&g->vcpu), "%s%s (%s:%d)", describe_step(what, s), result,
		   s->source.file, s->source.line);
	if (s->device_exits)
		trace_line("VMM", "  device accesses that left KVM_RUN: %u", s->device_exits);
	if (s->wakings)
		trace_line("VMM", "  it stayed halted, and was woken with KVM_SET_MP_STATE");
}

static void trace_pmi(const struct guest *g, const struct pmi_place *place)
{
	const struct pmi_area *pmi = &g->area->pmi;
	const char *kind = !pmi->vectors ? ", as an NMI" : !pmi->nmis ? ", as a vector" : "";
	const char *who = vcpu_label(&g->vcpu);

	if (place->step == g->steps_before)
		trace_line(who, "  PMI %lu%s, on entry", g->pmis_traced, kind);
	else
		trace_line(who, "  PMI %lu%s, after %lu iterations of that step", g->pmis_traced,
			   kind, place->iterations_done);
	for (uint64_t i = 0; i < pmi->nr_writes; i++)
		trace_line(who, "    WRMSR %s <- %#lx", msr_name(pmi->writes[i].msr).text,
			   pmi->writes[i].value);
}

static void trace_pmis_up_to(struct guest *g, unsigned int index)
{
	/* The PMI that makes a storm is not logged. */
	while (g->pmis_traced < min_t(uint64_t, pmis_logged(g), STORM_PMIS - 1)) {
		struct pmi_place place = pmi_place(g, g->pmis_traced + 1);

		if (place.step > g->steps_before + index)
			return;
		g->pmis_traced++;
		trace_pmi(g, &place);
	}
}

void trace_steps(struct guest *g, unsigned int last)
{
	char result[TEXT_SIZE];

	if (!trace_is_on())
		return;
	trace_pmis_up_to(g, g->nr_traced);
	while (g->nr_traced < last) {
		unsigned int i = ++g->nr_traced;

		trace_step(g, g->steps[i], describe_result(result, g->steps[i], &guest_list(g)[i]));
		trace_pmis_up_to(g, i);
	}
}

void trace_unfinished_step(struct guest *g, unsigned int index)
{
	if (!trace_is_on())
		return;
	if (!index) {
		trace_line(vcpu_label(&g->vcpu), "stopped somewhere in these steps:");
		for (unsigned int i = g->nr_traced + 1; i < g->nr_steps; i++)
			trace_step(g, g->steps[i], "");
		return;
	}
	trace_steps(g, index - 1);
	trace_step(g, g->steps[index], ": the vCPU stopped in this step");
	g->steps[index]->device_exits = 0;
	trace_pmis_up_to(g, index);
}

void trace_steps_pending(const struct guest *g)
{
	char what[TEXT_SIZE];

	for (unsigned int i = g->nr_traced + 1; trace_is_on() && i < g->nr_steps; i++)
		trace_pending(vcpu_label(&g->vcpu), "not seen to finish: %s (%s:%d)",
			      describe_step(what, g->steps[i]), g->steps[i]->source.file,
			      g->steps[i]->source.line);
}
