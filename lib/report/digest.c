// SPDX-License-Identifier: GPL-2.0-only
#include "report/digest.h"

#include <stdlib.h>
#include <string.h>

#include "util/array.h"
#include "util/buffer.h"

#define LABEL_WIDTH 5
#define HOSTS_WIDTH 60

struct digest_line *digest_line(struct digest *digest, const char *cause)
{
	size_t nr_seen = digest->causes.count;
	size_t number =
		name_set_take(&digest->causes, xasprintf("%.*s", (int)strcspn(cause, "\n"), cause));

	if (number == nr_seen) {
		digest->lines = grow_array(digest->lines, nr_seen, sizeof(*digest->lines));
		digest->lines[number] =
			(struct digest_line){ .cause = digest->causes.names[number] };
	}
	return &digest->lines[number];
}

/* The length of "overflow.on_hlt", given overflow.on_hlt.gp0 and overflow.on_hlt.fixed0. */
static int shared_words_length(const struct name_set *cases)
{
	const char *first = cases->names[0];
	size_t length = strlen(first);

	for (size_t i = 1; i < cases->count; i++)
		while (length &&
		       (first[length] != '.' || strncmp(first, cases->names[i], length + 1) != 0))
			length--;
	return length;
}

static char *describe_reach(const struct digest_line *line)
{
	int shared = shared_words_length(&line->cases);
	struct buffer buffer;
	FILE *out = buffer_open(&buffer);

	if (line->cases.count > 1)
		fprintf(out, "%zu cases%s", line->cases.count, shared ? " of " : "");
	fprintf(out, "%.*s", shared, line->cases.names[0]);
	if (line->hosts.count) {
		char *hosts = fold_names(line->hosts.names, line->hosts.count, HOSTS_WIDTH);

		fprintf(out, " on %s", hosts);
		free(hosts);
	}
	return buffer_close(&buffer);
}

static void print_line(const struct console *console, const struct digest_line *line)
{
	char *reach = describe_reach(line), *aside = xasprintf(" (%s)", reach);

	console_put(console, COLOUR_NONE, line->cause);
	console_put(console, COLOUR_DIM, aside);
	free(reach);
	free(aside);
}

static int most_cases_first(const void *left, const void *right)
{
	const struct digest_line *a = left, *b = right;

	if (a->cases.count != b->cases.count)
		return a->cases.count > b->cases.count ? -1 : 1;
	return strcmp(a->cause, b->cause);
}

void digest_flush(struct digest *digest, const struct console *console, enum colour colour,
		  const char *label, size_t max_lines)
{
	size_t count = digest->causes.count;
	int padding = strlen(label) < LABEL_WIDTH ? LABEL_WIDTH - (int)strlen(label) : 0;

	if (count)
		qsort(digest->lines, count, sizeof(*digest->lines), most_cases_first);
	for (size_t i = 0; i < count && i < max_lines; i++) {
		console_put(console, colour, label);
		fprintf(console->out, "%*s  ", padding, "");
		print_line(console, &digest->lines[i]);
		if (i + 1 == max_lines && count > max_lines)
			fprintf(console->out, "; --verbose shows %zu more", count - max_lines);
		fputc('\n', console->out);
	}
	for (size_t i = 0; i < count; i++) {
		name_set_free(&digest->lines[i].cases);
		name_set_free(&digest->lines[i].hosts);
	}
	free(digest->lines);
	name_set_free(&digest->causes);
	digest->lines = NULL;
}
