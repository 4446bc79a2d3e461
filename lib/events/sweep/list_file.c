// SPDX-License-Identifier: GPL-2.0-only
#include "events/sweep/list_file.h"

#include <stdlib.h>
#include <string.h>

#include "events/read/files.h"
#include "events/read/json_file.h"
#include "events/text.h"
#include "util/array.h"
#include "util/buffer.h"
#include "util/multimap.h"
#include "vpmu/filter.h"

struct list_reader {
	struct list_file *list;
	bool has_action, has_flags;
	struct multimap seen;
	char **error;
};

static bool is_action(const char *word, const char *action)
{
	return !strcasecmp(after_prefix(word, "KVM_PMU_EVENT_") ?: word, action);
}

static bool take_action(struct list_reader *r, const char *word)
{
	r->list->allows = is_action(word, "allow");
	r->has_action = r->list->allows || is_action(word, "deny");
	return r->has_action;
}

static bool take_flags(struct list_reader *r, const struct list_entry *flags)
{
	if (r->has_flags)
		return fail_at(r->error, flags->where, "flags is given twice");
	r->has_flags = true;
	r->list->is_masked = flags->value;
	return true;
}

/* Takes over @text. */
static bool take_entry(struct list_reader *r, char *text, struct location where)
{
	struct list_entry entry = { .text = text, .where = where };
	struct list_file *list = r->list;
	bool ok = list_entry_parse(&entry, r->error);

	if (ok && entry.kind == ENTRY_FLAGS) {
		ok = take_flags(r, &entry);
	} else if (ok && !multimap_claim(&r->seen, lower_case(xstrdup(text)), list)) {
		list->entries = grow_array(list->entries, list->count, sizeof(*list->entries));
		list->entries[list->count++] = entry;
		return list->count <= MAX_LIST_ENTRIES ||
		       fail_at(r->error, where, "more than the limit of %d names and codes",
			       MAX_LIST_ENTRIES);
	}
	free(text);
	return ok;
}

/* Lines may come from an array in C. Their numbers stay as they are. */
static bool blank_comments(struct list_reader *r, char *text)
{
	struct location where = { r->list->path, 1 };
	const char *comment_end = text;

	for (char *at = text; *at; at++) {
		if (at >= comment_end && (*at == '#' || after_prefix(at, "//"))) {
			comment_end = strchrnul(at, '\n');
		} else if (at >= comment_end && after_prefix(at, "/*")) {
			comment_end = strstr(at + strlen("/*"), "*/");
			if (!comment_end)
				return fail_at(r->error, where, "this comment never ends");
			comment_end += strlen("*/");
		}
		if (*at == '\n')
			where.line++;
		else if (at < comment_end)
			*at = ' ';
	}
	return true;
}

static char *without_last_comma(char *line)
{
	if (has_suffix(line, ","))
		line[strlen(line) - 1] = '\0';
	return tidy_text(line);
}

static bool parse_line(void *context, char *line, struct location where, char **error)
{
	struct list_reader *r = context;
	const char *word = without_last_comma(line);

	if (!*word)
		return true;
	if (!r->has_action)
		return take_action(r, word) ||
		       fail_at(error, where,
			       "the first line must be \"allow\" or \"deny\", not \"%.60s\"", word);
	if (is_action(word, "allow") || is_action(word, "deny"))
		return fail_at(error, where, "a second \"%s\": KVM takes one list, of one kind",
			       word);
	return take_entry(r, xstrdup(word), where);
}

/* What a line would say for @value: {"select": 196, "umask": 1} is "select=196,umask=1". */
static char *json_as_line(json_t *value)
{
	const char *key, *separator = "";
	struct buffer buffer;
	json_t *member;

	if (!json_is_object(value))
		return json_value_text(value);
	buffer_open(&buffer);
	json_object_foreach(value, key, member) {
		char *text = json_value_text(member);

		/* The other keys say what QEMU's "format" does. */
		if (strcmp(key, "format") != 0) {
			fprintf(buffer.file, "%s%s=%s", separator, key, text);
			separator = ",";
		}
		free(text);
	}
	return tidy_text(buffer_close(&buffer));
}

static bool take_json_events(struct list_reader *r, json_t *events, const struct json_place *place)
{
	json_t *event;
	size_t i;

	place = first_child(place);
	json_array_foreach(events, i, event) {
		if (!take_entry(r, json_as_line(event),
				(struct location){ r->list->path, place->line }))
			return false;
		place = next_sibling(place);
	}
	return true;
}

