// SPDX-License-Identifier: GPL-2.0-only
#include "results/json_input.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "util/buffer.h"
#include "util/escape.h"
#include "util/text_file.h"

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
	size_t start = strspn(text, " \t\n");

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

json_t *input_parse_text(struct json_input *in, const char *text, size_t length, int version)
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

char *input_read_file(struct json_input *in, const char *path, size_t *length)
{
	struct text_file file;

	if (!text_file_read(&file, path, JSON_INPUT_MAX_MIB) && file.line)
		input_fail(in, "line %u: %s", file.line, file.error);
	else if (file.error)
		input_fail(in, "%s", file.error);
	free(file.error);
	*length = file.length;
	return file.text;
}

json_t *input_parse_file(struct json_input *in, const char *path, int version)
{
	size_t length;
	char *text = input_read_file(in, path, &length);
	json_t *root = text ? input_parse_text(in, text, length, version) : NULL;

	free(text);
	return root;
}

static json_t *present_member(const json_t *object, const char *key)
{
	json_t *member = json_object_get(object, key);

	return json_is_null(member) ? NULL : member;
}

bool input_has(const json_t *object, const char *key)
{
	return present_member(object, key);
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

uint64_t input_bits(struct json_input *in, const json_t *object, const char *key,
		    uint64_t otherwise)
{
	const json_t *member = present_member(object, key);
	const char *text = json_string_value(member) ?: "";
	uint64_t bits;
	char *end;

	if (!member)
		return otherwise;
	if (json_is_integer(member))
		return json_integer_value(member);
	errno = 0;
	bits = strtoull(text, &end, 16);
	if (strncasecmp(text, "0x", 2) != 0 || errno || *end)
		input_fail(in, "\"%s\" must be a whole number, or up to 64 bits such as \"0x2a\"",
			   key);
	return bits;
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
