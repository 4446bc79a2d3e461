// SPDX-License-Identifier: GPL-2.0-only
/*
 * Compares two event tables: pairs each old event with a new one, and lists how the two differ.
 * It compares the encodings as the files give them, not what perf would program.
 * What two formats merely spell differently is not a change.
 */
#include "events/diff.h"

#include <stdlib.h>

#include "events/encoding.h"
#include "util/buffer.h"

/* What two events must share to be paired. */
enum {
	SAME_NAME = 1 << 0,
	SAME_ENCODING = 1 << 1,
	SAME_TEXT = 1 << 2,
};

struct comparison {
	const struct event_table *old, *new;
	bool by_pmu;
	bool oprofile_with_json; /* they write names, texts and fixed counters differently */
	bool linux_with_perfmon; /* Intel's script makes Linux's tables from perfmon's */
	bool *old_is_paired;
	const struct table_event **partners; /* the old event for each new one, or NULL */
	struct table_diff diff;
};

bool descriptions_equal(const char *a, const char *b)
{
	return !strcmp(a, b) || !strcmp(without_full_stop(a), without_full_stop(b));
}

const char *event_full_text(const struct table_event *event)
{
	return *event->detail ? event->detail : event->brief;
}

/* Replaces each @from in @text, ignoring case. */
static const char *replace(const char *text, const char *from, const char *to)
{
	struct buffer buffer;

	if (!strcasestr(text, from))
		return text;
	buffer_open(&buffer);
	for (const char *found; (found = strcasestr(text, from)); text = found + strlen(from))
		fprintf(buffer.file, "%.*s%s", (int)(found - text), text, to);
	fputs(text, buffer.file);
	return pool_text(buffer_close(&buffer));
}

/* Rewrites a description as Intel's script does when it makes Linux's table from perfmon's. */
static const char *description_in_linux(const char *text)
{
	const char *end;

	text = replace(replace(text, "\u00ae", "(R)"), "\u2122", "(TM)");
	text = replace(replace(text, "\ufeff", ""), "???", "?");
	if (!strcmp(text, "tbd") || !strcmp(text, "0"))
		return "";
	end = strstr(text, "Available PDIST counters:");
	return without_full_stop(end ? pool_printf("%.*s", (int)(end - text), text) : text);
}

/* The script leaves out a detailed description that the brief one contains. */
static const char *both_descriptions_in_linux(const struct table_event *event)
{
	const char *brief = description_in_linux(event->brief);
	const char *detail = description_in_linux(event->detail);

	return pool_printf("%s\n%s", brief, strstr(brief, detail) ? "" : detail);
}

static const char *comparable_name(const struct comparison *c, const struct table_event *event)
{
	const char *name = event->name;

	if (c->linux_with_perfmon) {
		name = replace(name, "OFFCORE_RESPONSE_0", "OFFCORE_RESPONSE");
		name = replace(replace(name, ":request=", "."), ":response=", ".");
	}
	return c->oprofile_with_json ? normalize_event_name(name) : lower_case(pool_strdup(name));
}

/* Two events have the same key if they share all that @same asks for. */
static const char *pairing_key(const struct comparison *c, const struct table_event *event,
			       unsigned int same)
{
	/* OProfile has no fixed counters, so it gives their events the encodings that perf uses. */
	struct event_encoding encoding = c->oprofile_with_json ? event->encoding : event->in_file;

	return pool_printf("%s\n%s\n%s\n%s", c->by_pmu ? event->pmu : "",
			   same & SAME_NAME ? comparable_name(c, event) : "",
			   same & SAME_ENCODING ? encoding_text(encoding) : "",
			   same & SAME_TEXT ? without_full_stop(event->brief) : "");
}

static void pair_events(struct comparison *c, unsigned int same)
{
	const struct table_event *old = c->old->events, *new = c->new->events;
	struct multimap *unpaired = pool_map();

	for (size_t i = 0; i < c->old->nr_events; i++)
		if (!c->old_is_paired[i])
			multimap_add(unpaired, pairing_key(c, &old[i], same), &old[i]);
	for (size_t i = 0; i < c->new->nr_events; i++) {
		if (!c->partners[i])
			c->partners[i] = multimap_take(unpaired, pairing_key(c, &new[i], same));
		if (c->partners[i])
			c->old_is_paired[c->partners[i] - old] = true;
	}
}

static bool described_alike(const struct comparison *c, const struct table_event *a,
			    const struct table_event *b)
{
	if (c->linux_with_perfmon)
		return !strcmp(both_descriptions_in_linux(a), both_descriptions_in_linux(b));
	/* OProfile has one text for an event, which may be either of JSON's two. */
	if (c->oprofile_with_json)
		return descriptions_equal(a->brief, b->brief) ||
		       descriptions_equal(a->brief, event_full_text(b)) ||
		       descriptions_equal(event_full_text(a), b->brief);
	return descriptions_equal(a->brief, b->brief) &&
	       descriptions_equal(event_full_text(a), event_full_text(b));
}

