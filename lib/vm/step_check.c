// SPDX-License-Identifier: GPL-2.0-only
/* Compares what each step did with what was asked of it. */
#include "vm/internal.h"

#include <inttypes.h>

#include "host/limits.h"
#include "pmu/msr_names.h"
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

static const char *describe_result(char *text, const struct queued_step *s)
{
	if (s->step.fault)
		return describe_fault(text, s->step.fault - 1);
	if (s->request.op->access == ACCESS_WRMSR)
		return "no fault";
	return format_text(text, "%#" PRIx64, edx_eax(&s->step));
}

/* "loop", "rdpmc" or "wrmsr.MSR_P6_EVNTSEL0". Every counter's register goes by the first one's. */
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

/* Steps are too many to number as they pass, so a failure goes back over them. */
static void name_check(const struct queued_step *s, char name[CHECK_ID_SIZE])
{
	struct check_site *site = NULL;
	char id[TEXT_SIZE];

	for (size_t i = 0; !i || live_steps[i - 1] != s; i++)
		site = test_find_site(s->guest->t, step_id(id, &live_steps[i]->request),
				      live_steps[i]->source);
	check_site_name(site, name);
}

static struct counter step_counter(const struct queued_step *s)
{
	const struct request *request = &s->request;
	struct counter c = next_counter(0, 0);

	if (accesses_msr(request->op))
		c = msr_counter(request->ecx);
	for_each_counter(read, request->op->access == ACCESS_RDPMC ? ~UINT64_C(0) : 0)
		if (pmu_rdpmc_index(read) == request->ecx)
			c = read;
	if (c.bit == NR_COUNTER_BITS && s->watched_bit < NR_COUNTER_BITS)
		c = next_counter(BIT64(s->watched_bit), 0);
	return c;
}

static void fail_at(const struct queued_step *s, enum symptom symptom, struct failure failure)
{
	struct counter c = step_counter(s);

	failure.source = s->source;
	failure.symptom = symptom;
	failure.is_of_overflow = symptom != SYMPTOM_INTERFACE;
	failure_set_where(&failure, c, c.bit == s->watched_bit ? &s->watched_control : NULL);
	test_fail_with(s->guest->t, &failure);
}

/* The global status and LVTPC are all that a step reads which depends on an overflow. */
static enum symptom symptom_of(const struct queued_step *s)
{
	const struct outcome *outcome = &s->request.outcome;
	uint32_t msr = s->request.ecx;

	if (s->request.op->access != ACCESS_RDMSR || !outcome->may_succeed || s->step.fault ||
	    (msr != pmu_global_status_msr(&s->guest->pmu) && msr != X2APIC_LVTPC))
		return SYMPTOM_INTERFACE;
	return outcome->value & ~edx_eax(&s->step) ? SYMPTOM_NOT_COUNTED : SYMPTOM_OVERCOUNT;
}

static void fail_outcome(const struct queued_step *s)
{
	char check[CHECK_ID_SIZE], what[TEXT_SIZE], outcome[TEXT_SIZE], result[TEXT_SIZE];
	const struct request *request = &s->request;
	struct test_run *t = s->guest->t;
	struct failure failure;

	name_check(s, check);
	failure = failure_of(check,
			     TEXT("%s %s%s%s", describe_request(what, request),
				  describe_outcome(outcome, &request->outcome),
				  request->why ? ": " : "", request->why ?: ""),
			     describe_result(result, s));
	fail_at(s, symptom_of(s), failure);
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

static void fail_upper_halves(const struct queued_step *s)
{
	char what[TEXT_SIZE];

	fail_at(s, SYMPTOM_INTERFACE,
		failure_of("guest.upper_halves",
			   TEXT("%s clears the upper halves of RAX and RDX",
				describe_request(what, &s->request)),
			   TEXT("RAX %#" PRIx64 ", RDX %#" PRIx64, s->step.rax, s->step.rdx)));
}

static bool did_as_asked(const struct outcome *outcome, const struct step *step)
{
	if (step->fault)
		return outcome->may_fault && step->fault == outcome->vector + 1;
	return outcome->may_succeed && (edx_eax(step) & outcome->mask) == outcome->value;
}

static void judge_step(const struct queued_step *s)
{
	bool ok = did_as_asked(&s->request.outcome, &s->step);

	/* A step that only sets the scene does not count as a check. */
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

/* Where no one step is known to be at fault. The very last is the exit to the VMM. */
static const struct queued_step *last_step(const struct guest *g)
{
	return g->steps[g->nr_steps - 1];
}

static void expect_no_stray_debug_trap(struct guest *g)
{
	uint64_t rip = g->area->debug_frame.rip;

	if (!rip)
		return;
	g->area->debug_frame.rip = 0;
	for (unsigned int i = 1; i <= g->nr_steps; i++)
		if (op_may_single_step(g->steps[i]->request.op))
			return;
	fail_at(last_step(g), SYMPTOM_INTERFACE,
		failure_of("guest.debug_trap",
			   "no #DB in a guest that has no breakpoint or trap flag",
			   TEXT("a #DB at RIP %#" PRIx64, rip)));
}

void guest_judge_steps(struct guest *g)
{
	for (unsigned int i = 1; i <= g->nr_steps; i++) {
		struct queued_step *s = g->steps[i];

		s->step = guest_list(g)[i];
		s->has_run = true;
		trace_steps(g, i);
		judge_step(s);
	}
	expect_no_stray_debug_trap(g);
}

static struct failure describe_death(const struct guest *g)
{
	const char *expected = "the guest runs to its end";
	struct failure failure;

	if (g->stop == STOP_PMI_STORM)
		return failure_of("pmi.storm", "at most one PMI for each overflow",
				  TEXT("PMIs without end: %d and counting", STORM_PMIS));
	failure = failure_of("guest.died", expected,
			     g->run_error ? TEXT("KVM_RUN: %s", strerror(g->run_error)) :
					    TEXT("it stopped with KVM_EXIT_%s",
						 exit_reason_str(g->vcpu.kvm->run->exit_reason)));
	failure.crashed = true;
	return failure;
}

void guest_judge_death(struct guest *g)
{
	unsigned int index = guest_current_step(g);
	char text[TEXT_SIZE];

	trace_unfinished_step(g, index);
	/* KVM starts a worker thread at a VM's first run, and charges it to this user. */
	if (error_is_a_limit(g->run_error))
		test_error(g->t, "KVM_RUN: %s", describe_limit(text, g->run_error));
	else
		fail_at(index ? g->steps[index] : last_step(g),
			g->stop == STOP_PMI_STORM ? SYMPTOM_WRONG : SYMPTOM_INTERFACE,
			describe_death(g));
}
