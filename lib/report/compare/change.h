/* SPDX-License-Identifier: GPL-2.0-only */
/* How one case changed between two results, and whether for the worse. */
#ifndef VPMU_CHANGE_H
#define VPMU_CHANGE_H

#include "results/result.h"

/* In the order of the output. */
enum change_kind {
	CHANGE_REGRESSED,
	CHANGE_ACCEPTED, /* a regression that the user lets through, since it is a known issue */
	CHANGE_FIXED,
	CHANGE_PASS_BECAME_SKIP,
	CHANGE_NO_LONGER_TESTED, /* any other way to go from a verdict on KVM to none */
	CHANGE_MISSING,
	CHANGE_NEW,
	CHANGE_FLAKY,
	CHANGE_OTHER,
	NR_CHANGE_KINDS,
	CHANGE_NONE = NR_CHANGE_KINDS
};

/* In all of these, NULL stands for a case that the result lacks. */

/* It failed at least once. A known issue is still wrong in the guest, whatever a list says. */
bool case_is_wrong(const struct case_result *c);
bool case_judged_kvm(const struct case_result *c);
bool case_got_worse(const struct case_result *old, const struct case_result *new);
/* Of a case that NEW has, and never CHANGE_ACCEPTED. */
enum change_kind classify_change(const struct case_result *old, const struct case_result *new);
/* "pass -> skip: the reason" */
char *describe_change(const struct case_result *old, const struct case_result *new);

/* The number that a failure held to bounds, with those. False if it was within them or had none. */
bool case_missed_bounds(const struct case_result *c, struct measurement *missed);

#endif
