/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps host names and messages, which may hold any bytes, as text in each kind of output. */
#ifndef VPMU_ESCAPE_H
#define VPMU_ESCAPE_H

#include <stdbool.h>
#include <stdio.h>

/* A copy with U+FFFD for what is not UTF-8 or is a control, newline apart. NULL gives "". */
char *printable(const char *text);

/* Writes printable(@text) with spaces for its newlines. */
void put_line_text(FILE *out, const char *text);
/* Writes printable(@text) for an XML or HTML element or quoted attribute. */
void put_markup_text(FILE *out, const char *text);

/* @word, quoted if a shell would otherwise read something into it. */
char *shell_word(const char *word);
/* Is @line nothing but words that shell_word() could have given, with spaces between them? */
bool is_shell_words(const char *line);

#endif
