// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes a guest's step (a loop around an op, which is a few instructions) as statements of a
 * reproducer, the standalone C program that "vpmu-check reproduce" prints.
 */
#include "vm/internal.h"

#include <ctype.h>

/* A counter's value reads best as its distance from overflow, if that is below this. */
#define NEAR_OVERFLOW 1000000

/* Returns "EVENT_BRANCHES" or the like for an architectural event, and otherwise NULL. */
static const char *event_symbol(const struct pmu *pmu, uint64_t code)
{
	for (int event = 0; code && event < NR_EVENTS; event++) {
		char *name;

		if (pmu_event_code(pmu, event) != code)
			continue;
		name = (char *)scratch_printf("EVENT_%s", arch_events[event].name);
		for (char *c = name; *c; c++)
			*c = isalnum(*c) ? (char)toupper(*c) : '_';
		return reproducer_constant(name, code);
	}
	return NULL;
}

const char *msr_value_code(const struct guest *g, uint32_t msr, uint64_t value)
{
	uint64_t code = value & pmu_event_bits(&g->pmu), largest;
	struct counter c = msr_counter(msr);
	char text[TEXT_SIZE];

	if (msr == X2APIC_LVTPC && value == VECTOR_PMI)
		return "VECTOR_PMI";
	if (msr == X2APIC_SPIV && value == APIC_SPIV_APIC_ENABLED + APIC_VECTOR_MASK)
		return scratch_printf("%s | 0xff", reproducer_constant("APIC_SPIV_APIC_ENABLED",
								       APIC_SPIV_APIC_ENABLED));
	if (msr_selector_index(msr) >= 0) {
		if (value != code && event_symbol(&g->pmu, code))
			return scratch_printf("%s | %s", event_symbol(&g->pmu, code),
					      msr_value_symbols(text, msr, value - code));
	} else if (c.bit < NR_COUNTER_BITS) {
		largest = pmu_counter_max(&g->pmu, c);
		if (value > largest / 2 && largest - value < NEAR_OVERFLOW)
			return scratch_printf("%s + 1 - %lu",
					      reproducer_constant("COUNTER_MAX", largest),
					      largest + 1 - value);
	}
	return scratch_copy(msr_value_symbols(text, msr, value));
}

static const char *queue_code(const struct step_record *s)
{
	const struct request *request = &s->request;
	const char *vcpu = s->guest->vcpu_variable, *ecx, *value;
	const struct op *op = request->op;

	ecx = op_accesses_msr(op) ? scratch_copy(msr_symbol(request->ecx).text) :
				    describe_register(request);
	value = msr_value_code(s->guest, op->access == ACCESS_WRMSR ? request->ecx : 0,
			       request->value);

	/* For one bare RDMSR, WRMSR or RDPMC, a reproducer has a macro of that name. */
	if (op->access != ACCESS_NONE && s->step.iterations == 1 && op->id &&
	    !strcmp(op->id, TEXT("op_%s", op->text)))
		return op_reads_register(op) ?
			       scratch_printf("%s(%s, %s)", op->text, vcpu, ecx) :
			       scratch_printf("wrmsr(%s, %s, %s)", vcpu, ecx, value);
	if (op_reads_register(op))
		return scratch_printf("queue_read(%s, %s, %lu, %s)", vcpu, op->id,
				      s->step.iterations, ecx);
	if (!request->ecx && !request->value)
		return scratch_printf("repeat(%s, %s, %lu)", vcpu, op->id, s->step.iterations);
	return scratch_printf("queue(%s, %s, %lu, %s, %s)", vcpu, op->id, s->step.iterations, ecx,
			      value);
}

static const char *outcome_code(const struct outcome *outcome)
{
	const char *success = "SUCCEEDS";

	if (!outcome->may_succeed)
		return outcome->vector == GP_VECTOR ? "FAULTS" :
						      scratch_printf("RAISES(%u)", outcome->vector);
	if (!~outcome->mask)
		success = scratch_printf("GIVES(%#lx)", outcome->value);
	else if (outcome->mask)
		success = scratch_printf("GIVES_BITS(%#lx, %#lx)", outcome->value, outcome->mask);
	return outcome->may_fault ? scratch_printf("or_raises(%s, %u)", success, outcome->vector) :
				    success;
}

/* The host must have each counter whose MSR is accessed, or whose bit a global MSR is given. */
void reproducer_note_access(const struct guest *g, uint32_t msr, uint64_t value)
{
	struct counter c = msr_counter(msr);

	if (c.bit < NR_COUNTER_BITS)
		reproducer.counters_accessed |= BIT64(c.bit) & pmu_counter_mask(&g->pmu);
	else if (msr_belongs_to_pmu(msr) && msr != MSR_CORE_PERF_FIXED_CTR_CTRL)
		reproducer.counters_accessed |= value & pmu_counter_mask(&g->pmu);
}

void reproducer_update_step(const struct step_record *s, bool as_check)
{
	const char *outcome;

	if (!reproducer.is_recording || !s->queue_handle)
		return;
	outcome = outcome_code(&s->request.outcome);
	reproducer_statement(s->queue_handle)->code = queue_code(s);
	if (as_check || s->request.why || strcmp(outcome, "SUCCEEDS") != 0)
		reproducer_statement(s->expect_handle)->code =
			scratch_printf("expect_step(%s, %s, %s)", s->guest->vcpu_variable, outcome,
				       c_string(describe_expectation(&s->request)));
}

void reproducer_add_step(struct step_record *s)
{
	const struct request *request = &s->request;

	reproducer_use_op(request->op);
	if (op_accesses_msr(request->op))
		reproducer_note_access(s->guest, request->ecx, request->value);
	/* reproducer_update_step() fills in these two empty statements. */
	s->queue_handle = REPRODUCER_DO("%s", "");
	s->expect_handle = REPRODUCER_DO("%s", "");
	s->step_variable = REPRODUCER_VALUE("struct step_record *", "step", "last_step(%s)",
					    s->guest->vcpu_variable);
	reproducer_update_step(s, false);
}
