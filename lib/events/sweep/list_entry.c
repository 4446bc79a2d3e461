// SPDX-License-Identifier: GPL-2.0-only
/*
 * Parses one entry of a user's allow or deny list for KVM's PMU event filter, in any of the ways
 * that people and VMMs write one: a name, a number, "key=value" terms, or KVM's own macro.
 */
#include <ctype.h>
#include <inttypes.h>

#include "events/sweep/filter_list.h"

#define MAX_FIXED_COUNTER   31
#define LARGEST_OCTAL_DIGIT 7

enum term {
	TERM_EVENT,
	TERM_UMASK,
	TERM_MASK,
	TERM_MATCH,
	TERM_EXCLUDE,
	/* Each of the rest is an entry by itself. */
	TERM_CODE,
	TERM_FIXED,
	TERM_BITMAP,
	TERM_FLAGS,
	NR_TERMS,
};

static const struct {
	const char *name, *other_name;
	uint64_t max;
	enum entry_kind kind; /* for a term that is an entry by itself */
} term_names[NR_TERMS] = {
	[TERM_EVENT] = { "event", "select", MAX_EVENT_SELECT },
	[TERM_UMASK] = { "umask", .max = UINT8_MAX },
	[TERM_MASK] = { "mask", .max = UINT8_MAX },
	[TERM_MATCH] = { "match", .max = UINT8_MAX },
	[TERM_EXCLUDE] = { "exclude", .max = 1 },
	[TERM_CODE] = { "code", "config", UINT64_MAX, ENTRY_NUMBER },
	[TERM_FIXED] = { "fixed", .max = MAX_FIXED_COUNTER, ENTRY_FIXED },
	[TERM_BITMAP] = { "fixed_counter_bitmap", "bitmap", UINT32_MAX, ENTRY_FIXED },
	[TERM_FLAGS] = { "flags", .max = KVM_PMU_EVENT_FLAG_MASKED_EVENTS, ENTRY_FLAGS },
};

struct terms {
	uint64_t value[NR_TERMS];
	uint64_t given; /* bit N is set if term N was given */
	struct location where;
};

/* Parses a value as C source has it: a number with any U or L suffix, or one of three constants. */
static bool parse_value(const char *text, uint64_t *value)
{
	*value = is_one_of(text, "true", "KVM_PMU_EVENT_FLAG_MASKED_EVENTS");
	if (*value || is_one_of(text, "false"))
		return true;
	return parse_table_number(without_trailing(text, "uUlL"), 10, value);
}

static void set_term(struct terms *terms, enum term term, const char *text)
{
	const char *name = term_names[term].name;
	uint64_t *value = &terms->value[term];

	if (terms->given & BIT64(term))
		throw_at(terms->where, "%s is given twice", name);
	terms->given |= BIT64(term);
	if (!parse_value(text, value) || *value > term_names[term].max)
		throw_at(terms->where, "%s is \"%.40s\", not a number from 0 to 0x%" PRIx64, name,
			 text, term_names[term].max);
	if (*text == '0' && isdigit((unsigned char)text[1]) && *value > LARGEST_OCTAL_DIGIT)
		throw_at(terms->where,
			 "%s is \"%.40s\", which C takes for octal; use 0x, or drop the 0", name,
			 text);
}

static enum term find_term(const char *name, struct location where)
{
	for (enum term term = 0; term < NR_TERMS; term++)
		if (is_one_of(name, term_names[term].name, term_names[term].other_name))
			return term;
	throw_at(
		where,
		"KVM's filter has no \"%.40s\": an entry has event and umask, or event, mask, match and exclude",
		name);
}

/* Reads the like of "event=0xc4, mask = 0xf0 match=0x10,exclude", which may be in "cpu/.../". */
static void read_terms(struct terms *terms, char *text)
{
	char *out, *word;

	if (after_prefix(text, "cpu/") && has_suffix(text, "/")) {
		text[strlen(text) - 1] = '\0';
		text += strlen("cpu/");
	}
	/* Drop the spaces around each "=". Any other space separates two terms. */
	out = text;
	for (const char *in = text; *in; in++)
		if (*in != ' ' || (in[1] != '=' && (out == text || out[-1] != '=')))
			*out++ = *in;
	*out = '\0';
	while ((word = strsep(&text, ", "))) {
		const char *name = strsep(&word, "=");
		enum term term;

		if (!*name && !word)
			continue;
		term = find_term(name, terms->where);
		set_term(terms, term, word ?: term == TERM_EXCLUDE ? "1" : "");
	}
}

