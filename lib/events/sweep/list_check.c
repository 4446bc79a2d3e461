// SPDX-License-Identifier: GPL-2.0-only
/*
 * Checks a user's allow or deny list for KVM's PMU event filter against a vendor's event table,
 * with no guest: the list's size, unknown names, and entries that do more or less than they say.
 */
#include <inttypes.h>

#include "events/sweep/filter_list.h"

#define MAX_NAMES_SHOWN 8

#define FAIL_CHECK(c, id, ...) fail_check(c, id, __LINE__, __VA_ARGS__)

static void fail_check(struct case_result *c, char *id, int line, char *expected, char *observed)
{
	c->status = STATUS_FAIL;
	c->check = id;
	c->source = pool_printf("%s:%d", __FILE__, line);
	c->expected = expected;
	c->observed = observed;
}

static const char *describe_entry(const struct list_entry *entry)
{
	struct entry_fields f = entry_fields(entry);
	const char *event = TEXT("event 0x%02" PRIx64, f.event);

	if (entry->kind == ENTRY_FIXED && __builtin_popcountll(entry->value) == 1)
		return pool_printf("fixed counter %d", __builtin_ctzll(entry->value));
	if (entry->kind == ENTRY_FIXED)
		return pool_printf("the fixed counters of bitmap 0x%" PRIx64, entry->value);
	if (f.mask == UINT8_MAX)
		return pool_printf("%s with unit mask 0x%02" PRIx64, event, f.match);
	if (!f.mask && !f.match)
		return pool_printf("%s with any unit mask", event);
	return pool_printf("%s with (unit mask & 0x%02" PRIx64 ") == 0x%02" PRIx64, event, f.mask,
			   f.match);
}

/*
 * Returns the names of the table's events that @entry matches, or NULL. With @only_unlisted, it
 * keeps those that the list does not mention and that a guest can use.
 */
static const char *matching_names(const struct filter_list *list, const struct list_entry *entry,
				  bool only_unlisted)
{
	const char *names = NULL;
	size_t count = 0;

	for (const struct listed_event *e = NULL; (e = next_match(list, entry, e));) {
		if (e >= list->events + list->table->nr_events ||
		    (only_unlisted && (e->listed_by || e->is_alias || e->excluded_by ||
				       why_unusable_in_kvm(e->event))))
			continue;
		if (count++ < MAX_NAMES_SHOWN)
			names = names ? pool_printf("%s, %s", names, e->event->name) :
					e->event->name;
	}
	if (count > MAX_NAMES_SHOWN)
		return pool_printf("%s and %zu more", names, count - MAX_NAMES_SHOWN);
	return names;
}

/* Thousands of offcore events have one entry, so @cache keeps the unlisted names for each. */
static void check_name(struct case_result *c, const struct filter_list *list,
		       const struct listed_event *named, struct multimap *cache)
{
	const char *entry = describe_entry(&named->own_entry), *name = named->event->name;
	const char *unlisted = multimap_first(cache, entry);

	if (!unlisted) {
		unlisted = matching_names(list, &named->own_entry, true) ?: "";
		multimap_add(cache, entry, unlisted);
	}
	c->proves = "KVM can filter each listed event apart from the unlisted ones.";
	if (named->excluded_by)
		FAIL_CHECK(c, "list.excluded", pool_printf("no entry excludes %s", entry),
			   pool_printf("line %u does, so listing %s has no effect",
				       named->excluded_by->where.line, name));
	else if (*unlisted)
		FAIL_CHECK(c, "list.shared_entry",
			   pool_printf("no unlisted event shares %s", entry),
			   pool_printf("listing %s also %s %s", name,
				       list->allows ? "allows" : "denies", unlisted));
}

/* Whether some selector matches both @exclusion and an entry that includes the selector. */
static bool excludes_anything(const struct filter_list *list, const struct list_entry *exclusion)
{
	struct entry_fields out = entry_fields(exclusion);

	for_each_item(entry, list->entries, list->nr_entries) {
		struct entry_fields in = entry_fields(entry);

		if ((entry->kind == ENTRY_PLAIN || entry->kind == ENTRY_MASKED) && !in.excludes &&
		    in.event == out.event && !((in.match ^ out.match) & in.mask & out.mask))
			return true;
	}
	/* An event's name in the list also adds an entry, which the exclusion may match. */
	for (const struct listed_event *e = NULL; (e = next_match(list, exclusion, e));)
		if (e->covered_by_name)
			return true;
	return false;
}

/* Whoever writes a number means every event that it matches, so those are noted and do not fail. */
static void check_number(struct case_result *c, const struct filter_list *list,
			 const struct list_entry *entry)
{
	const char *why = why_no_effect(list, entry), *verb = list->allows ? "allows" : "denies";
	bool excludes = entry_fields(entry).excludes;

	c->proves = "Each listed code has an effect in KVM.";
	if (!why && excludes && !excludes_anything(list, entry))
		why = "it excludes nothing that another entry includes";
	if (why)
		FAIL_CHECK(c, "list.void_entry", "an entry that a guest's event can match",
			   pool_printf("%s: %s", entry->text, why));
	else
		c->note = pool_printf(
			"%s %s: %s", excludes ? "excludes" : verb, describe_entry(entry),
			matching_names(list, entry, false) ?: "no event of the table");
}

struct case_result *check_filter_list(const struct filter_list *list)
{
	const struct event_table *table = list->table;
	struct case_result *results = pool_alloc(1 + list->nr_entries, sizeof(*results));
	struct multimap *uncore = index_by_name(table->uncore, table->nr_uncore);
	struct multimap *names = pool_map(), *unlisted = pool_map();
	struct case_result *c = results;

	c->name = LIST_CHECK_PREFIX "-size";
	c->proves = "The list is short enough for KVM.";
	if (list->filter_length > KVM_PMU_EVENT_FILTER_MAX_EVENTS) {
		FAIL_CHECK(c, "list.size",
			   pool_printf("at most %d entries; \"event=CODE,mask=0,match=0\" is one "
				       "for all of an event's unit masks",
				       KVM_PMU_EVENT_FILTER_MAX_EVENTS),
			   pool_printf("%zu", list->filter_length));
		c->where = pool_strdup(list->path);
	}
	for_each_item(entry, list->entries, list->nr_entries) {
		const struct table_event *event = find_event(table, entry->text);

		c++;
		c->name = unique_case_name(names, LIST_CHECK_PREFIX, entry->text);
		c->where = pool_printf("%s:%u", entry->where.file, entry->where.line);
		if (entry->kind != ENTRY_NAME) {
			check_number(c, list, entry);
		} else if (event) {
			check_name(c, list, &list->events[event - table->events], unlisted);
		} else {
			c->proves = "Each listed name is a core event of the table.";
			FAIL_CHECK(c, "list.unknown_name",
				   pool_printf("a core event of %s", table->path),
				   events_in_index(uncore, entry->text).count ?
					   pool_printf("%s is an uncore event", entry->text) :
					   pool_printf("the table has no %s", entry->text));
		}
	}
	return results;
}
