// SPDX-License-Identifier: GPL-2.0-only
/* Handles the paths, folders, text and lines of an event table's files. */
#include "events/read/files.h"

#include <dirent.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdlib.h>

#include "util/escape.h"
#include "util/text_file.h"

mode_t file_type(const char *path)
{
	struct stat status;

	return stat(path, &status) ? 0 : status.st_mode & S_IFMT;
}

const char *join_path(const char *folder, const char *name)
{
	if (!strcmp(folder, "."))
		return name;
	return pool_printf("%s%s%s", folder, has_suffix(folder, "/") ? "" : "/", name);
}

const char *folder_of(const char *path)
{
	return dirname(pool_strdup(path));
}

const char *real_basename(const char *path)
{
	return basename(pool_text(realpath(path, NULL) ?: xstrdup(path)));
}

const char **list_folder(const char *folder, const char *glob)
{
	struct dirent **entries = NULL;
	int nr_entries = scandir(folder, &entries, NULL, alphasort);
	const char **names = NULL;
	size_t count = 0;

	for (int i = 0; i < nr_entries; i++) {
		if (!fnmatch(glob, entries[i]->d_name, FNM_PERIOD | FNM_CASEFOLD))
			pool_append(names, count, pool_strdup(entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	pool_append(names, count, NULL);
	return names;
}

char *read_table_text(const char *path)
{
	struct text_file file;

	/* A table or a mapfile's row may be named "-", which must not wait on standard input. */
	if (!text_file_read(&file, strcmp(path, "-") != 0 ? path : "./-", MAX_TABLE_FILE_MIB))
		throw_at((struct location){ path, file.line }, "%s", pool_text(file.error));
	return pool_text(file.text);
}

char *next_line(struct line_reader *lines)
{
	while (lines->rest) {
		char *line = tidy_text(strsep(&lines->rest, "\n"));

		lines->where.line++;
		if (!*line || *line == '#')
			continue;
		if (strlen(line) > MAX_TABLE_LINE_BYTES)
			throw_at(lines->where, "the line is longer than the limit of %d bytes",
				 MAX_TABLE_LINE_BYTES);
		if (!is_utf8(line))
			throw_at(lines->where, "the line is not UTF-8; save the file as UTF-8");
		return line;
	}
	return NULL;
}
