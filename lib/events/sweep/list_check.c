// SPDX-License-Identifier: GPL-2.0-only
#include "events/sweep/list_check.h"

#include <stdlib.h>

#include "events/kvm_limits.h"
#include "events/sweep/case_names.h"
#include "results/judge.h"
#include "util/buffer.h"

#define MAX_NAMES_SHOWN 8

#define FAIL_CHECK(c, id) fail_check(c, id, __LINE__)

static void fail_check(struct case_result *c, const char *id, int line)
{
	c->status = STATUS_FAIL;
	c->check = xstrdup(id);
	c->source = xasprintf("%s:%d", __FILE__, line);
}

static struct case_result check_size(const struct kvm_list *list)
{
	struct case_result c = { .name = xstrdup(LIST_CHECK_PREFIX "-size"),
				 .proves = xstrdup("The list is short enough for KVM.") };

	if (list->nr_entries <= KVM_PMU_EVENT_FILTER_MAX_EVENTS)
		return c;
	FAIL_CHECK(&c, "list.size");
	c.expected = xasprintf(
		"at most %d entries; \"event=CODE,mask=0,match=0\" is one for all of an event's unit masks",
		KVM_PMU_EVENT_FILTER_MAX_EVENTS);
	c.observed = xasprintf("%zu", list->nr_entries);
	c.where = xstrdup(list->file->path);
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

/* An event that no guest can use does no harm. */
static bool is_caught_unlisted(const struct listed_event *e)
{
	return !e->listed_by && !e->is_alias_of_listed && !e->excluded_by &&
	       !why_unusable_in_kvm(&e->event);
}

/* The names of the table's events that @entry matches and that @keep, if given, keeps; or NULL. */
static char *matching_names(const struct kvm_list *list, const struct list_entry *entry,
			    bool (*keep)(const struct listed_event *))
{
	struct buffer buffer;
	size_t count = 0;
	char *text;

	buffer_open(&buffer);
	for (size_t i = 0; i < list->table->nr_events; i++) {
		const struct listed_event *e = &list->events[i];

		if (entry_matches(entry, e) && (!keep || keep(e)) && count++ < MAX_NAMES_SHOWN)
			fprintf(buffer.file, "%s%s", count > 1 ? ", " : "", e->event.name);
	}
	if (count > MAX_NAMES_SHOWN)
		fprintf(buffer.file, " and %zu more", count - MAX_NAMES_SHOWN);
	text = buffer_close(&buffer);
	if (count)
		return text;
	free(text);
	return NULL;
}

static const char *verb_of(const struct kvm_list *list)
{
	return list->file->allows ? "allows" : "denies";
}

static struct case_result check_name(const struct kvm_list *list, const struct listed_event *named)
{
	char *unlisted = matching_names(list, &named->own, is_caught_unlisted);
	char *entry = describe_entry(&named->own);
	struct case_result c = {
		.proves = xstrdup("KVM can filter each listed event apart from the unlisted ones."),
	};

	if (named->excluded_by) {
		FAIL_CHECK(&c, "list.excluded");
		c.expected = xasprintf("no entry excludes %s", entry);
		c.observed = xasprintf("line %u does, so listing %s has no effect",
				       named->excluded_by->where.line, named->event.name);
	} else if (unlisted) {
		FAIL_CHECK(&c, "list.shared_entry");
		c.expected = xasprintf("no unlisted event shares %s", entry);
		c.observed = xasprintf("listing %s also %s %s", named->event.name, verb_of(list),
				       unlisted);
	}
	free(unlisted);
	free(entry);
	return c;
}

/* Whether some selector matches both @exclusion and an entry that includes it. */
static bool excludes_anything(const struct kvm_list *list, const struct list_entry *exclusion)
{
	struct entry_fields out = entry_fields(exclusion);

	for (size_t i = 0; i < list->file->count; i++) {
		const struct list_entry *entry = &list->file->entries[i];
		struct entry_fields in = entry_fields(entry);

		if ((entry->kind == ENTRY_PLAIN || entry->kind == ENTRY_MASKED) &&
		    !entry_excludes(entry) && in.event == out.event &&
		    !((in.match ^ out.match) & in.mask & out.mask))
			return true;
	}
	for (size_t i = 0; i < list->nr_events; i++)
		if (list->events[i].caught_by && entry_matches(exclusion, &list->events[i]))
			return true;
	return false;
}

/* A code says what it means, so the events that share it are only noted. */
static struct case_result check_code(const struct kvm_list *list, const struct list_entry *entry)
{
	struct case_result c = { .proves = xstrdup("Each listed code has an effect in KVM.") };
	const char *why_void = why_entry_is_void(list, entry);
	char *meaning, *names;

	if (!why_void && entry_excludes(entry) && !excludes_anything(list, entry))
		why_void = "it excludes nothing that another entry includes";
	if (why_void) {
		FAIL_CHECK(&c, "list.void_entry");
		c.expected = xstrdup("an entry that a guest's event can match");
		c.observed = xasprintf("%s: %s", entry->text, why_void);
		return c;
	}
	meaning = describe_entry(entry);
	names = matching_names(list, entry, NULL);
	c.note = xasprintf("%s %s: %s", entry_excludes(entry) ? "excludes" : verb_of(list), meaning,
			   names ?: "no event of the table");
	free(meaning);
	free(names);
	return c;
}

static struct case_result check_entry(const struct kvm_list *list, const struct list_entry *entry)
{
	const struct table_event *event;

	if (entry->kind != ENTRY_NAME)
		return check_code(list, entry);
	event = event_table_find(list->table, entry->text, NULL);
	return event ? check_name(list, &list->events[event - list->table->events]) :
		       unknown_name(list->table, entry->text);
}

void check_list(const struct kvm_list *list, struct run_result *verdicts)
{
	struct case_result c = check_size(list);
	struct case_namer namer = { 0 };

	run_result_add_case(verdicts, &c);
	for (size_t i = 0; i < list->file->count; i++) {
		const struct list_entry *entry = &list->file->entries[i];

		c = check_entry(list, entry);
		c.name = case_name_for(&namer, LIST_CHECK_PREFIX, entry->text);
		c.where = xasprintf("%s:%u", entry->where.file, entry->where.line);
		run_result_add_case(verdicts, &c);
	}
	case_namer_release(&namer);
}
