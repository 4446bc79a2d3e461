/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A user's allow or deny list for KVM_SET_PMU_EVENT_FILTER, and what it does to each event of a
 * table. The list's file is either lines of text:
 *
 *	deny			# or "allow"
 *	LONGEST_LAT_CACHE.MISS	# then one entry on each line
 *
 * or JSON: {"action": "deny", "events": ["LONGEST_LAT_CACHE.MISS"]}
 */
#ifndef VPMU_EVENTS_SWEEP_FILTER_LIST_H
#define VPMU_EVENTS_SWEEP_FILTER_LIST_H

#include "events/encoding.h"
#include "results/result.h"
#include "vpmu/filter.h"

#define MAX_LIST_ENTRIES 4096

enum entry_kind {
	ENTRY_NAME,   /* LONGEST_LAT_CACHE.MISS */
	ENTRY_PLAIN,  /* event=0x2e,umask=0x41 */
	ENTRY_MASKED, /* event=0x2e,mask=0xf0,match=0x40 */
	ENTRY_FIXED,  /* fixed2, or fixed_counter_bitmap=0x4 */
	/* These two occur only while the file is being read. */
	ENTRY_NUMBER, /* 0x412e, which becomes plain or masked once the whole list is known */
	ENTRY_FLAGS,  /* flags=1, which sets the filter's flags */
};

struct list_entry {
	enum entry_kind kind;
	uint64_t value;	  /* as KVM_SET_PMU_EVENT_FILTER takes it; 0 for a name */
	const char *text; /* as it was written */
	struct location where;
};

/* A plain or masked entry matches @event with a unit mask U if (U & @mask) == @match. */
struct entry_fields {
	uint64_t event, mask, match;
	bool excludes;
};

/* An event, and what the list does to it. Where several entries apply, it has the first. */
struct listed_event {
	const struct table_event *event;
	const struct filter_list *list;
	struct list_entry own_entry;	    /* the plain or fixed entry that its name stands for */
	const struct list_entry *listed_by; /* its own name, or a number that matches it */
	const struct list_entry *excluded_by; /* a masked entry with the exclude bit */
	/* A listed name with this event select and unit mask, which is all that KVM compares. */
	const struct list_entry *covered_by_name;
	bool is_alias;		   /* it differs from a listed event only in its name */
	struct listed_event *next; /* the next with the same event select */
};

struct filter_list {
	/* read_filter_list() fills these. */
	const char *path;
	bool allows;
	bool is_masked;		    /* the list needs KVM_PMU_EVENT_FLAG_MASKED_EVENTS */
	struct list_entry *entries; /* without repeats, even those that differ in letter case */
	size_t nr_entries;

	/* build_filter() fills the rest. */
	const struct event_table *table;
	/* The table's events, in order, and then one for each number that matches none of those. */
	struct listed_event *events;
	size_t nr_events;
	/* Chains the events by event select. The last chain has the fixed counters' events. */
	struct event_chain {
		struct listed_event *first, *last;
	} chains[MAX_EVENT_SELECT + 2];
	struct filter filter;
	size_t filter_length; /* if this is more than KVM takes, @filter is incomplete */
};

/* These two call throw_at() on any error. */
struct filter_list *read_filter_list(const char *path);
struct list_entry parse_list_entry(const char *text, struct location where);
/* Leaves out the names that @table lacks, and the entries that KVM would refuse or ignore. */
void build_filter(struct filter_list *list, const struct event_table *table);
/* Checks the list with no guest. Returns a result for its size, and then one for each entry. */
struct case_result *check_filter_list(const struct filter_list *list);

/* These three are for entries that are not names. */
struct entry_fields entry_fields(const struct list_entry *entry);
/* Returns why KVM can match no event of a guest with @entry, or NULL. */
const char *why_no_effect(const struct filter_list *list, const struct list_entry *entry);
/* Returns the next event that @entry includes or excludes. An @after of NULL gives the first. */
struct listed_event *next_match(const struct filter_list *list, const struct list_entry *entry,
				const struct listed_event *after);

#endif
