/* SPDX-License-Identifier: GPL-2.0-only */
/* An operator's list as a KVM_SET_PMU_EVENT_FILTER, and what it means for each event of a table. */
#ifndef VPMU_SWEEP_KVM_LIST_H
#define VPMU_SWEEP_KVM_LIST_H

#include "events/sweep/list_file.h"
#include "events/table.h"
#include "vpmu/filter.h"

struct listed_event {
	struct table_event event;
	struct list_entry
		own; /* what naming it adds to a filter: a plain entry, or a fixed counter */
	/* Each is the first such entry, or NULL. */
	const struct list_entry *listed_by; /* its own name, or a code that matches it */
	const struct list_entry *caught_by; /* a name whose entry matches it, its own or not */
	const struct list_entry *excluded_by;
	bool is_alias_of_listed; /* a guest programs it just as it does a named event */
};

struct kvm_list {
	const struct list_file *file;
	const struct event_table *table;
	/* The table's, in order; then one for each code or fixed counter that matches none of
	 * those. */
	struct listed_event *events;
	size_t nr_events;
	size_t nr_entries; /* if more than KVM takes, @filter is incomplete */
	struct filter filter;
};

/* Leaves out the names that @table lacks, and the entries that KVM would refuse or ignore. */
void kvm_list_build(struct kvm_list *list, const struct list_file *file,
		    const struct event_table *table);
void kvm_list_release(struct kvm_list *list);

/* Why no guest's event can match an entry that is not a name, or NULL. */
const char *why_entry_is_void(const struct kvm_list *list, const struct list_entry *entry);
bool entry_excludes(const struct list_entry *entry);
/* Whether an entry that is not a name applies to @event, be it to include or to exclude. */
bool entry_matches(const struct list_entry *entry, const struct listed_event *event);
/* Such as "event 0xc4 with unit mask 0x01", or "fixed counter 0". The caller frees it. */
char *describe_entry(const struct list_entry *entry);

/* Of a plain or a masked entry. A plain one has a mask of all ones. */
struct entry_fields {
	uint64_t event, mask, match;
};

struct entry_fields entry_fields(const struct list_entry *entry);

#endif
