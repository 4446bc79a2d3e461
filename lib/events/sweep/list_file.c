// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads a user's allow or deny list for KVM's PMU event filter from a file of lines or of JSON.
 * Each JSON entry is rewritten as a line would give it, so that one parser serves both.
 */
#include "events/read/files.h"
#include "events/sweep/filter_list.h"

struct list_reader {
	struct filter_list *list;
	const char *action; /* NULL until the list gives it */
	bool has_flags;
	struct multimap *seen; /* the text of each entry so far, in lower case */
};

static bool is_action(const char *word)
{
	return is_one_of(word, "allow", "deny", "KVM_PMU_EVENT_ALLOW", "KVM_PMU_EVENT_DENY");
}

static void add_entry(struct list_reader *r, const char *text, struct location where)
{
	struct list_entry entry = parse_list_entry(text, where);

	if (entry.kind == ENTRY_FLAGS) {
		if (r->has_flags)
			throw_at(where, "flags is given twice");
		r->has_flags = true;
		r->list->is_masked = entry.value;
	} else if (!multimap_claim(r->seen, lower_case(pool_strdup(text)), r)) {
		if (r->list->nr_entries == MAX_LIST_ENTRIES)
			throw_at(where, "more than the limit of %d names and codes",
				 MAX_LIST_ENTRIES);
		pool_append(r->list->entries, r->list->nr_entries, entry);
	}
}

/* Users paste lines from C arrays. Comments become spaces, so that line numbers do not change. */
static void blank_comments(char *text, const char *path)
{
	struct location where = { path, 1 };
	const char *comment_end = text;

	for (char *at = text; *at; at++) {
		if (at >= comment_end && (*at == '#' || after_prefix(at, "//"))) {
			comment_end = strchrnul(at, '\n');
		} else if (at >= comment_end && after_prefix(at, "/*")) {
			comment_end = strstr(at + strlen("/*"), "*/");
			if (!comment_end)
				throw_at(where, "this comment never ends");
			comment_end += strlen("*/");
		}
		if (*at == '\n')
			where.line++;
		else if (at < comment_end)
			*at = ' ';
	}
}

static void read_lines(struct list_reader *r, char *text)
{
	struct line_reader lines = { text, whole_file(r->list->path) };

	blank_comments(text, r->list->path);
	for (char *line; (line = next_line(&lines));) {
		if (has_suffix(line, ","))
			line[strlen(line) - 1] = '\0';
		if (!*tidy_text(line))
			continue;
		if (!r->action && !is_action(line))
			throw_at(lines.where,
				 "the first line must be \"allow\" or \"deny\", not \"%.60s\"",
				 line);
		if (!is_action(line))
			add_entry(r, line, lines.where);
		else if (r->action)
			throw_at(lines.where, "a second \"%s\": KVM takes one list, of one kind",
				 line);
		else
			r->action = line;
	}
	if (!r->action)
		throw_at(whole_file(r->list->path),
			 "empty: a list starts with \"allow\" or \"deny\"");
}

/* {"select": 196, "umask": 1} becomes "select=196,umask=1". */
static void add_json_entry(struct list_reader *r, const struct json_node *node)
{
	const char *line = "";

	if (!json_is_object(node->value)) {
		add_entry(r, json_value_text(node->value), node->where);
		return;
	}
	/* QEMU's "format" key names the kind of entry, which the other keys show anyway. */
	for_each_item(member, node->children, node->nr_children)
		if (strcmp(member->key, "format") != 0 && strlen(line) <= MAX_EVENT_NAME_BYTES)
			line = tidy_text(pool_printf("%s%s%s=%s", line, *line ? "," : "",
						     member->key, json_value_text(member->value)));
	add_entry(r, line, node->where);
}

