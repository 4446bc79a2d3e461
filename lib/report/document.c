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
	for_each_in_list(struct report_host, host, hosts)
		if (!list_find(sum, host->name))
			list_put(sum, host->name, host);
}

struct list host_names(const struct list *hosts)
{
	struct list names = {};

	for_each_in_list(struct report_host, host, hosts)
		list_add(&names, host->name);
	return names;
}

char *format_names(const struct list *names, size_t width)
{
	return pool_text(fold_names((char *const *)names->items, names->count, width));
}

char *format_hosts(const struct list *hosts, size_t width)
{
	struct list names = host_names(hosts);

	return format_names(&names, width);
}

const char *on_hosts(const char *separator, const struct list *hosts, size_t width)
{
	return hosts->count ? pool_printf("%son %s", separator, format_hosts(hosts, width)) : "";
}

void *list_get_for_hosts(struct list *list, size_t size, const struct list *hosts, const char *key)
{
	struct buffer buffer;
	void *item;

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
		list_add_count(&parts, counts[i], words[i]);
	return list_join(&parts, ", ");
}
