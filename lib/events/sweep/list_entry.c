// SPDX-License-Identifier: GPL-2.0-only
#include "events/sweep/list_entry.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "events/encoding.h"
#include "events/text.h"
#include "vpmu/filter.h"

#define MAX_EVENT_CODE	    0xfff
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
} term_names[NR_TERMS] = {
	[TERM_EVENT] = { "event", "select", MAX_EVENT_CODE },
	[TERM_UMASK] = { "umask", .max = UINT8_MAX },
	[TERM_MASK] = { "mask", .max = UINT8_MAX },
	[TERM_MATCH] = { "match", .max = UINT8_MAX },
	[TERM_EXCLUDE] = { "exclude", .max = 1 },
	[TERM_CODE] = { "code", "config", UINT64_MAX },
	[TERM_FIXED] = { "fixed", .max = 31 },
	[TERM_BITMAP] = { "fixed_counter_bitmap", "bitmap", UINT32_MAX },
	[TERM_FLAGS] = { "flags", .max = KVM_PMU_EVENT_FLAG_MASKED_EVENTS },
};

struct terms {
	uint64_t value[NR_TERMS];
	uint64_t given; /* a bit for each */
	struct location where;
	char **error;
};

/* As C writes it. */
static bool parse_value(const char *text, uint64_t *value)
{
	char *digits = lower_case(xstrdup(text));
	size_t length = strlen(digits);
	bool ok;

	*value = !strcmp(digits, "true") || !strcmp(digits, "kvm_pmu_event_flag_masked_events");
	ok = *value || !strcmp(digits, "false");
	while (length && strchr("ul", digits[length - 1]))
		digits[--length] = '\0';
	ok = ok || parse_table_number(digits, 10, value);
	free(digits);
	return ok;
}

static bool set_term(struct terms *terms, enum term term, const char *text)
{
	const char *name = term_names[term].name;
	uint64_t *value = &terms->value[term];

	if (terms->given & BIT64(term))
		return fail_at(terms->error, terms->where, "%s is given twice", name);
	terms->given |= BIT64(term);
	if (!parse_value(text, value) || *value > term_names[term].max)
		return fail_at(terms->error, terms->where,
			       "%s is \"%.40s\", not a number from 0 to 0x%" PRIx64, name, text,
			       term_names[term].max);
	if (*text == '0' && isdigit((unsigned char)text[1]) && *value > LARGEST_OCTAL_DIGIT)
		return fail_at(terms->error, terms->where,
			       "%s is \"%.40s\", which C takes for octal; use 0x, or drop the 0",
			       name, text);
	return true;
}

static bool take_term(struct terms *terms, const char *name, const char *text)
{
	for (enum term term = 0; term < NR_TERMS; term++)
		if (!strcasecmp(name, term_names[term].name) ||
		    (term_names[term].other_name && !strcasecmp(name, term_names[term].other_name)))
			return set_term(terms, term, text ?: term == TERM_EXCLUDE ? "1" : "");
	return fail_at(
		terms->error, terms->where,
		"KVM's filter has no \"%.40s\": an entry has event and umask, or event, mask, match and exclude",
		name);
}

/* "event=0xc4, mask = 0xf0 match=0x10,exclude" */
static bool read_terms(struct terms *terms, char *text)
{
	char *out = text, *word;

	for (const char *in = text; *in; in++)
		if (*in != ' ' || (in[1] != '=' && (out == text || out[-1] != '=')))
			*out++ = *in;
	*out = '\0';
	while ((word = strsep(&text, ", "))) {
		const char *name = strsep(&word, "=");

		if ((*name || word) && !take_term(terms, name, word))
			return false;
	}
	return true;
}

/* What follows the "(" of KVM_PMU_ENCODE_MASKED_ENTRY. */
static bool read_macro_arguments(struct terms *terms, char *text)
{
	static const enum term order[] = { TERM_EVENT, TERM_MASK, TERM_MATCH, TERM_EXCLUDE };
	char *arguments = strsep(&text, ")");
	size_t count = 0;

	while (arguments && count < COUNT_OF(order))
		if (!set_term(terms, order[count++], tidy_text(strsep(&arguments, ","))))
			return false;
	return (count == COUNT_OF(order) && !arguments && text && !*text) ||
	       fail_at(terms->error, terms->where,
		       "expected KVM_PMU_ENCODE_MASKED_ENTRY(event, mask, match, exclude)");
}

