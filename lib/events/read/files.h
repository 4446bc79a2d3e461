/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds and reads the files of an event table. A function that cannot read one calls throw_at(). */
#ifndef VPMU_EVENTS_READ_FILES_H
#define VPMU_EVENTS_READ_FILES_H

#include <jansson.h>
#include <sys/stat.h>

#include "events/problems.h"

#define MAX_TABLE_FILE_MIB   16
#define MAX_TABLE_LINE_BYTES 4096 /* in the formats that are read line by line */
#define MAX_JSON_DEPTH	     16
#define MAX_JSON_VALUES	     1000000

mode_t file_type(const char *path); /* 0 if there is no such file */
/* False for a folder, and for a pipe or the like, on which reading could wait for ever. */
#define is_plain_file(path) (file_type(path) == S_IFREG)
#define is_folder(path)	    (file_type(path) == S_IFDIR)
const char *join_path(const char *folder, const char *name);
const char *folder_of(const char *path);
/* Returns the name of the file or folder itself, even if @path is "." or a symbolic link. */
const char *real_basename(const char *path);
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

/* A JSON value with its line, which jansson does not keep. */
struct json_node {
	json_t *value;
	const char *key;	    /* NULL unless this is a member of an object */
	struct location where;	    /* for a member, the line of its key */
	struct json_node *children; /* an array's elements or an object's members, in order */
	size_t nr_children;
};

/* Parses @text, which was read from @path, or calls throw_at(). Returns the root. */
struct json_node *parse_json_file(const char *text, const char *path);
/* Returns a string's text, or the JSON of any other value, on one line. */
char *json_value_text(const json_t *value);

#endif
