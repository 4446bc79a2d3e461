/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A sweep runs one test case for each event of a vendor's table. The case compares a guest's count
 * of the event with the host's or, given a filter list, checks that KVM allows or denies the event.
 */
#ifndef VPMU_EVENTS_SWEEP_SWEEP_H
#define VPMU_EVENTS_SWEEP_SWEEP_H

#include "case/plan.h"
#include "events/sweep/filter_list.h"
#include "host/diagnosis.h"

/*
 * "vpmu-check run" does not have these two tests, since they need a table. A case's args.row is a
 * struct table_event for the first, and a struct listed_event for the second.
 */
extern const struct test sweep_count_test, sweep_filter_test;

struct sweep {
	const struct event_table *table;
	struct filter_list *list; /* the user's allow or deny list, or NULL */

	/* sweep_plan() fills the rest. */
	struct case_result *list_results; /* from checking @list without a guest */
	size_t nr_list_results;
	struct plan plan;
};

/*
 * Plans a case for each event that one of @globs selects, by its own name or its case's; or for
 * every event, if there is no glob. Returns the first glob that matches nothing, or NULL.
 */
const char *sweep_plan(struct sweep *sweep, char *const *globs, size_t nr_globs);
/* Returns why a host whose guests have a PMU still cannot run this sweep, or NULL. */
const struct obstacle *sweep_find_obstacle(const struct sweep *sweep, const struct host *host);

#endif
