// SPDX-License-Identifier: GPL-2.0-only
#include "events/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "util/text_file.h"
#include "util/utf8.h"

char *read_table_text(const char *path, char **error)
{
	struct text_file file;

	if (!text_file_read(&file, path, MAX_TABLE_FILE_MIB)) {
		*error = located_message((struct location){ path, file.line }, "%s", file.error);
		free(file.error);
	}
	return file.text;
}

bool is_plain_file(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode);
}

bool is_folder(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISDIR(status.st_mode);
}

char *join_path(const char *folder, const char *name)
{
	if (!strcmp(folder, "."))
		return xstrdup(name);
	return xasprintf("%s%s%s", folder, has_suffix(folder, "/") ? "" : "/", name);
}

static bool check_line(const char *line, struct location where, char **error)
{
	if (strlen(line) > MAX_TABLE_LINE_BYTES)
		return fail_at(error, where, "the line is longer than the limit of %d bytes",
			       MAX_TABLE_LINE_BYTES);
	if (!is_utf8(line))
		return fail_at(error, where, "the line is not UTF-8; save the file as UTF-8");
	return true;
}

bool read_table_lines(const char *path, line_parser *parse_line, void *context, char **error)
{
	char *text = read_table_text(path, error), *rest = text;
	struct location where = { path, 0 };
	bool ok = text;

	while (ok && rest) {
		char *line = tidy_text(strsep(&rest, "\n"));

		where.line++;
		if (*line && *line != '#')
			ok = check_line(line, where, error) &&
			     parse_line(context, line, where, error);
	}
	free(text);
	return ok;
}

/* The length of the blank or control character at @text, or 0. */
static size_t blank_length(const char *text)
{
	const unsigned char *bytes = (const unsigned char *)text;

	if (bytes[0] <= ' ' || bytes[0] == 0x7f)
		return 1;
	/* The C1 controls and the no-break space, in UTF-8. */
	return bytes[0] == 0xc2 && bytes[1] >= 0x80 && bytes[1] <= 0xa0 ? 2 : 0;
}

char *tidy_text(char *text)
{
	bool after_blank = false;
	char *out = text;

	for (const char *in = text; *in;) {
		size_t blank = blank_length(in);

		if (blank) {
			in += blank;
		} else {
			if (after_blank && out != text)
				*out++ = ' ';
			*out++ = *in++;
		}
		after_blank = blank;
	}
	*out = '\0';
	return text;
}

int description_length(const char *text)
{
	size_t length = strlen(text);

	while (length && (text[length - 1] == '.' || text[length - 1] == ' '))
		length--;
	return length;
}

char *lower_case(char *text)
{
	for (char *c = text; *c; c++)
		*c = tolower((unsigned char)*c);
	return text;
}

const char *after_prefix(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncasecmp(text, prefix, length) ? NULL : text + length;
}

bool has_suffix(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && !strcasecmp(text + length - suffix_length, suffix);
}

bool parse_table_number(const char *text, int base, uint64_t *value)
{
	char *end;

	if (!isxdigit((unsigned char)*text))
		return false;
	errno = 0;
	*value = strtoull(text, &end, after_prefix(text, "0x") ? 16 : base);
	return !errno && !*end;
}
