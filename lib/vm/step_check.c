// SPDX-License-Identifier: GPL-2.0-only
/*
 * Compares what each of a guest's steps did with what the test asked of it, and fails the case on a
 * difference. A step repeats an op, which is a few instructions. A "field" is one of the VMCS or
 * VMCB. A failure's symptom says which causes besides a bug in KVM could explain it;
 * SYMPTOM_INTERFACE means none.
 */
#include "vm/internal.h"

#include <inttypes.h>

#include "host/limits.h"
#include "pmu/nested_names.h"

static bool accesses_msr(const struct op *op)
{
	return op->access == ACCESS_RDMSR || op->access == ACCESS_WRMSR;
}

const char *describe_request(char *text, const struct request *request)
{
	const struct op *op = request->op;
	char field[TEXT_SIZE];

	switch (op->access) {
	case ACCESS_READ_FIELD:
		return format_text(text, "%s of %s", op->name,
				   nested_field_symbol(field, request->ecx));
	case ACCESS_WRITE_FIELD:
		return format_text(text, "%s of %#" PRIx64 " to %s", op->name, request->value,
				   nested_field_symbol(field, request->ecx));
	case ACCESS_FILL_FIELD:
		return format_text(text, "%s to %s", op->name,
				   nested_field_symbol(field, request->ecx));
	case ACCESS_WRMSR:
		return format_text(text, "%s of %#" PRIx64 " to %s", op->name, request->value,
				   msr_name(request->ecx).text);
	case ACCESS_RDMSR:
		return format_text(text, "%s of %s", op->name, msr_name(request->ecx).text);
	case ACCESS_RDPMC:
		return format_text(text, "%s of index %#x", op->name, request->ecx);
	default:
		return op->name;
	}
}

const char *describe_fault(char *text, unsigned int vector)
{
	return vector == GP_VECTOR ? "#GP" : format_text(text, "exception %u", vector);
}

static const char *describe_outcome(char *text, const struct outcome *outcome)
{
	char name[TEXT_SIZE], or_fault[TEXT_SIZE] = "";
	const char *fault = describe_fault(name, outcome->vector);

	if (!outcome->may_succeed)
		return format_text(text, "raises %s", fault);
	if (outcome->may_fault)
		format_text(or_fault, " or raises %s", fault);
	if (!outcome->mask)
		return format_text(text, "succeeds%s", or_fault);
	if (!~outcome->mask)
		return format_text(text, "gives %#" PRIx64 "%s", outcome->value, or_fault);
	return format_text(text, "gives %#" PRIx64 " in bits %#" PRIx64 "%s", outcome->value,
			   outcome->mask, or_fault);
}

const char *describe_expectation(char *text, const struct request *request)
{
	char what[TEXT_SIZE], outcome[TEXT_SIZE];

	return format_text(text, "%s %s%s%s", describe_request(what, request),
			   describe_outcome(outcome, &request->outcome), request->why ? ": " : "",
			   request->why ?: "");
}

static const char *describe_result(char *text, const struct step_record *s)
{
	if (s->step.fault)
		return describe_fault(text, s->step.fault - 1);
	if (s->request.op->access == ACCESS_WRMSR)
		return "no fault";
	return format_text(text, "%#" PRIx64, edx_eax(&s->step));
}

/* Returns an id such as "loop" or "wrmsr.MSR_P6_EVNTSEL0". Counter 0's MSR stands for them all. */
static const char *step_id(char *text, const struct request *request)
{
	const char *op = request->op->id ?: "step";
	const struct msr_range *range;
	unsigned int index;

	if (!strncmp(op, "op_", strlen("op_")))
		op += strlen("op_");
	if (!accesses_msr(request->op))
		return op;
	range = msr_find(request->ecx, &index);
	return format_text(text, "%s.%s", op, msr_symbol(range ? range->first : request->ecx).text);
}

/*
 * The second line of source that uses an id gets "ID#2". To number every step as it runs would be
 * slow, so this numbers all of the case's steps up to @s only when @s fails.
 */
static void name_check(const struct step_record *s, char name[CHECK_ID_SIZE])
{
	struct check_site *site = NULL;
	char id[TEXT_SIZE];

	for (size_t i = 0; !i || case_steps[i - 1] != s; i++)
		site = test_find_site(s->guest->t, step_id(id, &case_steps[i]->request),
				      case_steps[i]->source);
	check_site_name(site, name);
}

/* Returns the counter that the step accesses, or else the one that the case was testing. */
static struct counter step_counter(const struct step_record *s)
{
	const struct request *request = &s->request;
	struct counter c = first_counter_from(0, 0);

	if (accesses_msr(request->op))
		c = msr_counter(request->ecx);
	for_each_counter(read, request->op->access == ACCESS_RDPMC ? ~UINT64_C(0) : 0)
		if (pmu_rdpmc_index(read) == request->ecx)
			c = read;
	if (c.bit == NR_COUNTER_BITS && s->counter_bit < NR_COUNTER_BITS)
		c = first_counter_from(BIT64(s->counter_bit), 0);
	return c;
}

static void fail_at(const struct step_record *s, enum symptom symptom, struct failure failure)
{
	struct counter c = step_counter(s);

	failure.source = s->source;
	failure.symptom = symptom;
	failure.is_about_overflow = symptom != SYMPTOM_INTERFACE;
	failure_set_where(&failure, c, c.bit == s->counter_bit ? &s->counter_control : NULL);
	test_fail_with(s->guest->t, &failure);
}

