// SPDX-License-Identifier: GPL-2.0-only
/* Handles the names of a table's events, and looks up events and their attributes. */
#include "events/table.h"

/* This has no "-", so no event's own name can equal a name that was given a number. */
#define CASE_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_."

char *normalize_event_name(const char *name)
{
	char *normal = lower_case(pool_strdup(name));

	for (char *c = normal; (c = strpbrk(c, ".:"));)
		*c = '_';
	return normal;
}

char *unique_case_name(struct multimap *used, const char *test, const char *event)
{
	char *name = lower_case(pool_printf("%s.%s", test, event));
	size_t uses;

	for (char *c = name; *c; c++)
		if (!strchr(CASE_NAME_CHARACTERS, *c))
			*c = '_';
	/* normalize_event_name() turns "." into "_", as KTAP does. */
	uses = multimap_add(used, normalize_event_name(name), NULL);
	return uses == 1 ? name : pool_printf("%s-%zu", name, uses);
}

struct multimap *index_by_name(const struct table_event *events, size_t count)
{
	struct multimap *index = pool_map();

	for_each_item(event, events, count) {
		char *name = normalize_event_name(event->name);

		multimap_add(index, name, event);
		/* OProfile's NAME.MASK is also found as NAME, if MASK is the default unit mask. */
		for (size_t end = strlen(name); event->is_default_mask && end--;) {
			name[end] = '\0';
			if (event->name[end] == '.')
				multimap_add(index, name, event);
		}
	}
	return index;
}

struct event_set events_in_index(const struct multimap *index, const char *name)
{
	const struct multimap_queue *queue = multimap_find(index, normalize_event_name(name));

	if (!queue)
		return (struct event_set){ 0 };
	return (struct event_set){ (const struct table_event **)queue->items, queue->nr_added };
}

/* Returns the events of @set that @compare finds to have @name or, if none has, all of @set. */
static struct event_set narrow(struct event_set set, const char *name,
			       int (*compare)(const char *, const char *))
{
	struct event_set equal = { 0 };

	for (size_t i = 0; i < set.count; i++)
		if (!compare(set.events[i]->name, name))
			pool_append(equal.events, equal.count, set.events[i]);
	return equal.count ? equal : set;
}

struct event_set find_events(const struct event_table *table, const char *name)
{
	struct event_set set = narrow(events_in_index(table->by_name, name), name, strcasecmp);

	/* OProfile's Sandy Bridge has an INST_RETIRED and an inst_retired, which differ. */
	return table->format == TABLE_OPROFILE ? narrow(set, name, strcmp) : set;
}

const struct table_event *find_event(const struct event_table *table, const char *name)
{
	struct event_set set = find_events(table, name);

	return set.count ? set.events[0] : NULL;
}

struct location event_location(const struct table_event *event, enum event_field field)
{
	return event->where[event->where[field].file ? field : FIELD_NAME];
}

const char *event_attribute(const struct table_event *event, const char *key)
{
	for_each_item(attribute, event->attributes, event->nr_attributes)
		if (!strcmp(attribute->key, key))
			return attribute->value;
	return NULL;
}

bool is_hybrid_pmu(const char *pmu)
{
	return !strncmp(pmu, "cpu_", strlen("cpu_"));
}
