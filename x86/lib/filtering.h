/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks that the filter tests share. */
#ifndef VPMU_FILTERING_H
#define VPMU_FILTERING_H

#include "vpmu/filter.h"
#include "vpmu/meter.h"

/*
 * Sets @filter as a deny list and then as an allow list, measuring @op under each. @named says
 * whether the list names the meter's event; @description completes "under a deny list ".
 */
void expect_filter_both_ways(struct meter *m, struct filter *filter, bool named,
			     const struct op *op, const char *description);

/* For an event whose count cannot be foretold: expects that the counter has moved from 0. */
void expect_counted(struct meter *m, const char *expected);

/* Include this after vpmu.h, so that a failure has the test's line. */
#ifdef AT_THIS_LINE
#define expect_filter_both_ways(...) AT_THIS_LINE(expect_filter_both_ways(__VA_ARGS__))
#define expect_counted(...)	     AT_THIS_LINE(expect_counted(__VA_ARGS__))
#endif

#endif
