/* SPDX-License-Identifier: GPL-2.0-only */
/* A list of names as a KVM_SET_PMU_EVENT_FILTER: events with unit masks, and fixed counters. */
#ifndef VPMU_SWEEP_KVM_LIST_H
#define VPMU_SWEEP_KVM_LIST_H

#include "events/table.h"
#include "sweep/name_list.h"
#include "util/multimap.h"
#include "vpmu/filter.h"

struct kvm_list {
	const struct event_table *table;
	bool *is_named;		  /* for each event of the table */
	struct multimap by_entry; /* the named events */
	size_t nr_entries;	  /* if more than KVM takes, @filter is incomplete */
	struct filter filter;
};

/* Leaves out the names that @table lacks. */
void kvm_list_build(struct kvm_list *list, const struct name_list *names,
		    const struct event_table *table);
void kvm_list_release(struct kvm_list *list);

bool kvm_list_names(const struct kvm_list *list, const struct table_event *event);
/* The first named event that has the same filter entry as @event, or NULL. */
const struct table_event *kvm_list_match(const struct kvm_list *list,
					 const struct table_event *event);

bool share_filter_entry(const struct table_event *a, const struct table_event *b);
/* "event 0xc4 with unit mask 0x01", or "fixed counter 0". The caller frees it. */
char *describe_filter_entry(const struct table_event *event);

#endif
