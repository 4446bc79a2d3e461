// SPDX-License-Identifier: GPL-2.0-only
/* perf's pmu-events files and folders, and Intel's perfmon files, which have the same keys. */
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "events/read/files.h"
#include "events/read/json_entry.h"
#include "events/read/reader.h"
#include "events/text.h"

static bool read_entries(struct event_table *table, const char *path, json_t *array,
			 const struct json_place *place, char **error)
{
	json_t *object;
	size_t i;

	if (!json_is_array(array))
		return fail_at(error, ((struct location){ path, place->line }),
			       "Events must be an array");
	place = first_child(place);
	json_array_foreach(array, i, object) {
		if (!read_json_entry(table, path, object, place, error))
			return false;
		place = next_sibling(place);
	}
	return true;
}

static bool read_document(struct event_table *table, const char *path, const struct json_file *file,
			  char **error)
{
	const struct json_place *place = first_child(file->places);
	const char *key;
	json_t *value;

	if (json_is_array(file->root))
		return read_entries(table, path, file->root, file->places, error);
	json_object_foreach(file->root, key, value) {
		if (!strcmp(key, "Events")) {
			table->format = TABLE_PERFMON;
			table->whole_model = true;
			return read_entries(table, path, value, place, error);
		}
		place = next_sibling(place);
	}
	return has_suffix(path, "metricgroups.json") ||
	       fail_at(error, ((struct location){ path, file->places->line }),
		       "not an event table: expected an array, or an object with \"Events\"");
}

static bool read_file(struct event_table *table, const char *path, char **error)
{
	struct json_file file;
	bool ok;

	if (!json_file_read(&file, path, error))
		return false;
	ok = read_document(table, path, &file, error);
	json_file_release(&file);
	return ok;
}

static bool read_file_of_folder(struct event_table *table, const char *name, char **error)
{
	const char *path = table_own_string(table, join_path(table->path, name));
	size_t earlier_events = table->nr_events;

	if (!is_plain_file(path))
		return fail_at(error, whole_file(path), "not a regular file");
	if (!read_file(table, path, error))
		return false;
	if (table->format == TABLE_PERFMON && earlier_events && table->nr_events > earlier_events)
		return fail_at(error, whole_file(table->path),
			       "each perfmon file here is a table of its own; name one of them");
	return true;
}

static int is_json_name(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && has_suffix(entry->d_name, ".json");
}

bool folder_has_json(const char *path)
{
	DIR *folder = opendir(path);
	const struct dirent *entry;
	bool found = false;

	if (!folder)
		return false;
	while (!found && (entry = readdir(folder)))
		found = is_json_name(entry);
	closedir(folder);
	return found;
}

static bool read_folder(struct event_table *table, char **error)
{
	struct dirent **names;
	int count = scandir(table->path, &names, is_json_name, alphasort);
	bool ok = true;

	if (count < 0)
		return fail_at(error, whole_file(table->path), "%s", strerror(errno));
	for (int i = 0; i < count; i++) {
		ok = ok && read_file_of_folder(table, names[i]->d_name, error);
		free(names[i]);
	}
	free(names);
	table->whole_model = true;
	if (!count)
		return fail_at(
			error, whole_file(table->path),
			"no event table here: no *.json, mapfile.csv or OProfile events file");
	return ok;
}

/* Intel lists the counters and names its events in capitals; AMD does neither. */
static enum vendor guess_vendor(const struct event_table *table)
{
	size_t like_intel = 0;

	for (size_t i = 0; i < table->nr_events; i++)
		like_intel += table->events[i].where[FIELD_COUNTERS].file ||
			      isupper((unsigned char)table->events[i].name[0]);
	if (table->format == TABLE_PERFMON || 2 * like_intel >= table->nr_events)
		return VENDOR_INTEL;
	return VENDOR_AMD;
}

bool read_json_table(struct event_table *table, char **error)
{
	table->format = TABLE_PERF;
	if (is_folder(table->path) ? !read_folder(table, error) :
				     !read_file(table, table->path, error))
		return false;
	if (table->vendor == VENDOR_UNKNOWN)
		table->vendor = guess_vendor(table);
	if (table->vendor == VENDOR_INTEL)
		apply_intel_conventions(table);
	return true;
}
