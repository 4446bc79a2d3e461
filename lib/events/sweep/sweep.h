/* SPDX-License-Identifier: GPL-2.0-only */
/* All the cases of one sweep. */
#ifndef VPMU_SWEEP_H
#define VPMU_SWEEP_H

#include "case/plan.h"
#include "events/sweep/kvm_list.h"
#include "events/sweep/tests.h"
#include "host/diagnosis.h"
#include "results/result.h"

struct sweep {
	const struct event_table *table;
	const struct list_file *file; /* NULL unless this sweep checks a list */
	struct kvm_list list;
	struct run_result list_verdicts; /* only its cases */
	struct sweep_case *rows;
	struct plan plan;
};

/*
 * Plans the events that @selection names, by their own names or their cases'. Returns the first
 * glob that matches nothing, or NULL. Release @sweep either way.
 */
const char *sweep_plan(struct sweep *sweep, const struct event_table *table,
		       const struct list_file *file, const struct selection *selection);
void sweep_release(struct sweep *sweep);

/* Why a host whose guests have a PMU still cannot run this sweep, or NULL. */
const struct obstacle *sweep_find_obstacle(const struct sweep *sweep, const struct host *host);

#endif