static bool take_json_action(struct list_reader *r, json_t *value, struct location where)
{
	const char *word = json_string_value(value) ?: "";

	if (json_is_integer(value) && json_integer_value(value) == KVM_PMU_EVENT_ALLOW)
		word = "allow";
	if (json_is_integer(value) && json_integer_value(value) == KVM_PMU_EVENT_DENY)
		word = "deny";
	return take_action(r, word) ||
	       fail_at(r->error, where, "the action must be \"allow\" or \"deny\", or 0 or 1");
}

/* Of struct kvm_pmu_event_filter, or of the kvm-pmu-filter object proposed for QEMU. */
static bool take_json_member(struct list_reader *r, const char *key, json_t *value,
			     const struct json_place *place)
{
	struct location where = { r->list->path, place->line };
	bool is_bitmap = !strcmp(key, "fixed_counter_bitmap") || !strcmp(key, "x86-fixed-counter");

	if (!strcmp(key, "action"))
		return take_json_action(r, value, where);
	if (!strcmp(key, "events"))
		return json_is_array(value) ? take_json_events(r, value, place) :
					      fail_at(r->error, where, "events must be an array");
	if (is_bitmap && json_is_object(value))
		return take_entry(r, json_as_line(value), where);
	if (is_bitmap || !strcmp(key, "flags")) {
		char *text = json_value_text(value);
		char *line = xasprintf("%s=%s", is_bitmap ? "fixed_counter_bitmap" : key, text);

		free(text);
		return take_entry(r, line, where);
	}
	return !strcmp(key, "nevents") || !strcmp(key, "pad") || !strcmp(key, "qom-type") ||
	       !strcmp(key, "id") ||
	       fail_at(r->error, where,
		       "unknown key \"%.40s\": a list has action, events, fixed_counter_bitmap and flags",
		       key);
}

/* KVM would read only as many as "nevents" says. */
static bool counts_its_events(struct list_reader *r, const json_t *root)
{
	const json_t *claimed = json_object_get(root, "nevents");
	size_t count = json_array_size(json_object_get(root, "events"));

	return !claimed ||
	       (json_is_integer(claimed) && (size_t)json_integer_value(claimed) == count) ||
	       fail_at(r->error, whole_file(r->list->path),
		       "\"nevents\" must be %zu, the length of \"events\"", count);
}

static bool parse_json(struct list_reader *r, const char *text)
{
	const struct json_place *place;
	struct json_file file;
	const char *key;
	json_t *value;
	bool ok = true;

	if (!json_file_parse(&file, text, r->list->path, r->error))
		return false;
	place = first_child(file.places);
	json_object_foreach(file.root, key, value) {
		ok = ok && take_json_member(r, key, value, place);
		place = next_sibling(place);
	}
	ok = ok && counts_its_events(r, file.root);
	json_file_release(&file);
	return ok && (r->has_action ||
		      fail_at(r->error, whole_file(r->list->path), "the list has no \"action\""));
}

/* With no flags to go by, a number is masked if it has a bit that only a masked entry can have. */
static bool settle_kinds(struct list_reader *r)
{
	struct list_file *list = r->list;
	const struct list_entry *plain_number = NULL;
	bool has_masked_number = false, by_flags = list->is_masked;

	for (struct list_entry *e = list->entries; e < list->entries + list->count; e++) {
		if (e->kind == ENTRY_MASKED && r->has_flags && !by_flags)
			return fail_at(r->error, e->where, "a masked entry, but flags is 0");
		if (e->kind == ENTRY_NUMBER) {
			bool masked =
				r->has_flags ? by_flags : e->value >= KVM_PMU_MASKED_ENTRY_EXCLUDE;

			e->kind = masked ? ENTRY_MASKED : ENTRY_PLAIN;
			has_masked_number |= masked;
			plain_number = plain_number ?: masked ? NULL : e;
		}
		list->is_masked |= e->kind == ENTRY_MASKED;
	}
	list->doubtful = has_masked_number ? plain_number : NULL;
	return true;
}

bool list_file_read(struct list_file *list, const char *path, char **error)
{
	struct list_reader reader = { .list = list, .error = error };
	char *text = read_table_text(path, error);
	bool ok;

	*list = (struct list_file){ .path = path };
	if (!text)
		return false;
	ok = text[strspn(text, " \t\n")] == '{' ?
		     parse_json(&reader, text) :
		     blank_comments(&reader, text) &&
			     parse_table_lines(text, path, parse_line, &reader, error);
	free(text);
	multimap_clear(&reader.seen);
	if (ok && !reader.has_action)
		return fail_at(error, whole_file(path),
			       "empty: a list starts with \"allow\" or \"deny\"");
	return ok && settle_kinds(&reader);
}

void list_file_release(struct list_file *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->entries[i].text);
	free(list->entries);
	*list = (struct list_file){ 0 };
}