static const char *json_action(const struct json_node *node)
{
	json_int_t number = json_is_integer(node->value) ? json_integer_value(node->value) : -1;

	if (number == KVM_PMU_EVENT_ALLOW || number == KVM_PMU_EVENT_DENY)
		return number == KVM_PMU_EVENT_ALLOW ? "allow" : "deny";
	if (!is_action(json_string_value(node->value) ?: ""))
		throw_at(node->where, "the action must be \"allow\" or \"deny\", or 0 or 1");
	return json_string_value(node->value);
}

/* The keys are those of struct kvm_pmu_event_filter, or of the kvm-pmu-filter proposed for QEMU. */
static void read_json_member(struct list_reader *r, const struct json_node *node)
{
	const char *key = node->key;
	bool is_bitmap = !strcmp(key, "fixed_counter_bitmap") || !strcmp(key, "x86-fixed-counter");

	if (!strcmp(key, "action")) {
		r->action = json_action(node);
	} else if (!strcmp(key, "events")) {
		if (!json_is_array(node->value))
			throw_at(node->where, "events must be an array");
		for_each_item(entry, node->children, node->nr_children)
			add_json_entry(r, entry);
	} else if (is_bitmap && json_is_object(node->value)) {
		add_json_entry(r, node);
	} else if (is_bitmap || !strcmp(key, "flags")) {
		key = is_bitmap ? "fixed_counter_bitmap" : key;
		add_entry(r, pool_printf("%s=%s", key, json_value_text(node->value)), node->where);
	} else if (strcmp(key, "nevents") != 0 && !is_one_of(key, "pad", "qom-type", "id")) {
		throw_at(
			node->where,
			"unknown key \"%.40s\": a list has action, events, fixed_counter_bitmap and flags",
			key);
	}
}

static void read_json(struct list_reader *r, const char *text)
{
	const struct json_node *root = parse_json_file(text, r->list->path);
	const json_t *nevents = json_object_get(root->value, "nevents");
	size_t count = json_array_size(json_object_get(root->value, "events"));

	for_each_item(member, root->children, root->nr_children)
		read_json_member(r, member);
	/* KVM would read only as many events as "nevents" says. */
	if (nevents && (!json_is_integer(nevents) || (size_t)json_integer_value(nevents) != count))
		throw_at(whole_file(r->list->path),
			 "\"nevents\" must be %zu, the length of \"events\"", count);
	if (!r->action)
		throw_at(whole_file(r->list->path), "the list has no \"action\"");
}

/* With no flags to go by, a number is masked if it has a bit that only a masked entry can have. */
static void classify_numbers(struct filter_list *list, bool has_flags)
{
	const struct list_entry *first_plain = NULL;
	bool has_masked_number = false;

	for_each_item(entry, list->entries, list->nr_entries) {
		if (entry->kind == ENTRY_MASKED && has_flags && !list->is_masked)
			throw_at(entry->where, "a masked entry, but flags is 0");
		if (entry->kind == ENTRY_NUMBER &&
		    (has_flags ? list->is_masked : entry->value >= KVM_PMU_MASKED_ENTRY_EXCLUDE)) {
			entry->kind = ENTRY_MASKED;
			has_masked_number = true;
		} else if (entry->kind == ENTRY_NUMBER) {
			entry->kind = ENTRY_PLAIN;
			first_plain = first_plain ?: entry;
		}
		list->is_masked |= entry->kind == ENTRY_MASKED;
	}
	if (has_masked_number && first_plain)
		complain(
			"%s:%u: warning: %s is taken as a plain entry, but other numbers here are masked entries; if all are, add the line flags=1 (KVM_PMU_EVENT_FLAG_MASKED_EVENTS)",
			list->path, first_plain->where.line, first_plain->text);
}

struct filter_list *read_filter_list(const char *path)
{
	struct list_reader r = { pool_alloc(1, sizeof(*r.list)), .seen = pool_map() };
	char *text = read_table_text(path);

	r.list->path = path;
	if (text[strspn(text, " \t\n")] == '{')
		read_json(&r, text);
	else
		read_lines(&r, text);
	r.list->allows = has_suffix(r.action, "allow");
	classify_numbers(r.list, r.has_flags);
	return r.list;
}
