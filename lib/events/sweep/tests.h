/* SPDX-License-Identifier: GPL-2.0-only */
/* The sweep's two tests. They are in no list: a case exists only for an event of a given table. */
#ifndef VPMU_SWEEP_TESTS_H
#define VPMU_SWEEP_TESTS_H

#include "events/table.h"
#include "vpmu/test.h"

#define NOT_PROVOKED_REASON "not provoked by this workload"

struct kvm_list;
struct listed_event;

/* A case's args.row. */
struct sweep_case {
	const struct table_event *event;
	/* For sweep_filter_test: */
	const struct kvm_list *list;
	const struct listed_event *listed;
};

extern const struct test sweep_count_test, sweep_filter_test;

#endif