static bool make_entry(struct list_entry *entry, const struct terms *terms)
{
	const uint64_t masked = BIT64(TERM_EVENT) | BIT64(TERM_MASK) | BIT64(TERM_MATCH);
	const uint64_t *value = terms->value;
	/* AMD's layout has room for Intel's codes too. */
	uint64_t code = event_selector(&(struct table_event){
		.vendor = VENDOR_AMD,
		.encoding = plain_encoding(value[TERM_EVENT], value[TERM_UMASK]) });

	if ((terms->given & ~BIT64(TERM_UMASK)) == BIT64(TERM_EVENT)) {
		entry->kind = ENTRY_PLAIN;
		entry->value = code;
	} else if ((terms->given & ~BIT64(TERM_EXCLUDE)) == masked) {
		entry->kind = ENTRY_MASKED;
		entry->value = masked_entry(code, value[TERM_MASK], value[TERM_MATCH],
					    value[TERM_EXCLUDE]);
	} else if (terms->given == BIT64(TERM_CODE)) {
		entry->kind = ENTRY_NUMBER;
		entry->value = value[TERM_CODE];
	} else if (terms->given == BIT64(TERM_FIXED) || terms->given == BIT64(TERM_BITMAP)) {
		entry->kind = ENTRY_FIXED;
		entry->value = terms->given == BIT64(TERM_FIXED) ? BIT64(value[TERM_FIXED]) :
								   value[TERM_BITMAP];
	} else if (terms->given == BIT64(TERM_FLAGS)) {
		entry->kind = ENTRY_FLAGS;
		entry->value = value[TERM_FLAGS];
	} else {
		return fail_at(
			terms->error, terms->where,
			"\"%.60s\" is not one entry: give event and umask, or event, mask and match",
			entry->text);
	}
	return true;
}

/* Whether @text is @prefix and then only characters of @set, with a digit among them. */
static bool is_prefixed_number(const char *text, const char *prefix, const char *set)
{
	const char *rest = after_prefix(text, prefix);

	return rest && !rest[strspn(rest, set)] && strpbrk(rest, "0123456789");
}

/* Leaves @terms empty for a name. */
static bool read_entry(struct terms *terms, char *text)
{
	static const char macro[] = "KVM_PMU_ENCODE_MASKED_ENTRY";
	uint64_t number;

	if (after_prefix(text, macro) && strchr(text, '('))
		return read_macro_arguments(terms, strchr(text, '(') + 1);
	if (strchr(text, '=')) {
		if (after_prefix(text, "cpu/") && has_suffix(text, "/")) {
			text[strlen(text) - 1] = '\0';
			text += strlen("cpu/");
		}
		return read_terms(terms, text);
	}
	if (is_prefixed_number(text, "fixed", " 0123456789"))
		return set_term(terms, TERM_FIXED, tidy_text(text + strlen("fixed")));
	if (strpbrk(text, " ,;"))
		return fail_at(terms->error, terms->where,
			       "give one event name a line, or one code, not \"%.60s\"", text);
	if (is_prefixed_number(text, "r", "0123456789abcdefABCDEF"))
		return set_term(terms, TERM_CODE, TEXT("0x%s", text + 1));
	if (after_prefix(text, "0x") || is_prefixed_number(text, "", "0123456789") ||
	    (isdigit((unsigned char)*text) && parse_value(text, &number)))
		return set_term(terms, TERM_CODE, text);
	return !strchr("-+[{(", *text) ||
	       fail_at(terms->error, terms->where, "\"%.60s\" is neither a name nor a code", text);
}

bool list_entry_parse(struct list_entry *entry, char **error)
{
	struct terms terms = { .where = entry->where, .error = error };
	char *copy;
	bool ok;

	if (!*entry->text)
		return fail_at(error, entry->where, "the entry is empty");
	if (strlen(entry->text) > MAX_EVENT_NAME_BYTES)
		return fail_at(error, entry->where, "the name is longer than the limit of %d bytes",
			       MAX_EVENT_NAME_BYTES);
	copy = xstrdup(entry->text);
	entry->kind = ENTRY_NAME;
	ok = read_entry(&terms, copy) && (!terms.given || make_entry(entry, &terms));
	free(copy);
	return ok;
}
