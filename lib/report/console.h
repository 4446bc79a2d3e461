/* SPDX-License-Identifier: GPL-2.0-only */
/* Text for people: colour and wrapping on a terminal, plain whole lines anywhere else. */
#ifndef VPMU_CONSOLE_H
#define VPMU_CONSOLE_H

#include <stdbool.h>
#include <stdio.h>

#include "report/describe.h"
#include "results/judge.h"

/* The values are ANSI's SGR codes. */
enum colour {
	COLOUR_NONE,
	COLOUR_BOLD,
	COLOUR_DIM,
	COLOUR_RED = 31,
	COLOUR_GREEN,
	COLOUR_YELLOW,
};

struct console {
	FILE *out;
	bool interactive; /* it can redraw a line */
	bool colour;
};

struct console console_open(FILE *out);
/* Returns the terminal's columns, or 0 if the console is not interactive. */
unsigned int console_width(const struct console *console);

/* Writes @text on the current line, with no control character. */
void console_put(const struct console *console, enum colour colour, const char *text);
/* Writes @text and a newline from @column, where each later line starts too. */
void console_paragraph(const struct console *console, unsigned int column, const char *text);
/* "  label     text", with the label at @column. */
void console_field(const struct console *console, unsigned int column, const char *label,
		   const char *text);
/* Writes @label and then lines for the user to paste, which it never wraps. */
void console_commands(const struct console *console, const char *label, const char *commands);
/* "Verdict: FAIL. @text" */
void console_verdict(const struct console *console, enum verdict verdict, const char *text);

#endif
