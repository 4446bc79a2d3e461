// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds descriptions that name the wrong execution port. A text is often copied from one port's
 * event to the next, with the number left unchanged. "Port" also stands for AMD's term, "pipe".
 */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "events/lint/lint.h"

#define PORT_WORD_LENGTH 4 /* "pipe" or "port" */
#define MAX_PORT	 63

/* A set of ports has bit N for port N. */
struct port_list {
	const char *text; /* such as "ports 2, 3 and 10" */
	int length;
	uint64_t ports;
};

/* Returns the next "pipe" or "port" at or after @from that starts a word of @text. */
static const char *find_port_word(const char *text, const char *from)
{
	for (; (from = strpbrk(from, "pP")); from++)
		if ((from == text || !isalpha((unsigned char)from[-1])) &&
		    (after_prefix(from, "pipe") || after_prefix(from, "port")))
			return from;
	return NULL;
}

/* Reads "3" or "0-4" into @ports. Returns what follows, or NULL for the like of "128-bit". */
static const char *read_range(const char *text, uint64_t *ports)
{
	unsigned long first, last;
	char *end;

	if (!isdigit(*text))
		return NULL;
	first = last = strtoul(text, &end, 10);
	if (*end == '-' && isdigit(end[1]))
		last = strtoul(end + 1, &end, 10);
	if (first > last || last > MAX_PORT || isalpha((unsigned char)*end) || *end == '-')
		return NULL;
	while (first <= last)
		*ports |= 1ULL << first++;
	return end;
}

static struct port_list read_port_list(const char *word)
{
	struct port_list list = { .text = word };
	const char *c = word + PORT_WORD_LENGTH;

	c = after_prefix(c, "s") ?: c;
	c += *c == ' ';
	while (c && (c = read_range(c, &list.ports))) {
		const char *const *separator =
			WORDS(", and ", ", or ", ", ", " and ", " or ", ",", "/");

		list.length = c - word;
		while (*separator && !after_prefix(c, *separator))
			separator++;
		c = *separator ? c + strlen(*separator) : NULL;
	}
	return list;
}

/* Returns the text of the first list of ports in @text, with the ports of all its lists. */
static struct port_list ports_in_text(const char *text)
{
	struct port_list all = { 0 };

	for (const char *word = text; (word = find_port_word(text, word)); word++) {
		struct port_list list = read_port_list(word);

		if (all.ports)
			all.ports |= list.ports;
		else
			all = list;
	}
	return all;
}

/* "10" in a name may be port 10, and "015" is ports 0, 1 and 5: allow either reading. */
static uint64_t ports_in_digits(const char *digits)
{
	size_t length = strspn(digits, "0123456789");
	unsigned long number = strtoul(digits, NULL, 10);
	uint64_t ports = length && number <= MAX_PORT ? 1ULL << number : 0;

	for (size_t i = 0; i < length; i++)
		ports |= 1ULL << (digits[i] - '0');
	return ports;
}

/* Reads names like PORT_2_3, PORT015, fpu_pipe_assignment.dual3 and INT_UOPS_EXECUTED.P0. */
static uint64_t ports_in_name(const char *name)
{
	const char *digits = name + strlen(name);
	uint64_t ports = 0;

	/* NO_PORT0 and the like name the port that the event does not count. */
	if (strcasestr(name, "no_port") || strcasestr(name, "no_pipe"))
		return 0;
	for (const char *word = name; (word = find_port_word(name, word)); word++) {
		const char *c = word + PORT_WORD_LENGTH;

		for (c = after_prefix(c, "s") ?: c; *c == '_' || isdigit(*c); c++)
			if (!isdigit(c[-1]))
				ports |= ports_in_digits(c);
	}
	/* Otherwise the port may be a number at the end of the name. */
	while (digits > name && isdigit(digits[-1]))
		digits--;
	if (!ports &&
	    (find_port_word(name, name) || (digits - name > 2 && after_prefix(digits - 2, ".p"))))
		ports = ports_in_digits(digits);
	return ports;
}

static bool is_one_bit(uint64_t set)
{
	return __builtin_popcountll(set) == 1;
}

static void check_text(struct event_table *table, const struct table_event *event,
		       enum event_field field, struct port_list in_text)
{
	uint64_t umask = event->in_file.field[FIELD_UMASK], in_name;

	if (!in_text.ports)
		return;
	in_name = ports_in_name(event->name);
	/*
	 * A text may mention other ports, as long as it has all those of the name. A name with no
	 * number, such as fpu_pipe_assignment.total, has a mask with a bit for each port it counts.
	 */
	if (in_name && (in_text.ports & ~in_name) && (in_name & ~in_text.ports))
		flag_event(table, "unit-number", event, field,
			   "the text says \"%.*s\", which contradicts the name", in_text.length,
			   in_text.text);
	else if (!in_name && find_port_word(event->name, event->name) &&
		 is_one_bit(in_text.ports) && umask && !is_one_bit(umask) &&
		 !strcasestr(event->name, "no_p"))
		flag_event(table, "unit-number", event, field,
			   "the text says \"%.*s\", but the mask 0x%02" PRIx64 " selects several",
			   in_text.length, in_text.text, umask);
}

void lint_port_numbers(struct event_table *table, const struct table_event *event,
		       struct multimap *seen)
{
	struct port_list own = ports_in_text(event->brief), other;
	const struct table_event *first;
	const char *encoding;

	check_text(table, event, FIELD_BRIEF, own);
	check_text(table, event, FIELD_DETAIL, ports_in_text(event->detail));
	if (!is_one_bit(own.ports) || !(own.ports & ports_in_name(event->name)))
		return;
	/* One encoding cannot count two ports. @seen holds the first event of each encoding. */
	encoding = encoding_text(event->in_file);
	first = multimap_claim(seen, pool_printf("%s %s", event->pmu, encoding), event);
	other = first ? ports_in_text(first->brief) : own;
	if (first && other.ports != own.ports)
		flag_conflict(table, "unit-number", event, first, FIELD_UMASK, encoding,
			      "the text says \"%.*s\", but the mask is that of \"%.*s\" in %s",
			      own.length, own.text, other.length, other.text, first->name);
}
