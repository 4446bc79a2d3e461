/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads a user's JSON file, and words what is wrong with it. */
#ifndef VPMU_JSON_INPUT_H
#define VPMU_JSON_INPUT_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "vpmu/util.h"

#define JSON_INPUT_MAX_MIB 64

/* Keeps the first error. After one, every getter is still safe to call. */
struct json_input {
	const char *origin; /* the file's name */
	const char *kind;   /* what it should be: "a vpmu-check result" */
	const char *part;   /* "case" while reading one, or NULL */
	size_t part_number; /* from 1, or 0 if there is only one such part */
	char *error;
};

void input_fail(struct json_input *in, const char *format, ...) PRINTF_LIKE(2, 3);

/* The text of @path, which the caller frees, or NULL. */
char *input_read_file(struct json_input *in, const char *path, size_t *length);
/* An object whose format_version is from 1 to @version, or NULL. */
json_t *input_parse_file(struct json_input *in, const char *path, int version);
json_t *input_parse_text(struct json_input *in, const char *text, size_t length, int version);

/* A member that is null counts as absent. */
bool input_has(const json_t *object, const char *key);
/* An absent or null member gives NULL, 0 or @otherwise; one of another type is an error. */
json_t *input_member(struct json_input *in, const json_t *object, const char *key, json_type type);
const char *input_text(struct json_input *in, const json_t *object, const char *key);
unsigned int input_count(struct json_input *in, const json_t *object, const char *key);
/* 64 bits, as a whole number or a string such as "0x38f". A negative number wraps. */
uint64_t input_bits(struct json_input *in, const json_t *object, const char *key,
		    uint64_t otherwise);
double input_seconds(struct json_input *in, const json_t *object, const char *key);
bool input_flag(struct json_input *in, const json_t *object, const char *key, bool otherwise);

#endif
