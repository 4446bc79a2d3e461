/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads words and numbers in the same way for every format of event table. */
#ifndef VPMU_EVENTS_TEXT_H
#define VPMU_EVENTS_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "util/pool.h"

/* Trims @text in place, and turns each run of blanks and control characters into one space. */
char *tidy_text(char *text);
/* Changes @text in place. */
char *lower_case(char *text);
/* Returns a copy of @text without any of @characters at its end. */
char *without_trailing(const char *text, const char *characters);
/* Tables add and drop the full stop of a description freely. */
#define without_full_stop(text) without_trailing(text, ". ")

/* These two ignore case. The first returns what follows @prefix, or NULL if @text lacks it. */
const char *after_prefix(const char *text, const char *prefix);
bool has_suffix(const char *text, const char *suffix);

/* Whether @word equals one of the other arguments, ignoring case. */
#define is_one_of(word, ...)   is_in_list(word, WORDS(__VA_ARGS__))
#define WORDS(...)	       ((const char *const[]){ __VA_ARGS__, NULL })
#define is_in_list(word, list) (index_in_list(word, list) >= 0)
/* Returns the index of @word in @list, which ends with NULL, ignoring case; or -1. */
int index_in_list(const char *word, const char *const *list);

/* Parses the whole of @text as a number: in hex after "0x", and otherwise in @base. */
bool parse_table_number(const char *text, int base, uint64_t *value);

#endif
