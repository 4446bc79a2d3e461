// SPDX-License-Identifier: GPL-2.0-only
#include "sweep/list_check.h"

#include <stdlib.h>

#include "events/kvm_limits.h"
#include "sweep/case_names.h"
#include "util/buffer.h"

#define MAX_NAMES_SHOWN 8

#define FAIL_CHECK(c, id) fail_check(c, id, __LINE__)

static void fail_check(struct case_result *c, const char *id, int line)
{
	c->status = STATUS_FAIL;
	c->check = xstrdup(id);
	c->source = xasprintf("%s:%d", __FILE__, line);
}

static struct case_result check_size(const struct name_list *names, const struct kvm_list *list)
{
	struct case_result c = { .name = xstrdup("sweep.list-size"),
				 .proves = xstrdup("The list is short enough for KVM.") };

	if (list->nr_entries <= KVM_PMU_EVENT_FILTER_MAX_EVENTS)
		return c;
	FAIL_CHECK(&c, "list.size");
	c.expected = xasprintf("at most %d pairs of event and unit mask",
			       KVM_PMU_EVENT_FILTER_MAX_EVENTS);
	c.observed = xasprintf("%zu", list->nr_entries);
	c.where = xstrdup(names->path);
	return c;
}

static struct case_result unknown_name(const struct event_table *table, const char *name)
{
	bool is_uncore = event_table_find_uncore(table, name);
	struct case_result c = {
		.proves = xstrdup("Each listed name is a core event of the table."),
		.expected = xasprintf("a core event of %s", table->path),
		.observed = is_uncore ? xasprintf("%s is an uncore event", name) :
					xasprintf("the table has no %s", name),
	};

	FAIL_CHECK(&c, "list.unknown_name");
	return c;
}

/* The unlisted events that @event's entry also catches, or NULL. Unusable ones do no harm. */
static char *unlisted_with_same_entry(const struct kvm_list *list, const struct table_event *event)
{
	const struct table_event *events = list->table->events;
	struct buffer buffer;
	size_t count = 0;
	char *text;

	buffer_open(&buffer);
	for (const struct table_event *e = events; e < events + list->table->nr_events; e++) {
		if (kvm_list_names(list, e) || !share_filter_entry(e, event) ||
		    why_unusable_in_kvm(e))
			continue;
		if (count++ < MAX_NAMES_SHOWN)
			fprintf(buffer.file, "%s%s", count > 1 ? ", " : "", e->name);
	}
	if (count > MAX_NAMES_SHOWN)
		fprintf(buffer.file, " and %zu more", count - MAX_NAMES_SHOWN);
	text = buffer_close(&buffer);
	if (count)
		return text;
	free(text);
	return NULL;
}

static struct case_result check_entry_not_shared(const struct kvm_list *list,
						 const struct table_event *event)
{
	const char *verb = list->filter.action == KVM_PMU_EVENT_ALLOW ? "allows" : "denies";
	char *unlisted = unlisted_with_same_entry(list, event);
	char *entry = describe_filter_entry(event);
	struct case_result c = {
		.proves = xstrdup("KVM can filter each listed event apart from the unlisted ones."),
	};

	if (unlisted) {
		FAIL_CHECK(&c, "list.shared_entry");
		c.expected = xasprintf("no unlisted event shares %s", entry);
		c.observed = xasprintf("listing %s also %s %s", event->name, verb, unlisted);
	}
	free(unlisted);
	free(entry);
	return c;
}

void check_list(const struct name_list *names, const struct kvm_list *list,
		struct run_result *verdicts)
{
	struct case_result c = check_size(names, list);
	struct case_namer namer = { 0 };

	run_result_add_case(verdicts, &c);
	for (size_t i = 0; i < names->count; i++) {
		const struct listed_name *listed = &names->names[i];
		const struct table_event *event = event_table_find(list->table, listed->name, NULL);

		c = event ? check_entry_not_shared(list, event) :
			    unknown_name(list->table, listed->name);
		c.name = case_name_for(&namer, "sweep.list", listed->name);
		c.where = xasprintf("%s:%u", listed->where.file, listed->where.line);
		run_result_add_case(verdicts, &c);
	}
	case_namer_release(&namer);
}
