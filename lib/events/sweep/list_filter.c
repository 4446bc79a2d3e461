// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turns a user's allow or deny list into the argument of KVM_SET_PMU_EVENT_FILTER, and records
 * which of the list's entries apply to each event of a vendor's table.
 */
#include <inttypes.h>

#include "events/sweep/filter_list.h"

/* A masked entry has its mask in bits 63:56, and its exclude flag in bit 55. */
#define MASKED_ENTRY_BITS BITS(63, 55)

static uint64_t event_and_umask_bits(enum vendor vendor)
{
	return pmu_event_bits(&(struct pmu){ .vendor = vendor });
}

struct entry_fields entry_fields(const struct list_entry *entry)
{
	uint64_t value = entry->value;
	bool masked = entry->kind == ENTRY_MASKED;

	return (struct entry_fields){
		.event = (value & ARCH_PERFMON_EVENTSEL_EVENT) |
			 (value & AMD64_EVENTSEL_EVENT_HIGH) >> AMD_EVENT_HIGH_SHIFT,
		.mask = masked ? value >> KVM_PMU_MASKED_ENTRY_UMASK_MASK_SHIFT : UINT8_MAX,
		.match = (value & ARCH_PERFMON_EVENTSEL_UMASK) >> EVENTSEL_UMASK_SHIFT,
		.excludes = masked && (value & KVM_PMU_MASKED_ENTRY_EXCLUDE),
	};
}

static size_t chain_of(const struct list_entry *entry)
{
	return entry->kind == ENTRY_FIXED ? MAX_EVENT_SELECT + 1 : entry_fields(entry).event;
}

struct listed_event *next_match(const struct filter_list *list, const struct list_entry *entry,
				const struct listed_event *after)
{
	struct listed_event *e = after ? after->next : list->chains[chain_of(entry)].first;
	struct entry_fields fields = entry_fields(entry);

	for (; e; e = e->next)
		if (entry->kind == ENTRY_FIXED ?
			    (e->own_entry.value & entry->value) != 0 :
			    (entry_fields(&e->own_entry).match & fields.mask) == fields.match)
			break;
	return e;
}

const char *why_no_effect(const struct filter_list *list, const struct list_entry *entry)
{
	enum vendor vendor = list->table->vendor;
	uint64_t stray = entry->value & ~event_and_umask_bits(vendor);
	struct entry_fields fields = entry_fields(entry);

	if (entry->kind == ENTRY_FIXED) {
		if (entry->value && vendor == VENDOR_AMD)
			return "AMD has no fixed counters";
		/* Users write all ones to mean every counter, so one real counter is enough. */
		if (!entry->value || (entry->value & LOW_BITS(KVM_MAX_NR_FIXED_COUNTERS)))
			return NULL;
		for_each_item(event, list->table->events, list->table->nr_events)
			if (event->counters.fixed & entry->value)
				return NULL;
		return "neither KVM nor the table has such a fixed counter";
	}
	if (entry->kind == ENTRY_PLAIN && stray)
		return "it has bits beside this vendor's event and unit mask, so KVM ignores it";
	if (stray & ~MASKED_ENTRY_BITS)
		return "it has bits that this vendor's masked entries lack, so KVM refuses the list";
	if (fields.match & ~fields.mask)
		return "its match has bits outside its mask, so no unit mask matches";
	if (vendor == VENDOR_INTEL && !fields.event)
		return "event 0 is perf's name for a fixed counter, which KVM filters by its bitmap";
	return NULL;
}

static void add_event(struct filter_list *list, const struct table_event *event)
{
	struct listed_event *e = &list->events[list->nr_events++];
	bool fixed = !event->counters.gp && event->counters.fixed;
	struct event_chain *chain;

	*e = (struct listed_event){ .event = event, .list = list };
	/* This is the filter entry that would list the event. */
	e->own_entry.kind = fixed ? ENTRY_FIXED : ENTRY_PLAIN;
	e->own_entry.value = fixed ? event->counters.fixed :
				     event_selector(event) & event_and_umask_bits(event->vendor);
	chain = &list->chains[chain_of(&e->own_entry)];
	*(chain->last ? &chain->last->next : &chain->first) = e;
	chain->last = e;
}

