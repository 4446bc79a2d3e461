// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads the files and folders of JSON event tables. A file of perf's pmu-events is an array of
 * entries. A file of Intel's perfmon is an object with such an array under "Events".
 */
#include <errno.h>
#include <unistd.h>

#include "events/read/reader.h"

/* perfmon keeps other lists under "Events" too. Says what @list is, or NULL if it has events. */
static const char *why_not_events(const struct json_node *list)
{
	json_t *first = json_array_get(list->value, 0);

	for_each_item(entry, list->children, list->nr_children) {
		if (!json_is_object(entry->value))
			return NULL;
		for_each_item(member, entry->children, entry->nr_children)
			if (find_json_key(member->key).name)
				return NULL;
	}
	if (json_object_get(first, "MATRIX_VALUE"))
		return "it lists the bits of the offcore response register";
	if (json_object_get(first, "BitName"))
		return "it lists the bits of one event's unit mask";
	return first ? "no entry has an EventName, or any other key of an event" : NULL;
}

/* Returns the array of a file's events, or NULL for a file that may be passed over. */
static const struct json_node *find_event_list(struct event_table *table,
					       const struct json_node *root, bool found_in_folder)
{
	const struct json_node *list = json_is_array(root->value) ? root : NULL;
	const char *why_not;

	for_each_item(member, root->children, root->nr_children)
		if (member->key && !strcmp(member->key, "Events"))
			list = member;
	if (!list && has_suffix(root->where.file, "metricgroups.json"))
		return NULL;
	if (!list)
		throw_at(root->where,
			 "not an event table: expected an array, or an object with \"Events\"");
	if (!json_is_array(list->value))
		throw_at(list->where, "Events must be an array");
	why_not = why_not_events(list);
	if (why_not && (list == root || !found_in_folder))
		throw_at(list->where, "not an event table: %s", why_not);
	if (why_not) {
		add_finding(&table->findings, "left-out", list->where, NULL,
			    "not an event table: %s", why_not);
		return NULL;
	}
	if (list != root) {
		table->format = TABLE_PERFMON;
		table->whole_model = true;
	}
	return list;
}

static void read_file(struct event_table *table, const char *path, const char *pmu,
		      bool found_in_folder)
{
	char *text = read_table_text(path);
	struct json_node *root = parse_json_file(text, path);
	const struct json_node *list = find_event_list(table, root, found_in_folder);
	struct multimap *reported_keys = pool_map();

	/* A table may have many large files, so each is freed before the pool would free it. */
	pool_free(text);
	for (size_t i = 0; list && i < list->nr_children; i++)
		read_json_entry(table, &list->children[i], pmu, reported_keys);
	pool_free(root->value);
	pool_free(root);
}

void read_json_events(struct event_table *table, const char *path, const char *pmu)
{
	const char **names = list_folder(path, "*.json");

	if (!is_folder(path)) {
		read_file(table, path, pmu, false);
		return;
	}
	if (access(path, R_OK))
		throw_at(whole_file(path), "%s", strerror(errno));
	if (!*names)
		throw_at(whole_file(path),
			 "no event table here: no *.json, mapfile.csv or OProfile events file");
	for (; *names; names++) {
		const char *file = join_path(path, *names);
		size_t before = table->nr_events;

		if (!is_plain_file(file))
			throw_at(whole_file(file), "not a regular file");
		read_file(table, file, pmu, true);
		if (table->format == TABLE_PERFMON && before && table->nr_events > before)
			throw_at(whole_file(path),
				 "each perfmon file here is a table of its own; name one of them");
	}
	table->whole_model = true;
}
