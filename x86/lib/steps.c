// SPDX-License-Identifier: GPL-2.0-only
/*
 * Short sequences of guest steps that many tests need. A step runs an op, which is a few
 * instructions, in a loop. Steps are queued, and guest_run() runs the queue. A meter is one of a
 * guest's counters with the count that it must show.
 */
#include "steps.h"

const struct step *guest_do_in_ring(struct guest *g, enum ring ring, const struct op *op,
				    uint64_t iterations)
{
	const struct step *step;

	guest_enter_ring(g, ring);
	step = guest_do(g, op, iterations);
	guest_enter_ring(g, RING_KERNEL);
	return step;
}

void guest_warm_up(struct guest *g)
{
	guest_do(g, &op_loop, 1);
	guest_run(g);
}

void guest_ensure_global_enable(struct guest *g, struct counter c)
{
	/* With no global control MSR, every counter is taken to be globally enabled. */
	if (!guest_globally_enabled(g, c))
		guest_set_global_enable(g, c, true);
}

/* This updates only the expected count, after the guest started or stopped the counter itself. */
void meter_note_counting(struct meter *m, bool counting)
{
	if (counting)
		meter_note_started(m);
	else
		meter_note_stopped(m);
}
