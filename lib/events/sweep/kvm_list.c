// SPDX-License-Identifier: GPL-2.0-only
#include "events/sweep/kvm_list.h"

#include <inttypes.h>
#include <stdlib.h>

#include "events/encoding.h"
#include "events/kvm_limits.h"
#include "util/array.h"
#include "util/multimap.h"

#define MASKED_ENTRY_BITS BITS(63, 55)

static uint64_t event_and_umask_bits(enum vendor vendor)
{
	return pmu_event_bits(&(struct pmu){ .vendor = vendor });
}

static struct list_entry entry_for_event(const struct table_event *event)
{
	if (!event->counters.gp && event->counters.fixed)
		return (struct list_entry){ .kind = ENTRY_FIXED, .value = event->counters.fixed };
	return (struct list_entry){
		.kind = ENTRY_PLAIN,
		.value = event_selector(event) & event_and_umask_bits(event->vendor),
	};
}

struct entry_fields entry_fields(const struct list_entry *entry)
{
	struct event_encoding encoding = encoding_of_selector(entry->value);

	return (struct entry_fields){
		.event = encoding.field[FIELD_CODE],
		.match = encoding.field[FIELD_UMASK],
		.mask = entry->kind == ENTRY_MASKED ?
				entry->value >> KVM_PMU_MASKED_ENTRY_UMASK_MASK_SHIFT :
				UINT8_MAX,
	};
}

bool entry_excludes(const struct list_entry *entry)
{
	return entry->kind == ENTRY_MASKED && (entry->value & KVM_PMU_MASKED_ENTRY_EXCLUDE);
}

bool entry_matches(const struct list_entry *entry, const struct listed_event *event)
{
	uint64_t compared = event_and_umask_bits(VENDOR_AMD);

	if (entry->kind == ENTRY_FIXED || event->own.kind == ENTRY_FIXED)
		return entry->kind == event->own.kind && (entry->value & event->own.value);
	if (entry->kind == ENTRY_MASKED)
		compared &= ~((~entry->value >> KVM_PMU_MASKED_ENTRY_UMASK_MASK_SHIFT)
			      << EVENTSEL_UMASK_SHIFT);
	return (event->own.value & compared) == (entry->value & ~MASKED_ENTRY_BITS);
}

char *describe_entry(const struct list_entry *entry)
{
	struct entry_fields f = entry_fields(entry);

	if (entry->kind == ENTRY_FIXED && __builtin_popcountll(entry->value) == 1)
		return xasprintf("fixed counter %d", __builtin_ctzll(entry->value));
	if (entry->kind == ENTRY_FIXED)
		return xasprintf("the fixed counters of bitmap 0x%" PRIx64, entry->value);
	if (f.mask == UINT8_MAX)
		return xasprintf("event 0x%02" PRIx64 " with unit mask 0x%02" PRIx64, f.event,
				 f.match);
	if (!f.mask && !f.match)
		return xasprintf("event 0x%02" PRIx64 " with any unit mask", f.event);
	return xasprintf("event 0x%02" PRIx64 " with (unit mask & 0x%02" PRIx64 ") == 0x%02" PRIx64,
			 f.event, f.mask, f.match);
}

static const char *why_bitmap_is_void(const struct event_table *table, uint64_t bitmap)
{
	uint64_t present = LOW_BITS(KVM_MAX_NR_FIXED_COUNTERS);

	if (table->vendor == VENDOR_AMD)
		return "AMD has no fixed counters";
	for (size_t i = 0; i < table->nr_events; i++)
		present |= table->events[i].counters.fixed;
	/* One is enough, since a bitmap of all ones is a way to say all. */
	return bitmap & present ? NULL : "neither KVM nor the table has such a fixed counter";
}

const char *why_entry_is_void(const struct kvm_list *list, const struct list_entry *entry)
{
	enum vendor vendor = list->table->vendor;
	uint64_t stray = entry->value & ~event_and_umask_bits(vendor);
	struct entry_fields f = entry_fields(entry);

	if (entry->kind == ENTRY_FIXED)
		return entry->value ? why_bitmap_is_void(list->table, entry->value) : NULL;
	if (entry->kind == ENTRY_PLAIN && stray)
		return "it has bits beside this vendor's event and unit mask, so KVM ignores it";
	if (entry->kind == ENTRY_MASKED && (stray & ~MASKED_ENTRY_BITS))
		return "it has bits that this vendor's masked entries lack, so KVM refuses the list";
	if (f.match & ~f.mask)
		return "its match has bits outside its mask, so no unit mask matches";
	if (vendor == VENDOR_INTEL && !f.event)
		return "event 0 is perf's name for a fixed counter, which KVM filters by its bitmap";
	return NULL;
}

static void add_event(struct kvm_list *list, const struct table_event *event)
{
	list->events = grow_array(list->events, list->nr_events, sizeof(*list->events));
	list->events[list->nr_events++] =
		(struct listed_event){ .event = *event, .own = entry_for_event(event) };
}