/* Of the MSRs that a step reads, only GLOBAL_STATUS and LVTPC depend on an overflow. */
static enum symptom symptom_of(const struct step_record *s)
{
	const struct outcome *outcome = &s->request.outcome;
	uint32_t msr = s->request.ecx;

	if (s->request.op->access != ACCESS_RDMSR || !outcome->may_succeed || s->step.fault ||
	    (msr != pmu_global_status_msr(&s->guest->pmu) && msr != X2APIC_LVTPC))
		return SYMPTOM_INTERFACE;
	return outcome->value & ~edx_eax(&s->step) ? SYMPTOM_NOT_COUNTED : SYMPTOM_OVERCOUNT;
}

static void fail_outcome(const struct step_record *s)
{
	char check[CHECK_ID_SIZE], expected[TEXT_SIZE], result[TEXT_SIZE];
	const struct request *request = &s->request;
	struct test_run *t = s->guest->t;

	name_check(s, check);
	reproducer_update_step(s, true);
	fail_at(s, symptom_of(s),
		failure_of(check, describe_expectation(expected, request),
			   describe_result(result, s)));
	if (op_accesses_field(request->op))
		test_failure_value(t, "field", request->ecx);
	else if (request->op->access != ACCESS_NONE)
		test_failure_value(t, accesses_msr(request->op) ? "msr" : "index", request->ecx);
	test_failure_value(t, "faulted", !!s->step.fault);
	if (s->step.fault)
		test_failure_value(t, "vector", s->step.fault - 1);
	if (request->op->access == ACCESS_WRMSR)
		test_failure_value(t, "written", request->value);
	else if (!s->step.fault)
		test_failure_value(t, "observed", edx_eax(&s->step));
}

static void fail_upper_halves(const struct step_record *s)
{
	char what[TEXT_SIZE];

	fail_at(s, SYMPTOM_INTERFACE,
		failure_of("guest.upper_halves",
			   TEXT("%s clears the upper halves of RAX and RDX",
				describe_request(what, &s->request)),
			   TEXT("RAX %#" PRIx64 ", RDX %#" PRIx64, s->step.rax, s->step.rdx)));
}

static void judge_step(const struct step_record *s)
{
	bool ok = step_has_outcome(&s->step, &s->request.outcome);

	/* A step with no stated reason is only set-up, and counts as a check only if it fails. */
	if (s->request.why || !ok)
		test_count_check(s->guest->t, ok);
	if (test_has_verdict(s->guest->t))
		return;
	if (!ok)
		fail_outcome(s);
	else if (!s->step.fault && op_reads_register(s->request.op) &&
		 (s->step.rax | s->step.rdx) > UINT32_MAX)
		fail_upper_halves(s);
}

/* This takes the blame where no one step is at fault. The exit to the VMM comes after it. */
static const struct step_record *last_step_of_test(const struct guest *g)
{
	return g->vcpu->records[g->vcpu->nr_steps - 1];
}

static void expect_no_stray_debug_trap(struct guest *g)
{
	uint64_t rip = g->vcpu->area->debug_frame.rip;

	if (!rip)
		return;
	g->vcpu->area->debug_frame.rip = 0;
	for (int i = 1; i <= g->vcpu->nr_steps; i++)
		if (op_may_single_step(g->vcpu->records[i]->request.op))
			return;
	fail_at(last_step_of_test(g), SYMPTOM_INTERFACE,
		failure_of("guest.debug_trap",
			   "no #DB in a guest that has no breakpoint or trap flag",
			   TEXT("a #DB at RIP %#" PRIx64, rip)));
}

void guest_judge_steps(struct guest *g)
{
	for (int i = 1; i <= g->vcpu->nr_steps; i++) {
		struct step_record *s = g->vcpu->records[i];

		s->step = g->vcpu->list[i];
		s->has_run = true;
		trace_steps(g, i);
		judge_step(s);
	}
	expect_no_stray_debug_trap(g);
}

static struct failure describe_death(const struct vcpu *vcpu)
{
	struct failure failure;

	if (vcpu_is_at_port(vcpu, PORT_STORM))
		return failure_of("pmi.storm", "at most one PMI for each overflow",
				  TEXT("PMIs without end: %d and counting", STORM_PMIS));
	failure = failure_of("guest.died", "the guest runs to its end",
			     vcpu->run_error ? TEXT("KVM_RUN: %s", strerror(vcpu->run_error)) :
					       TEXT("it stopped with KVM_EXIT_%s",
						    exit_reason_str(vcpu->run->exit_reason)));
	failure.crashed = true;
	return failure;
}

void guest_judge_death(struct guest *g)
{
	bool is_storm = vcpu_is_at_port(g->vcpu, PORT_STORM);
	int index = guest_current_step(g);
	char text[TEXT_SIZE];

	trace_unfinished_step(g, index);
	reproducer.saw_pmi_storm |= is_storm;
	/* KVM starts a worker thread at a VM's first run, and charges it to this user. */
	if (error_is_a_limit(g->vcpu->run_error))
		test_error(g->t, "KVM_RUN: %s", describe_limit(text, g->vcpu->run_error));
	else
		fail_at(index ? g->vcpu->records[index] : last_step_of_test(g),
			is_storm ? SYMPTOM_WRONG : SYMPTOM_INTERFACE, describe_death(g->vcpu));
}
