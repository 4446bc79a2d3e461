/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * KVM's software counts on their own. A counter mask that no cycle reaches silences the hardware,
 * and KVM ignores the mask. Where an erratum blurs every exit, only this view of them is exact.
 */
#ifndef VPMU_SOFTWARE_H
#define VPMU_SOFTWARE_H

#include "vpmu/meter.h"

/* Whether this CPU overcounts by an unknown amount, so that a case needs this view as well. */
bool cpu_overcount_varies(const struct test_run *t);
/* Whether it does so at VM entries, and not only at exceptions or far branches. */
bool vm_entry_overcount_varies(const struct test_run *t);

/* Its account does not apply: judge it with observe_counter() or expect_kvm_increments(). */
struct meter meter_of_kvm_increments(struct guest *g, struct counter c, enum event_id event);
/* For a meter that was started, saw @op @repeats times, and was stopped. */
void expect_kvm_increments(struct meter *m, const struct op *op, unsigned int repeats,
			   unsigned int each);

/* Include this after vpmu.h, so that a failure has the test's line. */
#ifdef AT_THIS_LINE
#define meter_of_kvm_increments(...) AT_THIS_LINE(meter_of_kvm_increments(__VA_ARGS__))
#define expect_kvm_increments(...)   AT_THIS_LINE(expect_kvm_increments(__VA_ARGS__))
#endif

#endif
