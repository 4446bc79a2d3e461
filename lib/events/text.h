/* SPDX-License-Identifier: GPL-2.0-only */
/* Words and numbers, read the same way for every format. */
#ifndef VPMU_EVENTS_TEXT_H
#define VPMU_EVENTS_TEXT_H

#include <stdbool.h>
#include <stdint.h>

/* In place: trims @text, and makes each run of blanks and control characters one space. */
char *tidy_text(char *text);
/* Of @text less any full stop at its end, which tables add and drop freely. */
int description_length(const char *text);
char *lower_case(char *text);
/* What follows @prefix in @text, ignoring case; or NULL. */
const char *after_prefix(const char *text, const char *prefix);
bool has_suffix(const char *text, const char *suffix);

/* The whole of @text as a number: hex after "0x", and otherwise in @base. */
bool parse_table_number(const char *text, int base, uint64_t *value);

#endif