static bool same_counters(const struct comparison *c, struct event_counters a,
			  struct event_counters b)
{
	/* OProfile knows no fixed counters, and often leaves the others to CPUID. */
	if (c->oprofile_with_json)
		return a.gp == ANY_GP_COUNTER || b.gp == ANY_GP_COUNTER || !a.gp || !b.gp ||
		       a.gp == b.gp;
	return (a.gp == b.gp && a.fixed == b.fixed) || !c->old->lists_counters ||
	       !c->new->lists_counters;
}

/* OProfile has no attributes, and Intel's script copies only these to Linux. */
static bool both_formats_have(const struct comparison *c, const char *key)
{
	if (c->linux_with_perfmon)
		return is_one_of(key, "EventCode", "MSRIndex", "SampleAfterValue", "Data_LA",
				 "Deprecated", "Errata", "PEBS");
	return !c->oprofile_with_json;
}

static void add_change(struct comparison *c, enum change_kind kind, const struct table_event *old,
		       const struct table_event *new, const char *key)
{
	pool_append(c->diff.changes, c->diff.nr_changes,
		    (struct event_change){ kind, old, new, key });
}

static void compare_pair(struct comparison *c, const struct table_event *old,
			 const struct table_event *new)
{
	size_t earlier_changes = c->diff.nr_changes;

	if (strcmp(comparable_name(c, old), comparable_name(c, new)) != 0)
		add_change(c, CHANGE_RENAMED, old, new, NULL);
	if (!encodings_equal(old->in_file, new->in_file) &&
	    !(c->oprofile_with_json && encodings_equal(old->encoding, new->encoding)))
		add_change(c, CHANGE_REENCODED, old, new, NULL);
	if (!described_alike(c, old, new))
		add_change(c, CHANGE_REDESCRIBED, old, new, NULL);
	if (!same_counters(c, old->counters, new->counters))
		add_change(c, CHANGE_REASSIGNED, old, new, NULL);
	for_each_item(a, old->attributes, old->nr_attributes)
		if (both_formats_have(c, a->key) && !event_attribute(new, a->key))
			add_change(c, CHANGE_REANNOTATED, old, new, a->key);
	for_each_item(a, new->attributes, new->nr_attributes)
		if (both_formats_have(c, a->key) &&
		    strcasecmp(event_attribute(old, a->key) ?: "", a->value) != 0)
			add_change(c, CHANGE_REANNOTATED, old, new, a->key);
	c->diff.nr_unchanged += c->diff.nr_changes == earlier_changes;
}

static int compare_changes(const void *left, const void *right)
{
	const struct event_change *a = left, *b = right;
	const struct table_event *x = a->new ?: a->old, *y = b->new ?: b->old;

	if (a->kind != b->kind)
		return a->kind < b->kind ? -1 : 1;
	if (x != y)
		return strcasecmp(x->name, y->name) ?: (x > y) - (x < y);
	return strcmp(a->key ?: "", b->key ?: "");
}

struct table_diff diff_tables(const struct event_table *old, const struct event_table *new,
			      bool by_pmu)
{
	bool has_oprofile = old->format == TABLE_OPROFILE || new->format == TABLE_OPROFILE;
	struct comparison c = {
		.old = old,
		.new = new,
		.by_pmu = by_pmu,
		.oprofile_with_json = old->format != new->format &&has_oprofile,
		.linux_with_perfmon = old->format != new->format && !has_oprofile,
		.old_is_paired = pool_alloc(old->nr_events, sizeof(bool)),
		.partners = pool_alloc(new->nr_events, sizeof(const struct table_event *)),
	};

	/* The surest pairs come first, so that a guess cannot take an event from one of them. */
	pair_events(&c, SAME_NAME | SAME_ENCODING);
	pair_events(&c, SAME_NAME);
	pair_events(&c, SAME_ENCODING | SAME_TEXT);
	pair_events(&c, SAME_ENCODING);
	for (size_t i = 0; i < new->nr_events; i++) {
		if (c.partners[i])
			compare_pair(&c, c.partners[i], &new->events[i]);
		else
			add_change(&c, CHANGE_ADDED, NULL, &new->events[i], NULL);
	}
	for (size_t i = 0; i < old->nr_events; i++)
		if (!c.old_is_paired[i])
			add_change(&c, CHANGE_REMOVED, &old->events[i], NULL, NULL);
	if (c.diff.nr_changes)
		qsort(c.diff.changes, c.diff.nr_changes, sizeof(*c.diff.changes), compare_changes);
	return c.diff;
}
