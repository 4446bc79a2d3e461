// SPDX-License-Identifier: GPL-2.0-only
#include "results/json_input.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/buffer.h"
#include "util/escape.h"

#define MAX_BYTES      ((size_t)JSON_INPUT_MAX_MIB << 20)
#define READ_BYTES     65536
#define MAX_UTF8_BYTES 4

void input_fail(struct json_input *in, const char *format, ...)
{
	struct buffer buffer;
	va_list args;
	char *message;
	FILE *out;

	if (in->error)
		return;
	out = buffer_open(&buffer);
	fprintf(out, "%s: ", in->origin);
	if (in->part && in->part_number)
		fprintf(out, "%s %zu: ", in->part, in->part_number);
	else if (in->part)
		fprintf(out, "%s: ", in->part);
	va_start(args, format);
	vfprintf(out, format, args);
	va_end(args);
	message = buffer_close(&buffer);
	in->error = printable(message);
	free(message);
}

static char *read_all(struct json_input *in, int fd, size_t *length)
{
	struct stat status = {};
	size_t capacity;
	char *text;

	fstat(fd, &status);
	*length = (size_t)status.st_size > MAX_BYTES ? status.st_size : 0;
	capacity = READ_BYTES + (*length ? 0 : status.st_size);
	text = xreallocarray(NULL, capacity, 1);
	while (*length <= MAX_BYTES) {
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, text + *length, capacity - *length));

		if (!got)
			return text;
		if (got < 0) {
			input_fail(in, "%s", strerror(errno));
			break;
		}
		*length += got;
		if (*length == capacity) {
			capacity *= 2;
			text = xreallocarray(text, capacity, 1);
		}
	}
	input_fail(in, "larger than the limit of %d MiB", JSON_INPUT_MAX_MIB);
	free(text);
	return NULL;
}

static bool starts_with(const char *text, size_t length, const char *prefix)
{
	return length >= strlen(prefix) && !memcmp(text, prefix, strlen(prefix));
}

/* PowerShell's ">" writes UTF-16. A static binary has no iconv, but JSON can escape each unit. */
static char *escape_utf16(const unsigned char *bytes, size_t *length, bool big_endian)
{
	struct buffer buffer;
	FILE *out = buffer_open(&buffer);
	char *text;

	for (size_t i = 2; i + 1 < *length; i += 2) {
		unsigned int unit = bytes[i + big_endian] | bytes[i + !big_endian] << 8;

		fprintf(out, unit < 0x80 ? "%c" : "\\u%04x", unit);
	}
	text = buffer_close(&buffer);
	*length = buffer.length;
	return text;
}

/* A cut inside a word, an escape or a UTF-8 character shows as some other error, at the end. */
static bool breaks_off(const json_error_t *error, const char *text, size_t length)
{
	enum json_error_code code = json_error_code(error);

	return code == json_error_premature_end_of_input ||
	       (code != json_error_end_of_input_expected &&
		(size_t)error->position + MAX_UTF8_BYTES > length &&
		!strchr("}\n", text[length - 1]));
}

static void explain_syntax_error(struct json_input *in, const json_error_t *error, const char *text,
				 size_t length)
{
	size_t start = 0;

	while (start < length && text[start] && strchr(" \t\r\n", text[start]))
		start++;
	if (start == length)
		input_fail(in, "the file is empty");
	else if (json_error_code(error) == json_error_stack_overflow)
		input_fail(in, "nested deeper than the limit of %d levels", JSON_PARSER_MAX_DEPTH);
	else if (text[start] != '{')
		input_fail(in, "not %s: it does not start with a JSON object", in->kind);
	else if (breaks_off(error, text, length))
		input_fail(in, "truncated: the JSON breaks off after %zu bytes", length);
	else
		input_fail(in, "invalid JSON at line %d, column %d: %s", error->line, error->column,
			   error->text);
}

static void check_version(struct json_input *in, const json_t *root, int newest)
{
	const json_t *version = json_object_get(root, "format_version");

	if (!version)
		input_fail(in, "not %s: it has no \"format_version\"", in->kind);
	else if (json_integer_value(version) < 1)
		input_fail(in, "\"format_version\" must be a whole number from 1 up");
	else if (json_integer_value(version) > newest)
		input_fail(
			in,
			"format_version %lld is newer than this vpmu-check reads (%d); upgrade vpmu-check",
			json_integer_value(version), newest);
}

static json_t *parse_utf8(struct json_input *in, const char *text, size_t length, int version)
{
	json_error_t error;
	json_t *root = json_loadb(text, length, JSON_REJECT_DUPLICATES, &error);

	if (root)
		check_version(in, root, version);
	else
		explain_syntax_error(in, &error, text, length);
	if (!in->error)
		return root;
	json_decref(root);
	return NULL;
}

json_t *input_parse_text(struct json_input *in, const char *text, size_t length, int version)
{
	static const char utf8_mark[] = "\xef\xbb\xbf";
	bool big_endian = starts_with(text, length, "\xfe\xff");
	char *escaped;
	json_t *root;

	if (starts_with(text, length, utf8_mark))
		return parse_utf8(in, text + strlen(utf8_mark), length - strlen(utf8_mark),
				  version);
	if (!big_endian && !starts_with(text, length, "\xff\xfe"))
		return parse_utf8(in, text, length, version);
	escaped = escape_utf16((const unsigned char *)text, &length, big_endian);
	root = parse_utf8(in, escaped, length, version);
	free(escaped);
	return root;
}

json_t *input_parse_file(struct json_input *in, const char *path, int version)
{
	int fd = strcmp(path, "-") != 0 ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
	size_t length;
	json_t *root;
	char *text;

	if (fd < 0) {
		input_fail(in, "%s", strerror(errno));
		return NULL;
	}
	text = read_all(in, fd, &length);
	close(fd);
	root = text ? input_parse_text(in, text, length, version) : NULL;
	free(text);
	return root;
}

static json_t *present_member(const json_t *object, const char *key)
{
	json_t *member = json_object_get(object, key);

	return json_is_null(member) ? NULL : member;
}

json_t *input_member(struct json_input *in, const json_t *object, const char *key, json_type type)
{
	static const char *const type_names[] = {
		[JSON_OBJECT] = "an object",
		[JSON_ARRAY] = "an array",
		[JSON_STRING] = "a string, in quotes",
		[JSON_INTEGER] = "a whole number",
	};
	json_t *member = present_member(object, key);

	if (!member || json_typeof(member) == type)
		return member;
	input_fail(in, "\"%s\" must be %s", key, type_names[type]);
	return NULL;
}

const char *input_text(struct json_input *in, const json_t *object, const char *key)
{
	return json_string_value(input_member(in, object, key, JSON_STRING));
}

unsigned int input_count(struct json_input *in, const json_t *object, const char *key)
{
	json_int_t count = json_integer_value(input_member(in, object, key, JSON_INTEGER));

	if (count >= 0 && count <= UINT_MAX)
		return count;
	input_fail(in, "\"%s\" must be from 0 to %u", key, UINT_MAX);
	return 0;
}

double input_seconds(struct json_input *in, const json_t *object, const char *key)
{
	const json_t *member = present_member(object, key);

	if (member && (!json_is_number(member) || json_number_value(member) < 0))
		input_fail(in, "\"%s\" must be a number from 0 up", key);
	return json_number_value(member);
}

bool input_flag(struct json_input *in, const json_t *object, const char *key, bool otherwise)
{
	const json_t *member = present_member(object, key);

	if (member && !json_is_boolean(member))
		input_fail(in, "\"%s\" must be true or false", key);
	return member ? json_is_true(member) : otherwise;
}
