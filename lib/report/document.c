// SPDX-License-Identifier: GPL-2.0-only
/* Builds the rows and sections of a document, and words its lists of cases and hosts. */
#include "report/document.h"

#include <stdlib.h>

#include "util/buffer.h"

void add_row(struct list *rows, const char *label, const char *text)
{
	struct row *row;

	if (!text || !*text)
		return;
	row = pool_alloc(1, sizeof(*row));
	*row = (struct row){ .label = label, .text = pool_strdup(text) };
	list_add(rows, row);
}

struct row *add_host_row(struct list *rows, const char *text, const struct report_host *host)
{
	struct row *row = list_get(rows, sizeof(*row), text);

	row->text = row->text ?: pool_strdup(text);
	list_add_unless_last(&row->hosts, host);
	return row;
}

struct section *add_section(struct document *doc, enum section_kind kind, enum rank tone,
			    const char *label, const char *title, struct list rows)
{
	struct section *section = pool_alloc(1, sizeof(*section));

	*section = (struct section){ kind, tone, label, title, .rows = rows };
	if (rows.count || kind == SECTION_FINDINGS)
		list_add(&doc->sections, section);
	return section;
}

char *counted(size_t count, const char *noun)
{
	return pool_printf("%zu %s%s", count, noun, plural(count));
}

void merge_hosts(struct list *sum, const struct list *hosts)
{
	for_each_in_list(struct report_host, host, hosts) {
		size_t count = sum->count;

		/* The name becomes the key, and then the host replaces it as the item. */
		list_add_name(sum, host->name);
		if (sum->count > count)
			sum->items[count] = host;
	}
}

char *format_names(const struct list *names, size_t width)
{
	return pool_text(fold_names((char *const *)names->items, names->count, width));
}

char *format_hosts(const struct list *hosts, size_t width)
{
	char **names = xcalloc(hosts->count, sizeof(*names)), *text;

	for (size_t i = 0; i < hosts->count; i++)
		names[i] = (char *)((struct report_host *)hosts->items[i])->name;
	text = fold_names(names, hosts->count, width);
	free(names);
	return pool_text(text);
}

const char *on_hosts(const char *separator, const struct list *hosts, size_t width)
{
	return hosts->count ? pool_printf("%son %s", separator, format_hosts(hosts, width)) : "";
}

void *list_get_for_hosts(struct list *list, size_t size, const struct list *hosts, const char *key)
{
	struct buffer buffer;
	void *item;

	if (!hosts->count)
		return list_get(list, size, key);
	fputs(key, buffer_open(&buffer));
	for_each_in_list(struct report_host, host, hosts)
		fprintf(buffer.file, " %p", host);
	item = list_get(list, size, buffer_close(&buffer));
	free(buffer.text);
	return item;
}

enum verdict worst_verdict(const struct list *hosts)
{
	enum verdict worst = VERDICT_PASSED;

	for_each_in_list(struct report_host, host, hosts)
		worst = MAX(worst, host->verdict);
	return worst;
}

char *describe_verdicts(const struct list *hosts)
{
	/* By verdict, and then for a host that gave no result. */
	static const char *const words[] = { "passed", "not tested", "inconclusive", "failed",
					     "gave no result" };
	size_t counts[COUNT_OF(words)] = {};
	struct list parts = {};

	for_each_in_list(struct report_host, host, hosts)
		counts[host->gave_no_result ? VERDICT_FAILED + 1 : host->verdict]++;
	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (counts[i])
			list_add_text(&parts, "%zu %s", counts[i], words[i]);
	return list_join(&parts, ", ");
}

enum rank verdict_tone(enum verdict verdict)
{
	static const enum rank tones[] = {
		[VERDICT_PASSED] = RANK_PASS,
		[VERDICT_UNTESTED] = RANK_KNOWN,
		[VERDICT_INCONCLUSIVE] = RANK_ERROR,
		[VERDICT_FAILED] = RANK_FAIL,
	};

	return tones[verdict];
}
