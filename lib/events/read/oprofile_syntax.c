// SPDX-License-Identifier: GPL-2.0-only
/* Reads the "include:" lines and the "key:value" words that both of OProfile's files have. */
#include <sys/stat.h>

#include "events/read/oprofile.h"

struct includes {
	struct oprofile *reader;
	const char *name; /* "events" or "unit_masks", which is the file to read in each folder */
	oprofile_parser *parse_line;
	struct multimap *visited; /* by device and inode, a bool: is the file still being read? */
};

/* Returns the folder above @folder, spelled without ".." where that is sure to mean the same. */
static const char *parent_folder(const char *folder)
{
	const char *slash = strrchr(folder, '/');
	struct stat status;

	if (slash && slash != folder && slash[1] && slash[1] != '.' && !lstat(folder, &status) &&
	    !S_ISLNK(status.st_mode))
		return pool_printf("%.*s", (int)(slash - folder), folder);
	return join_path(folder, "..");
}

/*
 * OProfile looks for "i386/arch_perfmon" from its events folder, two above the table. A table
 * that was copied out of that tree may have what it includes beside it instead.
 */
static const char *find_included(const struct includes *includes, const char *target,
				 struct location where)
{
	const char *parent = parent_folder(includes->reader->table->path);
	const char *folders[] = {
		join_path(parent_folder(parent), target),
		join_path(parent, target),
		join_path(parent, basename(target)),
	};

	for_each_item(folder, folders, COUNT_OF(folders))
		if (*target && is_plain_file(join_path(*folder, includes->name)))
			return join_path(*folder, includes->name);
	throw_at(where, "cannot include \"%.100s\": no such folder has a file \"%s\"", target,
		 includes->name);
}

/* Reads @path once, however many files include it. */
static void visit_file(struct includes *includes, const char *path, struct location from,
		       unsigned int depth)
{
	bool *in_progress = pool_alloc(1, sizeof(bool));
	const bool *earlier;
	struct line_reader lines = { .where = whole_file(path) };
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		throw_at(lines.where, "missing: an OProfile table has both events and unit_masks");
	earlier = multimap_claim(includes->visited,
				 xasprintf("%lu %lu", status.st_dev, status.st_ino), in_progress);
	if (earlier && *earlier)
		throw_at(from, "include loop: %s is already being read", path);
	if (earlier)
		return;
	if (depth > MAX_INCLUDE_DEPTH)
		throw_at(from, "includes are nested deeper than the limit of %d",
			 MAX_INCLUDE_DEPTH);
	if (includes->visited->keys.count > 1 + MAX_INCLUDED_FILES)
		throw_at(from, "more than the limit of %d included files", MAX_INCLUDED_FILES);

	*in_progress = true;
	lines.rest = read_table_text(path);
	for (char *line; (line = next_line(&lines));) {
		const char *target = after_prefix(line, "include:");

		if (target)
			visit_file(includes,
				   find_included(includes, target + (*target == ' '), lines.where),
				   lines.where, depth + 1);
		else
			includes->parse_line(includes->reader, line, lines.where);
	}
	*in_progress = false;
}

void read_oprofile_file(struct oprofile *reader, const char *name, oprofile_parser *parse_line)
{
	struct includes includes = { reader, name, parse_line, pool_map() };
	const char *path = join_path(reader->table->path, name);

	visit_file(&includes, path, whole_file(path), 0);
}

void read_oprofile_tags(struct oprofile *reader, char *words, const struct oprofile_tag *tags,
			size_t nr_tags, struct location where)
{
	while (words) {
		char *value = strsep(&words, " "), *key = strsep(&value, ":");
		size_t i = 0;

		while (i < nr_tags && strcasecmp(tags[i].key, key) != 0)
			i++;
		if (!value || !*value)
			throw_at(where, "expected key:value, but found \"%.40s\"", key);
		if (i == nr_tags)
			add_warning(&reader->table->findings, "unknown-key", where, NULL,
				    "unknown key \"%.60s\"", key);
		else if (*tags[i].value)
			throw_at(where, "\"%s:\" is given twice", tags[i].key);
		else
			*tags[i].value = value;
	}
	for_each_item(tag, tags, nr_tags)
		if (tag->required && !*tag->value)
			throw_at(where, "the line has no \"%s:\"", tag->key);
}