/* A number may stand for an event that the table leaves out. A guest can still try that event. */
static void add_event_if_missing(struct filter_list *list, enum entry_kind kind, uint64_t value)
{
	struct table_event *event;

	if (next_match(list, &(struct list_entry){ kind, .value = value }, NULL))
		return;
	event = pool_alloc(1, sizeof(*event));
	*event = (struct table_event){ .pmu = "cpu", .vendor = list->table->vendor };
	if (kind == ENTRY_FIXED) {
		event->counters.fixed = value;
		event->name = pool_printf("raw.fixed%d", __builtin_ctzll(value));
	} else {
		event->counters.gp = ANY_GP_COUNTER;
		event->encoding = encoding_of_selector(value & ~MASKED_ENTRY_BITS);
		event->name = pool_printf("raw.0x%" PRIx64, event_selector(event));
	}
	add_event(list, event);
}

/* @seen holds the values so far: a VMM has no reason to pass one twice. */
static void add_to_filter(struct filter_list *list, const struct list_entry *entry,
			  struct multimap *seen)
{
	uint64_t value = entry->value;

	if (entry->kind == ENTRY_PLAIN && list->is_masked)
		value = masked_entry(value, UINT8_MAX, entry_fields(entry).match, false);
	if (entry->kind == ENTRY_FIXED)
		list->filter.fixed_bitmap |= value;
	else if (!multimap_claim(seen, TEXT("%" PRIx64, value), list) &&
		 ++list->filter_length <= KVM_PMU_EVENT_FILTER_MAX_EVENTS)
		filter_add(&list->filter, value);
}

static void add_number(struct filter_list *list, const struct list_entry *entry,
		       struct multimap *seen)
{
	add_to_filter(list, entry, seen);
	for (struct listed_event *e = NULL; (e = next_match(list, entry, e));) {
		if (entry_fields(entry).excludes)
			e->excluded_by = e->excluded_by ?: entry;
		else
			e->listed_by = e->listed_by ?: entry;
	}
}

/* Two events have the same key if a guest programs them alike. */
static const char *programming_key(const struct listed_event *e)
{
	const struct event_encoding *encoding = &e->event->encoding;

	/* A fixed counter has no selector, and takes only AnyThread. */
	if (e->own_entry.kind == ENTRY_FIXED)
		return pool_printf("fixed %" PRIx64 " %" PRIx64, e->own_entry.value,
				   encoding->field[FIELD_ANY_THREAD]);
	return pool_printf("%s %" PRIx64, encoding_text(*encoding),
			   encoding->field[FIELD_MSR_INDEX]);
}

/* @programmed gains the programming_key() of each event that has this name. */
static void add_name(struct filter_list *list, const struct list_entry *name, struct multimap *seen,
		     struct multimap *programmed)
{
	struct event_set set = find_events(list->table, name->text);

	for_each_item(event, set.events, set.count) {
		struct listed_event *named = &list->events[*event - list->table->events];

		if (named->listed_by && named->listed_by->kind == ENTRY_NAME)
			continue;
		named->listed_by = name;
		add_to_filter(list, &named->own_entry, seen);
		multimap_add(programmed, programming_key(named), named);
		/* Thousands of offcore events share one entry; mark them only once. */
		if (named->covered_by_name && named->own_entry.kind == ENTRY_PLAIN)
			continue;
		for (struct listed_event *e = NULL; (e = next_match(list, &named->own_entry, e));)
			e->covered_by_name = e->covered_by_name ?: name;
	}
}

void build_filter(struct filter_list *list, const struct event_table *table)
{
	struct multimap *seen = pool_map(), *programmed = pool_map();

	list->table = table;
	list->filter.action = list->allows ? KVM_PMU_EVENT_ALLOW : KVM_PMU_EVENT_DENY;
	list->filter.flags = list->is_masked ? KVM_PMU_EVENT_FLAG_MASKED_EVENTS : 0;
	list->events = pool_alloc(table->nr_events + list->nr_entries + KVM_MAX_NR_FIXED_COUNTERS,
				  sizeof(*list->events));
	for_each_item(event, table->events, table->nr_events)
		add_event(list, event);
	for_each_item(entry, list->entries, list->nr_entries) {
		if (entry->kind == ENTRY_NAME || why_no_effect(list, entry))
			continue;
		if (entry->kind != ENTRY_FIXED)
			add_event_if_missing(list, entry->kind, entry->value);
		for (int n = 0; entry->kind == ENTRY_FIXED && n < KVM_MAX_NR_FIXED_COUNTERS; n++)
			if (entry->value & BIT64(n))
				add_event_if_missing(list, ENTRY_FIXED, BIT64(n));
	}
	for_each_item(entry, list->entries, list->nr_entries) {
		if (entry->kind == ENTRY_NAME)
			add_name(list, entry, seen, programmed);
		else if (!why_no_effect(list, entry))
			add_number(list, entry, seen);
	}
	for_each_item(e, list->events, list->nr_events)
		if (e->covered_by_name)
			e->is_alias = multimap_first(programmed, programming_key(e));
}
