/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Checks that the tests of KVM_SET_PMU_EVENT_FILTER share. A meter is one of a guest's counters
 * together with the count that it must show, and an op is a few instructions for the guest to run.
 */
#ifndef VPMU_X86_FILTER_CHECKS_H
#define VPMU_X86_FILTER_CHECKS_H

#include "vpmu/filter.h"
#include "vpmu/meter.h"

/* Whether a filter's entries, or its bitmap for a fixed counter, cover the counter under test. */
enum filter_match {
	FILTER_DOES_NOT_MATCH,
	FILTER_MATCHES,
};

/*
 * Installs @filter as a deny list and then as an allow list, and runs a loop of @op under each. The
 * counter must count in one of the two runs and stay at 0 in the other; @match decides which. A
 * failure's message has @description after the words "under a deny list".
 */
void expect_as_deny_and_allow_list(struct meter *m, struct filter *filter, enum filter_match match,
				   const struct op *op, const char *description);

/* Expects a count above 0, for an event whose count cannot be predicted. */
void expect_nonzero_count(struct meter *m, const char *expected);

/* These wrappers make a failure name the caller's line. They need vpmu.h to be included first. */
#ifdef AT_THIS_LINE
#define expect_as_deny_and_allow_list(...) AT_THIS_LINE(expect_as_deny_and_allow_list(__VA_ARGS__))
#define expect_nonzero_count(...)	   AT_THIS_LINE(expect_nonzero_count(__VA_ARGS__))
#endif

#endif
