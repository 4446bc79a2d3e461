/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Short sequences of guest steps that many tests need. A step runs an op, which is a few
 * instructions, in a loop. A meter is one of a guest's counters with the count that it must show.
 */
#ifndef VPMU_X86_STEPS_H
#define VPMU_X86_STEPS_H

#include "vpmu/meter.h"

/* Makes the guest enter @ring, run @op there and return to ring 0. Returns the step of @op. */
const struct step *guest_do_in_ring(struct guest *g, enum ring ring, const struct op *op,
				    uint64_t iterations);
/* Runs a new vCPU once, so that its start-up page faults and sleeps precede a measurement. */
void guest_warm_up(struct guest *g);
/* Makes the guest set the counter's bit in the global control MSR, unless that bit is set. */
void guest_ensure_global_enable(struct guest *g, struct counter c);

/* Tells @m whether its counter must be counting from the latest step on. Touches no register. */
void meter_note_counting(struct meter *m, bool counting);

/* These wrappers make a failure name the caller's line. They need vpmu.h to be included first. */
#ifdef AT_THIS_LINE
#define guest_do_in_ring(...)		AT_THIS_LINE(guest_do_in_ring(__VA_ARGS__))
#define guest_warm_up(...)		AT_THIS_LINE(guest_warm_up(__VA_ARGS__))
#define guest_ensure_global_enable(...) AT_THIS_LINE(guest_ensure_global_enable(__VA_ARGS__))
#endif

#endif
