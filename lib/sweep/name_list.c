// SPDX-License-Identifier: GPL-2.0-only
#include "sweep/name_list.h"

#include <stdlib.h>
#include <string.h>

#include "events/read/files.h"
#include "events/table.h"
#include "events/text.h"
#include "util/array.h"
#include "util/multimap.h"

struct list_reader {
	struct name_list *list;
	bool has_action;
	struct multimap seen;
};

static bool take_action(struct list_reader *r, const char *word, struct location where,
			char **error)
{
	r->list->allows = !strcasecmp(word, "allow");
	r->has_action = r->list->allows || !strcasecmp(word, "deny");
	return r->has_action ||
	       fail_at(error, where, "the first line must be \"allow\" or \"deny\", not \"%.60s\"",
		       word);
}

static bool check_name(const char *name, struct location where, char **error)
{
	if (!strcasecmp(name, "allow") || !strcasecmp(name, "deny"))
		return fail_at(error, where, "a second \"%s\": KVM takes one list, of one kind",
			       name);
	if (strpbrk(name, " ,;"))
		return fail_at(error, where, "give one event name a line, not \"%.60s\"", name);
	if (strlen(name) > MAX_EVENT_NAME_BYTES)
		return fail_at(error, where, "the name is longer than the limit of %d bytes",
			       MAX_EVENT_NAME_BYTES);
	return true;
}

static bool take_name(struct list_reader *r, const char *name, struct location where, char **error)
{
	struct name_list *list = r->list;

	if (multimap_claim(&r->seen, lower_case(xstrdup(name)), list))
		return true;
	if (list->count == MAX_LISTED_NAMES)
		return fail_at(error, where, "more than the limit of %d names", MAX_LISTED_NAMES);
	list->names = grow_array(list->names, list->count, sizeof(*list->names));
	list->names[list->count++] = (struct listed_name){ xstrdup(name), where };
	return true;
}

static bool parse_line(void *context, char *line, struct location where, char **error)
{
	struct list_reader *r = context;
	const char *word = tidy_text(strsep(&line, "#"));

	if (!r->has_action)
		return take_action(r, word, where, error);
	return check_name(word, where, error) && take_name(r, word, where, error);
}

bool name_list_read(struct name_list *list, const char *path, char **error)
{
	struct list_reader reader = { .list = list };
	bool ok;

	*list = (struct name_list){ .path = path };
	ok = read_table_lines(path, parse_line, &reader, error);
	multimap_clear(&reader.seen);
	if (ok && !reader.has_action)
		return fail_at(error, whole_file(path),
			       "empty: a list starts with \"allow\" or \"deny\"");
	return ok;
}

void name_list_release(struct name_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->names[i].name);
	free(list->names);
	*list = (struct name_list){ 0 };
}
