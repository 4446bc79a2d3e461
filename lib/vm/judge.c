// SPDX-License-Identifier: GPL-2.0-only
/* Compares what each step did with what was asked of it. */
#include "vm/internal.h"

#include <inttypes.h>

static const char *describe_request(char *text, const struct request *request)
{
	const struct op *op = request->op;

	if (op == &op_wrmsr || op == &op_emulated_wrmsr)
		return format_text(text, "%s of %#" PRIx64 " to %s", op->name, request->value,
				   msr_name(request->ecx).text);
	if (op == &op_rdmsr || op == &op_emulated_rdmsr)
		return format_text(text, "%s of %s", op->name, msr_name(request->ecx).text);
	if (op == &op_rdpmc || op == &op_emulated_rdpmc)
		return format_text(text, "%s of index %#x", op->name, request->ecx);
	return op->name;
}

static const char *describe_fault(char *text, unsigned int vector)
{
	return vector == GP_VECTOR ? "#GP" : format_text(text, "exception %u", vector);
}

static const char *describe_outcome(char *text, const struct outcome *outcome)
{
	const char *or_fault = outcome->may_fault ? " or raises #GP" : "";
	char fault[TEXT_SIZE];

	if (!outcome->may_succeed)
		return format_text(text, "raises %s", describe_fault(fault, outcome->vector));
	if (!outcome->mask)
		return format_text(text, "succeeds%s", or_fault);
	if (!~outcome->mask)
		return format_text(text, "gives %#" PRIx64 "%s", outcome->value, or_fault);
	return format_text(text, "gives %#" PRIx64 " in bits %#" PRIx64 "%s", outcome->value,
			   outcome->mask, or_fault);
}

static const char *describe_result(char *text, const struct request *request,
				   const struct step *step)
{
	if (step->fault)
		return describe_fault(text, step->fault - 1);
	if (request->op == &op_wrmsr || request->op == &op_emulated_wrmsr)
		return "no fault";
	return format_text(text, "%#" PRIx64, step_value(step));
}

static bool did_as_asked(const struct outcome *outcome, const struct step *step)
{
	if (step->fault)
		return outcome->may_fault && step->fault == outcome->vector + 1;
	return outcome->may_succeed && (step_value(step) & outcome->mask) == outcome->value;
}

static void report(struct guest *g, const struct request *request, const struct step *step)
{
	char what[TEXT_SIZE], outcome[TEXT_SIZE], result[TEXT_SIZE];

	test_fail(g->t,
		  TEXT("%s %s%s%s", describe_request(what, request),
		       describe_outcome(outcome, &request->outcome), request->why ? ": " : "",
		       request->why ?: ""),
		  describe_result(result, request, step));
}

static void expect_upper_halves_clear(struct guest *g, const struct request *request,
				      const struct step *step)
{
	char what[TEXT_SIZE];

	if ((step->rax | step->rdx) > UINT32_MAX)
		test_fail(g->t,
			  TEXT("%s clears the upper halves of RAX and RDX",
			       describe_request(what, request)),
			  TEXT("RAX %#" PRIx64 ", RDX %#" PRIx64, step->rax, step->rdx));
}

void guest_judge_steps(struct guest *g)
{
	for (unsigned int i = 1; i <= g->nr_steps; i++) {
		const struct request *request = &g->requests[i];
		const struct step *step = &g->area->steps[i];
		bool ok = did_as_asked(&request->outcome, step);

		/* A step that only sets the scene does not count as a check. */
		if (request->why)
			test_check(g->t, ok);
		if (!ok)
			report(g, request, step);
		else if (!step->fault && op_reads_register(request->op))
			expect_upper_halves_clear(g, request, step);
	}
}
