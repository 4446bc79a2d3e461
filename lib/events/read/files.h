/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds and reads the files of an event table. A function that cannot read one calls refuse(). */
#ifndef VPMU_EVENTS_READ_FILES_H
#define VPMU_EVENTS_READ_FILES_H

#include "events/problems.h"

#define MAX_TABLE_FILE_MIB   16
#define MAX_TABLE_LINE_BYTES 4096 /* in the formats that are read line by line */

/* False for a folder, and for a pipe or the like, on which reading could wait for ever. */
bool is_plain_file(const char *path);
bool is_folder(const char *path);
const char *join_path(const char *folder, const char *name);
const char *folder_of(const char *path);
/* Returns the name of the file or folder itself, even if @path is "." or a symbolic link. */
const char *real_name(const char *path);
/* Returns the sorted names in @folder that match @glob in any case, followed by NULL. */
const char **list_folder(const char *folder, const char *glob);

/* Returns the file's text, with no byte order mark and with "\n" ending its lines. */
char *read_table_text(const char *path);

/* Starts as { text, whole_file(path) }. */
struct line_reader {
	char *rest;
	struct location where; /* the line that was returned last */
};

/* Returns the next line that is neither blank nor a "#" comment, after tidy_text(); or NULL. */
char *next_line(struct line_reader *lines);

#endif
