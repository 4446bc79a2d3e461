// SPDX-License-Identifier: GPL-2.0-only
#include "report/junit_fold.h"

#include <stdlib.h>
#include <string.h>

#include "report/findings_text.h"
#include "util/array.h"
#include "util/buffer.h"
#include "util/escape.h"

#define MAX_MESSAGE_BYTES  200
#define MAX_TEXTS_PER_CASE 5
/* Of a whole suite. Escaping can make a byte five, and GitLab takes 30 MB. */
#define MAX_TEXT_BYTES 4000000

struct junit_entry {
	enum junit_outcome outcome;
	char *message, *text;
	size_t nr_texts, nr_left_out;
};

static void add_text(struct junit_fold *fold, struct junit_entry *entry, const char *text)
{
	char *before = entry->text;

	if ((entry->nr_texts == MAX_TEXTS_PER_CASE && !fold->verbose) ||
	    fold->text_bytes + strlen(text) > MAX_TEXT_BYTES) {
		entry->nr_left_out++;
		return;
	}
	entry->text = xasprintf("%s%s\n", before ?: "", text);
	entry->nr_texts++;
	fold->text_bytes += strlen(text);
	free(before);
}

void junit_fold_add(struct junit_fold *fold, const char *name, enum junit_outcome outcome,
		    const char *message, const char *text)
{
	size_t nr_seen = fold->names.count, number = name_set_add(&fold->names, name);
	struct junit_entry *entry;

	if (number == nr_seen) {
		fold->entries = grow_array(fold->entries, nr_seen, sizeof(*entry));
		fold->entries[number] = (struct junit_entry){ .outcome = JUNIT_PASSED };
	}
	entry = &fold->entries[number];
	if (outcome > entry->outcome) {
		entry->outcome = outcome;
		free(entry->message);
		entry->message = xasprintf("%.*s%s", MAX_MESSAGE_BYTES, message ?: "",
					   strlen(message ?: "") > MAX_MESSAGE_BYTES ? "..." : "");
	}
	if (text)
		add_text(fold, entry, text);
}

char *junit_finding_text(const struct finding *finding, char *const *host_names, bool verbose)
{
	struct details details = describe_case(&finding->example, NULL, verbose);
	struct buffer buffer;
	FILE *out = buffer_open(&buffer);

	fprintf(out, "%s  %s\n", finding_label(&finding->example), finding->example.proves ?: "");
	if (host_names)
		details_add(&details, "hosts",
			    fold_hosts(host_names, finding->hosts, finding->nr_hosts,
				       verbose ? FOLD_ALL : NAMES_WIDTH));
	if (finding->nr_cases > 1)
		details_add(&details, "cases",
			    fold_names(finding->cases, finding->nr_cases, NAMES_WIDTH));
	for (size_t i = 0; i < details.count; i++)
		fprintf(out, "%-10s%s\n", details.lines[i].label, details.lines[i].text);
	details_free(&details);
	return buffer_close(&buffer);
}

static void put_text(FILE *out, const struct junit_entry *entry)
{
	put_markup_text(out, entry->text);
	if (entry->nr_left_out)
		fprintf(out, "%zu more in the text and HTML formats", entry->nr_left_out);
}

static void put_entry(FILE *out, const char *suite, const char *name,
		      const struct junit_entry *entry)
{
	const char *element = entry->outcome == JUNIT_ERROR ? "error" : "failure";

	fputs("    <testcase", out);
	junit_attribute(out, "classname", suite);
	junit_attribute(out, "name", name);
	fputs(" time=\"0\">", out);
	if (entry->outcome == JUNIT_SKIPPED) {
		fputs("<skipped", out);
		junit_attribute(out, "message", entry->message);
		fputs("/>", out);
	}
	if (entry->outcome >= JUNIT_ERROR) {
		fprintf(out, "<%s", element);
		junit_attribute(out, "message", entry->message);
		fputc('>', out);
		/* Some readers show only the text. */
		if (!entry->text)
			put_markup_text(out, TEXT("%s\n", entry->message));
		put_text(out, entry);
		fprintf(out, "</%s>", element);
	} else if (entry->text) {
		fputs("<system-out>", out);
		put_text(out, entry);
		fputs("</system-out>", out);
	}
	fputs("</testcase>\n", out);
}

void junit_fold_write(struct junit_fold *fold, const char *suite, FILE *out)
{
	size_t counts[NR_JUNIT_OUTCOMES] = {};

	if (!fold->names.count)
		return;
	for (size_t i = 0; i < fold->names.count; i++)
		counts[fold->entries[i].outcome]++;
	junit_open_suite(out, suite, counts);
	fputs(" time=\"0\">\n", out);
	for (size_t i = 0; i < fold->names.count; i++) {
		put_entry(out, suite, fold->names.names[i], &fold->entries[i]);
		free(fold->entries[i].message);
		free(fold->entries[i].text);
	}
	fputs("  </testsuite>\n", out);
	free(fold->entries);
	name_set_free(&fold->names);
}
