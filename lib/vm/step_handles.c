// SPDX-License-Identifier: GPL-2.0-only
/* What a test may do with a step that it has queued. A stale one is an error, not a wrong value. */
#include "vm/internal.h"

#include "util/array.h"

struct queued_step **live_steps;
size_t nr_live_steps;

struct queued_step *live_step_new(void)
{
	live_steps = grow_array(live_steps, nr_live_steps, sizeof(struct queued_step *));
	return live_steps[nr_live_steps++] = scratch_alloc(sizeof(struct queued_step));
}

struct queued_step *live_step_find(const struct step *step)
{
	for (size_t i = nr_live_steps; i--;)
		if (&live_steps[i]->step == step)
			return live_steps[i];
	test_error(test_current(), "the test used a step of an earlier case or trial");
	return NULL;
}

static const struct queued_step *finished(const struct queued_step *s)
{
	static const struct queued_step nothing;

	if (s && !s->has_run)
		test_error(s->guest->t, "the test read a step (%s, from %s:%d) that has not run",
			   s->request.op->name, s->source.file, s->source.line);
	return s && s->has_run ? s : &nothing;
}

uint64_t step_value(const struct step *step)
{
	script_refuse("it reads a step with step_value(), where a reproducer needs observe_step()");
	return edx_eax(&finished(live_step_find(step))->step);
}

void step_set_value(struct step *step, uint64_t value)
{
	struct queued_step *s = live_step_find(step);

	if (!s)
		return;
	if (s->has_run || s->guest->unfinished) {
		test_error(s->guest->t, "the test changed a step (%s, from %s:%d) that has run",
			   s->request.op->name, s->source.file, s->source.line);
		return;
	}
	s->request.value = value;
	set_edx_eax(step, value);
	if (script_is_on())
		script_change_step(s);
}

static const struct queued_step *run_up_to(const struct step *step)
{
	const struct queued_step *s = live_step_find(step);

	if (s)
		guest_run(s->guest);
	return finished(s);
}

struct quantity observe_step(const struct step *step)
{
	const struct queued_step *s = run_up_to(step);

	return OBSERVED(edx_eax(&s->step), NULL, "value", "edx_eax(%s)", s->name_in_reproducer);
}

struct quantity observe_rax(const struct step *step)
{
	const struct queued_step *s = run_up_to(step);

	return OBSERVED(s->step.rax, NULL, "rax", "%s->step.rax", s->name_in_reproducer);
}

struct quantity observe_rdx(const struct step *step)
{
	const struct queued_step *s = run_up_to(step);

	return OBSERVED(s->step.rdx, NULL, "rdx", "%s->step.rdx", s->name_in_reproducer);
}

struct quantity observe_msr(struct guest *g, uint32_t msr)
{
	return observe_step(expect_rdmsr(g, msr, SUCCEEDS, NULL));
}
