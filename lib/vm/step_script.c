// SPDX-License-Identifier: GPL-2.0-only
/* A step as a statement of a reproducer. */
#include "vm/internal.h"

#include "pmu/msr_names.h"
#include "pmu/nested_names.h"

/* The plain instructions have functions of their own. */
static const char *access_code(const struct queued_step *s)
{
	const struct request *request = &s->request;
	const struct op *op = request->op;
	const char *vcpu = name_in_reproducer(s->guest);
	const char *reg = scratch_copy(op->access == ACCESS_RDPMC ? TEXT("%#x", request->ecx) :
								    msr_symbol(request->ecx).text);
	bool plain = op->text && !strcmp(op->id, TEXT("op_%s", op->text));
	char value[TEXT_SIZE];

	if (op_reads_register(op))
		return plain ? scratch_printf("%s(%s, %s)", op->text, vcpu, reg) :
			       scratch_printf("queue_read(%s, %s, %s)", vcpu, op->id, reg);
	msr_value_symbols(value, request->ecx, request->value);
	return plain ? scratch_printf("wrmsr(%s, %s, %s)", vcpu, reg, value) :
		       scratch_printf("queue(%s, %s, 1, %s, %s)", vcpu, op->id, reg, value);
}

static const char *queue_code(const struct queued_step *s)
{
	const struct request *request = &s->request;
	const char *vcpu = name_in_reproducer(s->guest), *op = request->op->id;
	uint64_t iterations = request->iterations ?: 1;
	char field[TEXT_SIZE];

	if (op_accesses_field(request->op))
		return scratch_printf("queue(%s, %s, 1, %s, %#lx)", vcpu, op,
				      nested_field_symbol(field, request->ecx), request->value);
	if (request->op->access != ACCESS_NONE && iterations == 1)
		return access_code(s);
	if (!request->ecx && !request->value)
		return scratch_printf("repeat(%s, %s, %lu)", vcpu, op, iterations);
	return scratch_printf("queue(%s, %s, %lu, %#x, %s)", vcpu, op, iterations, request->ecx,
			      s->script_value ?: TEXT("%#lx", request->value));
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
	if (!outcome->may_fault)
		return success;
	return outcome->vector == GP_VECTOR ?
		       scratch_printf("OR_FAULTS(%s)", success) :
		       scratch_printf("OR_RAISES(%u, %s)", outcome->vector, success);
}

static const char *step_code(const struct queued_step *s)
{
	const struct request *request = &s->request;
	const char *outcome = outcome_code(&request->outcome);

	if (!request->why && !strcmp(outcome, "SUCCEEDS"))
		return queue_code(s);
	return scratch_printf("EXPECT_STEP(%s, %s, %s)", queue_code(s), outcome,
			      script_string(request->why ?: "it sets the scene"));
}

void script_touch_register(const struct guest *g, uint32_t msr, uint64_t value)
{
	struct counter c = msr_counter(msr);

	if (c.bit < NR_COUNTER_BITS)
		script.counters_touched |= BIT64(c.bit) & pmu_counter_mask(&g->pmu);
	else if (msr_belongs_to_pmu(msr) && msr != MSR_CORE_PERF_FIXED_CTR_CTRL)
		script.counters_touched |= value & pmu_counter_mask(&g->pmu);
}

void script_add_step(struct queued_step *s)
{
	const struct request *request = &s->request;

	script_use_op(request->op);
	if (op_may_single_step(request->op))
		SCRIPT("%s->may_single_step = true", name_in_reproducer(s->guest));
	if (request->op->access == ACCESS_RDMSR || request->op->access == ACCESS_WRMSR)
		script_touch_register(s->guest, request->ecx, request->value);
	s->name_in_reproducer = SCRIPT_CALL("struct record *", "step", "%s", step_code(s));
}

void script_change_step(const struct queued_step *s)
{
	script_replace(s->name_in_reproducer, step_code(s));
}
