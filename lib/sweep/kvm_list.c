// SPDX-License-Identifier: GPL-2.0-only
#include "sweep/kvm_list.h"

#include <inttypes.h>
#include <stdlib.h>

#include "events/encoding.h"

/* These are filtered by their counter's bit, and take no entry. */
static bool is_fixed_only(const struct table_event *event)
{
	return !event->counters.gp && event->counters.fixed;
}

static uint64_t entry_of(const struct table_event *event)
{
	return event_selector(event) & pmu_event_bits(&(struct pmu){ .vendor = event->vendor });
}

bool share_filter_entry(const struct table_event *a, const struct table_event *b)
{
	if (is_fixed_only(a) != is_fixed_only(b))
		return false;
	return is_fixed_only(a) ? a->counters.fixed & b->counters.fixed :
				  entry_of(a) == entry_of(b);
}

/* A value that is too wide for its field is cut, as it is in the selector. */
static uint64_t field_in_selector(const struct table_event *event, enum event_field field)
{
	return event->encoding.field[field] & event_field_max(field, event->vendor);
}

char *describe_filter_entry(const struct table_event *event)
{
	if (is_fixed_only(event))
		return xasprintf("fixed counter %d", __builtin_ctz(event->counters.fixed));
	return xasprintf("event 0x%02" PRIx64 " with unit mask 0x%02" PRIx64,
			 field_in_selector(event, FIELD_CODE),
			 field_in_selector(event, FIELD_UMASK));
}

static void add_event(struct kvm_list *list, const struct table_event *event)
{
	list->is_named[event - list->table->events] = true;
	if (multimap_claim(&list->by_entry, describe_filter_entry(event), event))
		return;
	if (is_fixed_only(event))
		list->filter.fixed_bitmap |= event->counters.fixed;
	else if (++list->nr_entries <= KVM_PMU_EVENT_FILTER_MAX_EVENTS)
		filter_add(&list->filter, entry_of(event));
}

void kvm_list_build(struct kvm_list *list, const struct name_list *names,
		    const struct event_table *table)
{
	*list = (struct kvm_list){ .table = table,
				   .is_named = xcalloc(table->nr_events, sizeof(bool)),
				   .filter.action = names->allows ? KVM_PMU_EVENT_ALLOW :
								    KVM_PMU_EVENT_DENY };
	for (size_t i = 0; i < names->count; i++) {
		const struct table_event *event = NULL;

		while ((event = event_table_find(table, names->names[i].name, event)))
			add_event(list, event);
	}
}

void kvm_list_release(struct kvm_list *list)
{
	multimap_clear(&list->by_entry);
	free(list->is_named);
}

bool kvm_list_names(const struct kvm_list *list, const struct table_event *event)
{
	return list->is_named[event - list->table->events];
}

const struct table_event *kvm_list_match(const struct kvm_list *list,
					 const struct table_event *event)
{
	char *key = describe_filter_entry(event);
	const struct table_event *listed = multimap_first(&list->by_entry, key);

	free(key);
	return listed;
}
