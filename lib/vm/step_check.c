// SPDX-License-Identifier: GPL-2.0-only
/*
 * Compares what each of a guest's steps did with what the test asked of it, and fails the case on a
 * difference. A step repeats an op, which is a few instructions. A "field" is one of the VMCS or
 * VMCB. A failure's symptom says which causes besides a bug in KVM could explain it;
 * SYMPTOM_INTERFACE means none, and SYMPTOM_WRONG that faulty PMU hardware could.
 */
#include "vm/internal.h"

#include "host/probe.h"
#include "pmu/nested_names.h"

const char *describe_register(const struct request *request)
{
	char field[TEXT_SIZE];

	if (op_accesses_field(request->op))
		return scratch_copy(nested_field_symbol(field, request->ecx));
	return op_accesses_msr(request->op) ? scratch_copy(msr_name(request->ecx).text) :
					      scratch_printf("%#x", request->ecx);
}

const char *describe_request(const struct request *request)
{
	const struct op *op = request->op;

	if (op->access == ACCESS_NONE)
		return op->name;
	if (op->access == ACCESS_WRMSR || op->access == ACCESS_WRITE_FIELD)
		return scratch_printf("%s of %#lx to %s", op->name, request->value,
				      describe_register(request));
	/* ACCESS_FILL_FIELD writes a VMCS or VMCB field with a value that only the guest knows. */
	return scratch_printf("%s %s %s%s", op->name, op->access == ACCESS_FILL_FIELD ? "to" : "of",
			      op->access == ACCESS_RDPMC ? "index " : "",
			      describe_register(request));
}

const char *describe_fault(unsigned int vector)
{
	return vector == GP_VECTOR ? "#GP" : scratch_printf("exception %u", vector);
}

static const char *describe_outcome(const struct outcome *outcome)
{
	const char *fault = describe_fault(outcome->vector);
	const char *or_fault = outcome->may_fault ? TEXT(" or raises %s", fault) : "";

	if (!outcome->may_succeed)
		return scratch_printf("raises %s", fault);
	if (!outcome->mask)
		return scratch_printf("succeeds%s", or_fault);
	return scratch_printf("gives %#lx%s%s", outcome->value,
			      ~outcome->mask ? TEXT(" in bits %#lx", outcome->mask) : "", or_fault);
}

const char *describe_expectation(const struct request *request)
{
	return scratch_printf("%s %s%s%s", describe_request(request),
			      describe_outcome(&request->outcome), request->why ? ": " : "",
			      request->why ?: "");
}

static const char *describe_result(const struct step_record *s)
{
	if (s->step.fault)
		return describe_fault(s->step.fault - 1);
	return s->request.op->access == ACCESS_WRMSR ? "no fault" :
						       scratch_printf("%#lx", edx_eax(&s->step));
}

/* Returns an id such as "loop" or "wrmsr.MSR_P6_EVNTSEL0". Counter 0's MSR stands for them all. */
static const char *step_id(const struct request *request)
{
	const char *op = request->op->id ?: "step";
	const struct msr_range *range;
	unsigned int index;

	if (!strncmp(op, "op_", strlen("op_")))
		op += strlen("op_");
	if (!op_accesses_msr(request->op))
		return op;
	range = msr_find(request->ecx, &index);
	return scratch_printf("%s.%s", op, msr_symbol(range ? range->first : request->ecx).text);
}

/*
 * The second line of source that uses an id gets "ID#2". To number every step as it runs would be
 * slow, so this numbers all of the case's steps up to @s only when @s fails.
 */
static void name_check(const struct step_record *s, char name[CHECK_ID_SIZE])
{
	struct check_site *site = NULL;

	for (size_t i = 0; !i || case_steps[i - 1] != s; i++)
		site = test_find_site(s->guest->t, step_id(&case_steps[i]->request),
				      case_steps[i]->source);
	check_site_name(site, name);
}

/* Returns the counter that the step accesses, or else the one that the case was testing. */
static struct counter step_counter(const struct step_record *s)
{
	const struct request *request = &s->request;
	struct counter c = first_counter_from(0, 0); /* none: its .bit is NR_COUNTER_BITS */

	if (op_accesses_msr(request->op))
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
	/* Any other symptom here concerns a status bit or a PMI, which a late PMI may explain. */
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
	char check[CHECK_ID_SIZE];
	const struct request *request = &s->request;
	struct test_run *t = s->guest->t;

	name_check(s, check);
	reproducer_update_step(s, true);
	fail_at(s, symptom_of(s),
		failure_of(check, describe_expectation(request), describe_result(s)));
	if (op_accesses_field(request->op))
		test_failure_value(t, "field", request->ecx);
	else if (request->op->access != ACCESS_NONE)
		test_failure_value(t, op_accesses_msr(request->op) ? "msr" : "index", request->ecx);
	test_failure_value(t, "faulted", !!s->step.fault);
	if (s->step.fault)
		test_failure_value(t, "vector", s->step.fault - 1);
	if (request->op->access == ACCESS_WRMSR)
		test_failure_value(t, "written", request->value);
	else if (!s->step.fault)
		test_failure_value(t, "observed", edx_eax(&s->step));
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
		fail_at(s, SYMPTOM_INTERFACE,
			failure_of("guest.upper_halves",
				   TEXT("%s clears the upper halves of RAX and RDX",
					describe_request(&s->request)),
				   TEXT("RAX %#lx, RDX %#lx", s->step.rax, s->step.rdx)));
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
			   TEXT("a #DB at RIP %#lx", rip)));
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
	int index = current_step(g->vcpu);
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
