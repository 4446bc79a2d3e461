// SPDX-License-Identifier: GPL-2.0-only
/* Prints KTAP that kunit's parser, prove and LAVA all read alike: see docs/using/formats.md. */
#include <ctype.h>
#include <string.h>

#include "report/document.h"
#include "util/escape.h"

/* Returns a copy of @text in which no parser sees a result or the end of the stream. */
static char *defuse(const char *text)
{
	/* kunit's parser stops reading wherever it finds one of these. */
	static const char *const endings[] = {
		"List of all partitions:",
		"Kernel panic - not syncing: VFS:",
		"reboot: System halted",
	};
	char *copy = pool_text(printable(text));

	for (size_t i = 0; i < COUNT_OF(endings); i++)
		for (char *found = copy; (found = strstr(found, endings[i]));)
			*strchr(found, ' ') = '_';
	/* LAVA finds "ok 3" anywhere in a line, even in "took 3 ms". */
	for (char *ok = copy; (ok = strstr(ok, "ok ")); ok++)
		if (isdigit((unsigned char)ok[2 + strspn(ok + 2, " ")]))
			ok[2] = '_';
	return copy;
}

void ktap_print_rows(const struct list *rows)
{
	for_each_in_list(struct row, row, rows)
		for (char *rest = defuse(row->text), *line; (line = strsep(&rest, "\n"));)
			printf("# %s: %s\n", row->label, line);
}

/* Returns a name of [a-z0-9_.-] that stays unique when LAVA turns each "." into "_". */
static char *unique_name(struct name_set *names, const char *name, size_t number)
{
	char *safe = pool_strdup(name);

	for (char *c = safe; *c; c++)
		*c = isalnum((unsigned char)*c) || strchr(".-", *c) ? tolower(*c) : '_';
	for (;; safe = pool_printf("%s-%zu", safe, number)) {
		char *as_in_lava = pool_strdup(safe);

		for (char *dot = as_in_lava; (dot = strchr(dot, '.'));)
			*dot = '_';
		if (name_set_add(names, as_in_lava) + 1 == number)
			return safe;
	}
}

void ktap_print_test(struct name_set *names, const char *name, enum verdict verdict)
{
	size_t number = names->count + 1;

	printf("%s %zu %s%s\n", verdict >= VERDICT_INCONCLUSIVE ? "not ok" : "ok", number,
	       unique_name(names, name, number), verdict == VERDICT_UNTESTED ? " # SKIP" : "");
}

void ktap_bail_out(const char *reason)
{
	fputs("Bail out! ", stdout);
	console_line(COLOUR_NONE, defuse(reason));
}