/* Tables leave events out, which is one reason to give a code. A guest can still try it. */
static void add_event_if_missing(struct kvm_list *list, struct list_entry entry)
{
	struct table_event event = { .pmu = "cpu", .vendor = list->table->vendor };

	for (size_t i = 0; i < list->nr_events; i++)
		if (entry_matches(&entry, &list->events[i]))
			return;
	if (entry.kind == ENTRY_FIXED) {
		event.counters.fixed = entry.value;
		event.name = xasprintf("raw.fixed%d", __builtin_ctzll(entry.value));
	} else {
		event.counters.gp = ANY_GP_COUNTER;
		event.encoding = encoding_of_selector(entry.value & ~MASKED_ENTRY_BITS);
		event.name = xasprintf("raw.0x%" PRIx64, event_selector(&event));
	}
	add_event(list, &event);
}

static void add_missing_events(struct kvm_list *list, const struct list_entry *entry)
{
	if (entry->kind == ENTRY_NAME || why_entry_is_void(list, entry))
		return;
	if (entry->kind != ENTRY_FIXED) {
		add_event_if_missing(list, *entry);
		return;
	}
	for (unsigned int n = 0; n < KVM_MAX_NR_FIXED_COUNTERS; n++)
		if (entry->value & BIT64(n))
			add_event_if_missing(list,
					     (struct list_entry){ ENTRY_FIXED, .value = BIT64(n) });
}

/* @seen holds the values so far: a VMM has no reason to pass one twice. */
static void add_to_filter(struct kvm_list *list, const struct list_entry *entry,
			  struct multimap *seen)
{
	uint64_t value = entry->value;

	if (entry->kind == ENTRY_FIXED) {
		list->filter.fixed_bitmap |= value;
		return;
	}
	if (entry->kind == ENTRY_PLAIN && list->file->is_masked)
		value = masked_entry(value, UINT8_MAX, entry_fields(entry).match, false);
	if (!multimap_claim(seen, xasprintf("%" PRIx64, value), list) &&
	    ++list->nr_entries <= KVM_PMU_EVENT_FILTER_MAX_EVENTS)
		filter_add(&list->filter, value);
}

static void add_code(struct kvm_list *list, const struct list_entry *entry, struct multimap *seen)
{
	add_to_filter(list, entry, seen);
	for (struct listed_event *e = list->events; e < list->events + list->nr_events; e++) {
		const struct list_entry **by =
			entry_excludes(entry) ? &e->excluded_by : &e->listed_by;

		if (!*by && entry_matches(entry, e))
			*by = entry;
	}
}

/* Of two events with one entry. A fixed counter has no selector, and takes only AnyThread. */
static bool are_programmed_alike(const struct listed_event *a, const struct listed_event *b)
{
	const struct event_encoding *first = &a->event.encoding, *second = &b->event.encoding;

	if (a->own.kind == ENTRY_FIXED)
		return first->field[FIELD_ANY_THREAD] == second->field[FIELD_ANY_THREAD];
	return encodings_equal(first, second);
}

static void add_name(struct kvm_list *list, const struct list_entry *name, struct multimap *seen)
{
	const struct table_event *event = NULL;

	while ((event = event_table_find(list->table, name->text, event))) {
		struct listed_event *named = &list->events[event - list->table->events];

		if (named->listed_by && named->listed_by->kind == ENTRY_NAME)
			continue;
		named->listed_by = name;
		add_to_filter(list, &named->own, seen);
		for (size_t i = 0; i < list->nr_events; i++) {
			struct listed_event *e = &list->events[i];

			if (!entry_matches(&named->own, e))
				continue;
			e->caught_by = e->caught_by ?: name;
			e->is_alias_of_listed |= are_programmed_alike(e, named);
		}
	}
}

void kvm_list_build(struct kvm_list *list, const struct list_file *file,
		    const struct event_table *table)
{
	struct multimap seen = { 0 };

	*list = (struct kvm_list){
		.file = file,
		.table = table,
		.filter.action = file->allows ? KVM_PMU_EVENT_ALLOW : KVM_PMU_EVENT_DENY,
		.filter.flags = file->is_masked ? KVM_PMU_EVENT_FLAG_MASKED_EVENTS : 0,
	};
	for (size_t i = 0; i < table->nr_events; i++)
		add_event(list, &table->events[i]);
	for (size_t i = 0; i < file->count; i++)
		add_missing_events(list, &file->entries[i]);
	for (const struct list_entry *e = file->entries; e < file->entries + file->count; e++) {
		if (e->kind == ENTRY_NAME)
			add_name(list, e, &seen);
		else if (!why_entry_is_void(list, e))
			add_code(list, e, &seen);
	}
	multimap_clear(&seen);
}

void kvm_list_release(struct kvm_list *list)
{
	for (size_t i = 0; i < list->nr_events; i++)
		if (i >= list->table->nr_events)
			free((char *)list->events[i].event.name);
	free(list->events);
}
