/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes text, which may hold any bytes, safe for a terminal, JSON, XML, HTML or a shell. */
#ifndef VPMU_ESCAPE_H
#define VPMU_ESCAPE_H

#include <stdbool.h>
#include <stdio.h>

#include "vpmu/util.h"

bool is_utf8(const char *text);
/* Returns a copy of @text with U+FFFD for each byte that is not UTF-8. NULL gives "". */
char *utf8_repair(const char *text);
/* Like utf8_repair(), but a tab becomes a space, and other controls but "\n" become U+FFFD. */
char *printable(const char *text);

/* An fprintf() for XML and HTML with only %s, %zu, %ld and %%. It escapes each %s; NULL is "". */
void markup(FILE *out, const char *format, ...) PRINTF_LIKE(2, 3);

/* Returns a copy of @word, in quotes if it has any character that is special to a shell. */
char *shell_word(const char *word);
/* Is @line nothing but words that shell_word() could have given, with spaces between them? */
bool is_shell_words(const char *line);

#endif
