// SPDX-License-Identifier: GPL-2.0-only
#include "events/read/mapfile.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "events/read/files.h"
#include "events/text.h"

#define NR_STEPPINGS 16
/* regcomp() copies what a pattern repeats, so nested repeats multiply. */
#define MAX_PATTERN_COPIES 64

enum column {
	COLUMN_PATTERN,
	COLUMN_VERSION,
	COLUMN_TABLE,
	COLUMN_TYPE,
	NR_COLUMNS
};

/* The next CSV field, less its quotes; NULL after the last. */
static char *next_field(char **rest)
{
	char *field = *rest, *out = field, *in;
	bool quoted = false;

	if (!field)
		return NULL;
	for (in = field; *in && (quoted || *in != ','); in++) {
		if (*in == '"')
			quoted = !quoted;
		else
			*out++ = *in;
	}
	*rest = *in ? in + 1 : NULL;
	*out = '\0';
	return tidy_text(field);
}

/* Refuses what no CPU id calls for, and can take regcomp() or regexec() exponential time. */
static bool is_cheap_to_match(const char *pattern)
{
	unsigned long copies = 1;
	bool in_count = false;

	for (const char *c = pattern; *c && copies <= MAX_PATTERN_COPIES; c++) {
		if (*c == '\\' || (*c == '^' && c != pattern && c[-1] != '[') ||
		    (*c == '$' && c[1]))
			return false;
		if (*c == '{' || *c == '}')
			in_count = *c == '{';
		if (*c == '*' || *c == '+' || *c == '?' || *c == '{')
			copies *= 2;
		if (in_count && isdigit((unsigned char)*c))
			copies *=
				isdigit((unsigned char)c[1]) ? MAX_PATTERN_COPIES : (*c - '0' ?: 1);
	}
	return copies <= MAX_PATTERN_COPIES;
}

static bool compile_pattern(regex_t *regex, const char *pattern, struct location where,
			    char **error)
{
	char cause[100];
	int status;

	if (strlen(pattern) > MAX_PATTERN_BYTES)
		return fail_at(error, where, "the pattern is longer than the limit of %d bytes",
			       MAX_PATTERN_BYTES);
	if (!is_cheap_to_match(pattern))
		return fail_at(error, where,
			       "the pattern has a backslash, an inner anchor or too many repeats");
	status = regcomp(regex, pattern, REG_EXTENDED | REG_ICASE);
	if (!status)
		return true;
	regerror(status, regex, cause, sizeof(cause));
	return fail_at(error, where, "bad pattern \"%s\": %s", pattern, cause);
}

static bool parse_row(void *context, char *line, struct location where, char **error)
{
	struct mapfile *map = context;
	struct mapfile_row *row = &map->rows[map->nr_rows];
	char *fields[NR_COLUMNS];

	/* A spreadsheet saves a blank row as commas. */
	if (!line[strspn(line, ", ")])
		return true;
	for (size_t i = 0; i < NR_COLUMNS; i++) {
		fields[i] = next_field(&line);
		if (!fields[i] || (!*fields[i] && i != COLUMN_VERSION))
			return fail_at(
				error, where,
				"expected Family-model,Version,Filename,EventType, with commas between");
	}
	/* This also passes over the header. */
	if (strcasecmp(fields[COLUMN_TYPE], "core") != 0)
		return true;
	if (map->nr_rows == MAX_MAPFILE_ROWS)
		return fail_at(error, where, "more than the limit of %d rows", MAX_MAPFILE_ROWS);
	if (!compile_pattern(&row->pattern, fields[COLUMN_PATTERN], where, error))
		return false;
	row->vendor = cpu_id_vendor(fields[COLUMN_PATTERN]);
	/* perfmon's own mapfile starts its paths with a slash. */
	row->table = xstrdup(fields[COLUMN_TABLE] + strspn(fields[COLUMN_TABLE], "/"));
	row->line = where.line;
	map->nr_rows++;
	return true;
}

bool mapfile_read(struct mapfile *map, const char *path, char **error)
{
	map->rows = xcalloc(MAX_MAPFILE_ROWS, sizeof(*map->rows));
	if (!read_table_lines(path, parse_row, map, error))
		return false;
	return map->nr_rows ||
	       fail_at(error, whole_file(path), "no row has the EventType \"core\"");
}

static bool matches_whole(const regex_t *pattern, const char *text)
{
	regmatch_t match;

	return !regexec(pattern, text, 1, &match, 0) && !match.rm_so && !text[match.rm_eo];
}

const struct mapfile_row *mapfile_match(const struct mapfile *map, const struct cpu_id *cpu)
{
	for (size_t i = 0; i < map->nr_rows; i++)
		if (matches_whole(&map->rows[i].pattern, cpu->model) ||
		    matches_whole(&map->rows[i].pattern, cpu->full))
			return &map->rows[i];
	return NULL;
}

bool mapfile_needs_stepping(const struct mapfile *map, const struct cpu_id *cpu)
{
	bool found = false;

	for (unsigned int stepping = 0; !found && stepping < NR_STEPPINGS; stepping++) {
		char *text = xasprintf("%s-%X", cpu->full, stepping);
		struct cpu_id longer;

		found = cpu_id_parse(text, &longer) && mapfile_match(map, &longer);
		free(text);
	}
	return found;
}

void mapfile_release(struct mapfile *map)
{
	for (size_t i = 0; i < map->nr_rows; i++) {
		regfree(&map->rows[i].pattern);
		free(map->rows[i].table);
	}
	free(map->rows);
	*map = (struct mapfile){ 0 };
}