/* @text is what follows the "(" of KVM_PMU_ENCODE_MASKED_ENTRY. */
static void read_macro_arguments(struct terms *terms, char *text)
{
	static const enum term order[] = { TERM_EVENT, TERM_MASK, TERM_MATCH, TERM_EXCLUDE };
	char *arguments = strsep(&text, ")");
	size_t count = 0;

	while (arguments && count < COUNT_OF(order))
		set_term(terms, order[count++], tidy_text(strsep(&arguments, ",")));
	if (count < COUNT_OF(order) || arguments || !text || *text)
		throw_at(terms->where,
			 "expected KVM_PMU_ENCODE_MASKED_ENTRY(event, mask, match, exclude)");
}

/* Whether @text is @prefix and then only characters of @set, with a digit among them. */
static bool is_prefixed_number(const char *text, const char *prefix, const char *set)
{
	const char *rest = after_prefix(text, prefix);

	return rest && !rest[strspn(rest, set)] && strpbrk(rest, "0123456789");
}

/* Leaves @terms empty for an event's name. */
static void read_entry(struct terms *terms, char *text)
{
	uint64_t number;

	if (after_prefix(text, "KVM_PMU_ENCODE_MASKED_ENTRY") && strchr(text, '('))
		read_macro_arguments(terms, strchr(text, '(') + 1);
	else if (strchr(text, '='))
		read_terms(terms, text);
	else if (is_prefixed_number(text, "fixed", " 0123456789"))
		set_term(terms, TERM_FIXED, tidy_text(text + strlen("fixed")));
	else if (strpbrk(text, " ,;"))
		throw_at(terms->where, "give one event name a line, or one code, not \"%.60s\"",
			 text);
	else if (is_prefixed_number(text, "r", "0123456789abcdefABCDEF")) /* perf's raw event */
		set_term(terms, TERM_CODE, TEXT("0x%s", text + 1));
	else if (after_prefix(text, "0x") || is_prefixed_number(text, "", "0123456789") ||
		 (isdigit((unsigned char)*text) && parse_value(text, &number)))
		set_term(terms, TERM_CODE, text);
	else if (strchr("-+[{(", *text))
		throw_at(terms->where, "\"%.60s\" is neither a name nor a code", text);
}

struct list_entry parse_list_entry(const char *text, struct location where)
{
	const uint64_t masked = BIT64(TERM_EVENT) | BIT64(TERM_MASK) | BIT64(TERM_MATCH);
	struct terms terms = { .where = where };
	uint64_t *value = terms.value;
	uint64_t code;

	if (!*text)
		throw_at(where, "the entry is empty");
	if (strlen(text) > MAX_EVENT_NAME_BYTES)
		throw_at(where, "the name is longer than the limit of %d bytes",
			 MAX_EVENT_NAME_BYTES);
	read_entry(&terms, pool_strdup(text));
	/* AMD's layout has room for Intel's codes too. */
	code = event_selector(&(struct table_event){
		.vendor = VENDOR_AMD,
		.encoding = plain_encoding(value[TERM_EVENT], value[TERM_UMASK]) });

	if (!terms.given)
		return (struct list_entry){ ENTRY_NAME, 0, text, where };
	if ((terms.given & ~BIT64(TERM_UMASK)) == BIT64(TERM_EVENT))
		return (struct list_entry){ ENTRY_PLAIN, code, text, where };
	if ((terms.given & ~BIT64(TERM_EXCLUDE)) == masked) {
		code = masked_entry(code, value[TERM_MASK], value[TERM_MATCH], value[TERM_EXCLUDE]);
		return (struct list_entry){ ENTRY_MASKED, code, text, where };
	}
	value[TERM_FIXED] = BIT64(value[TERM_FIXED]); /* KVM takes a bitmap of fixed counters */
	for (enum term term = TERM_CODE; term < NR_TERMS; term++)
		if (terms.given == BIT64(term))
			return (struct list_entry){ term_names[term].kind, value[term], text,
						    where };
	throw_at(where,
		 "\"%.60s\" is not one entry: give event and umask, or event, mask and match",
		 text);
}
