/* SPDX-License-Identifier: GPL-2.0-only */
/* What the pages of "report" and "compare" are both written with. */
#ifndef VPMU_HTML_MARKUP_H
#define VPMU_HTML_MARKUP_H

#include <stdio.h>

#include "report/describe.h"
#include "results/judge.h"

/* Up to and including the heading, inside an open <header>. @title is written as it is. */
void html_begin(FILE *out, enum verdict verdict, const char *title);
/* From the end of <main> on. */
void html_end(FILE *out);

/* Writes @open as it is, @text as text, and @close as it is. */
void html_element(FILE *out, const char *open, const char *text, const char *close);
/* The same, and frees @text. */
void html_element_owned(FILE *out, const char *open, char *text, const char *close);
void html_badge(FILE *out, const char *class, const char *label);
const char *verdict_class(enum verdict verdict);
/* The inside of a <dl>. Frees @details. */
void html_details(FILE *out, struct details *details);
/* An item of a <ul class="notes">. Frees @heading, which may be NULL. */
void html_note(FILE *out, const char *class, const char *label, char *heading, const char *text);

#endif
