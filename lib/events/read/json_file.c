// SPDX-License-Identifier: GPL-2.0-only
/* Parses a JSON file within limits on its size and depth, and finds the line of every value. */
#include "events/read/files.h"

struct node_builder {
	const char *path;
	unsigned int *lines; /* one for each value, in the order of the text */
	size_t nr_lines;
	struct json_node *unused_nodes;
};

/* Moves from a string's opening quote to its last character. */
static const char *skip_string(const char *c)
{
	for (c++;; c += 2) {
		c += strcspn(c, "\"\\\n");
		if (*c == '"')
			return c;
		if (*c != '\\' || !c[1] || c[1] == '\n')
			return c - 1;
	}
}

/* This runs before jansson, to enforce the limits. So it accepts any text, valid or not. */
static void find_lines(struct node_builder *builder, const char *text)
{
	struct location where = { builder->path, 1 };
	bool value_is_due = true;
	unsigned int depth = 0;

	for (const char *c = text; *c; c++) {
		where.line += *c == '\n';
		if (*c == ' ' || *c == '\t' || *c == '\n')
			continue;
		if (*c == ']' || *c == '}') {
			if (!depth--)
				return;
		} else if (value_is_due) {
			if (builder->nr_lines == MAX_JSON_VALUES)
				throw_at(where, "more than the limit of %d values",
					 MAX_JSON_VALUES);
			pool_append(builder->lines, builder->nr_lines, where.line);
		}
		if ((*c == '[' || *c == '{') && depth++ == MAX_JSON_DEPTH)
			throw_at(where, "nested deeper than the limit of %d", MAX_JSON_DEPTH);
		value_is_due = *c == '[' || *c == '{' || *c == ',';
		if (*c == '"')
			c = skip_string(c);
	}
}

/* jansson walks arrays and objects in the order of the text, so each node takes the next line. */
static void fill_node(struct node_builder *builder, struct json_node *node, const char *key,
		      json_t *value)
{
	struct json_node *child = builder->unused_nodes;
	json_t *inner;
	size_t i;

	*node = (struct json_node){ value, key, .children = child };
	node->where = (struct location){ builder->path, *builder->lines++ };
	node->nr_children = json_array_size(value) + json_object_size(value);
	builder->unused_nodes += node->nr_children;
	json_array_foreach(value, i, inner)
		fill_node(builder, child++, NULL, inner);
	json_object_foreach(value, key, inner)
		fill_node(builder, child++, key, inner);
}

struct json_node *parse_json_file(const char *text, const char *path)
{
	struct node_builder builder = { .path = path };
	struct json_node *root;
	json_error_t error;
	json_t *value;

	if (!text[strspn(text, " \t\n")])
		throw_at((struct location){ path, 1 }, "the file is empty");
	find_lines(&builder, text);
	/* A repeated key would lose a value, and give each later value the wrong line. */
	value = json_loads(text, JSON_REJECT_DUPLICATES, &error);
	if (!value || !builder.lines)
		throw_at((struct location){ path, error.line > 0 ? error.line : 1 },
			 "not valid JSON: %s", error.text);
	root = pool_alloc(builder.nr_lines, sizeof(*root));
	builder.unused_nodes = root + 1;
	fill_node(&builder, root, NULL, pool_json(value));
	return root;
}

char *json_value_text(const json_t *value)
{
	if (json_is_string(value))
		return tidy_text(pool_strdup(json_string_value(value)));
	/* 15 digits give back a decimal fraction just as it was written. */
	return tidy_text(pool_text(
		json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(15))));
}
