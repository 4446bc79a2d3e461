/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * KVM's software counts on their own. A counter mask that no cycle reaches silences the hardware,
 * and KVM ignores the mask. Where an erratum blurs every exit, only this view of them is exact.
 */
#ifndef VPMU_SOFTWARE_H
#define VPMU_SOFTWARE_H

#include "vpmu/meter.h"

/* Whether this CPU overcounts by an unknown amount, so that a case needs this view as well. */
bool needs_software_view(const struct test_run *t);
/* Whether it does so at VM entries, and not only at exceptions or far branches. */
bool entries_are_blurred(const struct test_run *t);

/* Its account does not apply: judge it with observe_counter() or expect_software_counts(). */
struct meter software_meter(struct guest *g, struct counter c, enum event_id event);
/* For a meter that was started, saw @op @repeats times, and was stopped. */
void expect_software_counts(struct meter *m, const struct op *op, unsigned int repeats,
			    unsigned int each);

#endif
