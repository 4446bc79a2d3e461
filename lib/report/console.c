// SPDX-License-Identifier: GPL-2.0-only
/* Prints text with colour and wrapping on a terminal, and as plain whole lines anywhere else. */
#include "report/console.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/escape.h"

#define DEFAULT_WIDTH 80
#define LABEL_WIDTH   10
/* With less room than this for the text, wrapping does more harm than good. */
#define MIN_WRAP_WIDTH 24

struct console console_open(FILE *out)
{
	const char *no_colour = getenv("NO_COLOR"), *term = getenv("TERM");
	bool interactive = isatty(fileno(out)) && !(term && !strcmp(term, "dumb"));

	return (struct console){
		.out = out,
		.interactive = interactive,
		.colour = interactive && !(no_colour && *no_colour),
	};
}

unsigned int console_width(const struct console *console)
{
	struct winsize size = {};

	if (!console->interactive)
		return 0;
	ioctl(fileno(console->out), TIOCGWINSZ, &size);
	return size.ws_col ?: DEFAULT_WIDTH;
}

void console_put(const struct console *console, enum colour colour, const char *text)
{
	bool coloured = console->colour && colour != COLOUR_NONE;

	if (coloured)
		fprintf(console->out, colour >= COLOUR_RED ? "\033[1;%dm" : "\033[%dm", colour);
	put_line_text(console->out, text);
	if (coloured)
		fputs("\033[0m", console->out);
}

/* The bytes of @text that belong on one line of @room columns; 0 columns means no limit. */
static size_t line_length(const char *text, size_t room)
{
	size_t length = strcspn(text, "\n");
	const char *space;

	if (!room || length <= room)
		return length;
	space = memrchr(text, ' ', room + 1);
	return space && space > text ? (size_t)(space - text) : strcspn(text + 1, " \n") + 1;
}

static void put_lines(const struct console *console, unsigned int column, const char *text,
		      bool wrap)
{
	unsigned int width = wrap ? console_width(console) : 0;
	size_t room = width >= column + MIN_WRAP_WIDTH ? width - column : 0;
	char *clean = printable(text);
	const char *rest = clean;

	do {
		size_t length = line_length(rest, room);

		fprintf(console->out, "%*s%.*s\n", rest == clean ? 0 : column, "", (int)length,
			rest);
		rest += length + !!rest[length];
	} while (*rest);
	free(clean);
}

void console_paragraph(const struct console *console, unsigned int column, const char *text)
{
	put_lines(console, column, text, true);
}

void console_field(const struct console *console, unsigned int column, const char *label,
		   const char *text)
{
	/* A command has to survive being pasted, and a trace has one event on each line. */
	bool may_wrap = strcmp(label, "rerun") != 0 && strcmp(label, "trace") != 0;
	int padding = strlen(label) < LABEL_WIDTH ? LABEL_WIDTH - (int)strlen(label) : 2;

	fprintf(console->out, "%*s", column, "");
	console_put(console, COLOUR_DIM, label);
	fprintf(console->out, "%*s", padding, "");
	put_lines(console, column + strlen(label) + padding, text, may_wrap);
}

void console_commands(const struct console *console, const char *label, const char *commands)
{
	console_put(console, COLOUR_BOLD, label);
	fputs("  ", console->out);
	put_lines(console, strlen(label) + 2, commands, false);
}

void console_verdict(const struct console *console, enum verdict verdict, const char *text)
{
	enum colour colour = verdict == VERDICT_FAILED ? COLOUR_RED : COLOUR_YELLOW;

	fputs("Verdict: ", console->out);
	console_put(console, verdict == VERDICT_PASSED ? COLOUR_GREEN : colour,
		    verdict_name(verdict));
	fputs(". ", console->out);
	console_put(console, COLOUR_NONE, text);
	fputc('\n', console->out);
}
