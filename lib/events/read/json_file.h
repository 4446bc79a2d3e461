/* SPDX-License-Identifier: GPL-2.0-only */
/* Parses JSON with jansson, and adds the line of every value, which jansson does not keep. */
#ifndef VPMU_EVENTS_READ_JSON_FILE_H
#define VPMU_EVENTS_READ_JSON_FILE_H

#include <jansson.h>

#include "events/read/files.h"

#define MAX_JSON_DEPTH	16
#define MAX_JSON_VALUES 1000000

struct json_node {
	json_t *value;
	const char *key;	    /* NULL unless this is a member of an object */
	struct location where;	    /* for a member, the line of its key */
	struct json_node *children; /* an array's elements or an object's members, in order */
	size_t nr_children;
};

/* Parses @text, which was read from @path, or calls refuse(). Returns the root. */
struct json_node *parse_json_file(const char *text, const char *path);
/* Frees a file's nodes before the pool would, since a table may have many large files. */
void free_json_file(struct json_node *root);
/* Returns a string's text, or the JSON of any other value, on one line. */
char *json_value_text(const json_t *value);

#endif
