// SPDX-License-Identifier: GPL-2.0-only
#include "report/compare/wording.h"

#include <stdlib.h>
#include <string.h>

#include "report/findings_text.h"
#include "util/buffer.h"
#include "vpmu/util.h"

static char *row_key(const struct change *change, const struct host_list *hosts)
{
	struct buffer buffer;

	buffer_open(&buffer);
	for (size_t i = 0; i < hosts->count; i++)
		fprintf(buffer.file, "%zx ", hosts->numbers[i]);
	fprintf(buffer.file, "/%d %s", change->fails, change->text);
	return buffer_close(&buffer);
}

static bool is_known(const struct change *change)
{
	return change->new && !strcmp(change->new, status_name(STATUS_KNOWN));
}

static int compare_rows(const void *left, const void *right)
{
	const struct change_row *a = left, *b = right;

	if (a->first->fails != b->first->fails)
		return a->first->fails ? -1 : 1;
	if (is_known(a->first) != is_known(b->first))
		return is_known(a->first) ? 1 : -1;
	if (a->hosts->count != b->hosts->count)
		return a->hosts->count > b->hosts->count ? -1 : 1;
	return a->first < b->first ? -1 : 1;
}

static char *section_title(const struct comparison *comparison, enum change_kind kind)
{
	static const char *const titles[NR_CHANGE_KINDS] = {
		[CHANGE_REGRESSED] = "Regressed",
		[CHANGE_ACCEPTED] = "Accepted as known",
		[CHANGE_FIXED] = "Fixed",
		[CHANGE_PASS_BECAME_SKIP] = "Pass became skip",
		[CHANGE_NO_LONGER_TESTED] = "No longer tested",
		[CHANGE_MISSING] = "Missing",
		[CHANGE_NEW] = "New",
		[CHANGE_FLAKY] = "Flaky",
		[CHANGE_OTHER] = "Other changes",
	};
	const struct changes *changes = &comparison->changes[kind];
	bool *struck = xcalloc(comparison->nr_hosts, sizeof(*struck));
	struct name_set cases = {};
	size_t nr_hosts = 0;
	char *title;

	for (size_t i = 0; i < changes->seen.texts.count; i++) {
		name_set_add(&cases, changes->items[i].name);
		for (size_t j = 0; j < changes->seen.hosts[i].count; j++)
			struck[changes->seen.hosts[i].numbers[j]] = true;
	}
	for (size_t i = 0; i < comparison->nr_hosts; i++)
		nr_hosts += struck[i];
	if (compares_folders(comparison))
		title = xasprintf("%s (%zu case%s on %zu host%s)", titles[kind], cases.count,
				  plural(cases.count), nr_hosts, plural(nr_hosts));
	else
		title = xasprintf("%s (%zu)", titles[kind], cases.count);
	name_set_free(&cases);
	free(struck);
	return title;
}

struct change_section change_section(const struct comparison *comparison, enum change_kind kind)
{
	const struct changes *changes = &comparison->changes[kind];
	struct change_section section = {
		.title = section_title(comparison, kind),
		.rows = xcalloc(changes->seen.texts.count, sizeof(*section.rows)),
	};
	struct name_set keys = {};

	for (size_t i = 0; i < changes->seen.texts.count; i++) {
		const struct change *change = &changes->items[i];
		const struct host_list *hosts = &changes->seen.hosts[i];
		struct change_row *row =
			&section.rows[name_set_take(&keys, row_key(change, hosts))];

		if (!row->first)
			*row = (struct change_row){ .first = change, .hosts = hosts };
		name_set_add(&row->cases, change->name);
		section.fails |= change->fails;
	}
	section.nr_rows = keys.count;
	name_set_free(&keys);
	qsort(section.rows, section.nr_rows, sizeof(*section.rows), compare_rows);
	return section;
}

void change_section_free(struct change_section *section)
{
	for (size_t i = 0; i < section->nr_rows; i++)
		name_set_free(&section->rows[i].cases);
	free(section->rows);
	free(section->title);
}

char *costs_title(const struct comparison *comparison)
{
	return xasprintf("Costlier (%zu)%s", comparison->costs.seen.texts.count,
			 compares_folders(comparison) ? ", each where it grew most" : "");
}

char *describe_reach(const struct comparison *comparison, const struct host_list *hosts,
		     size_t width)
{
	if (!compares_folders(comparison))
		return NULL;
	return fold_hosts(comparison->host_names, hosts->numbers, hosts->count, width);
}

char *describe_side(const struct comparison *comparison, enum side side)
{
	const struct side_totals *totals = &comparison->sides[side];
	char *counts = totals->nr_results ? describe_counts(&totals->counts) : xstrdup("no result");
	char *text;

	if (compares_folders(comparison))
		text = xasprintf("%s, %zu result%s: %s", comparison->folders[side],
				 totals->nr_results, plural(totals->nr_results), counts);
	else
		text = xasprintf("%s: %s", totals->first, counts);
	free(counts);
	return text;
}

char *describe_change_counts(const struct change_counts *counts)
{
	struct buffer buffer;
	FILE *out = buffer_open(&buffer);

	fprintf(out, "%zu regression%s, ", counts->regressions, plural(counts->regressions));
	if (counts->accepted)
		fprintf(out, "%zu accepted as known, ", counts->accepted);
	fprintf(out, "%zu case%s of lost coverage, %zu unchanged", counts->lost,
		plural(counts->lost), counts->unchanged);
	if (counts->still_wrong && counts->still_not_run)
		fprintf(out, " (%zu still wrong, %zu still without a verdict)", counts->still_wrong,
			counts->still_not_run);
	else if (counts->still_wrong || counts->still_not_run)
		fprintf(out, " (%zu still %s)", counts->still_wrong ?: counts->still_not_run,
			counts->still_wrong ? "wrong" : "without a verdict");
	if (counts->costlier)
		fprintf(out, "; %zu cost%s grew", counts->costlier, plural(counts->costlier));
	return buffer_close(&buffer);
}

char *describe_compared_host(const struct compared_host *host)
{
	char *counts = describe_change_counts(&host->counts);
	char *text = xasprintf("%s%s%s", host->gap ?: "", host->gap ? "; " : "", counts);

	free(counts);
	return text;
}

struct host_list hosts_with_verdict(const struct comparison *comparison, enum verdict verdict)
{
	struct host_list hosts = {};

	for (size_t i = 0; i < comparison->nr_hosts; i++)
		if (comparison->hosts[i].verdict == verdict)
			host_list_add(&hosts, i);
	return hosts;
}

const char *verdict_word(enum verdict verdict)
{
	static const char *const words[] = {
		[VERDICT_PASSED] = "passed",
		[VERDICT_UNTESTED] = "not tested",
		[VERDICT_INCONCLUSIVE] = "inconclusive",
		[VERDICT_FAILED] = "failed",
	};

	return words[verdict];
}

char *describe_comparison(const struct comparison *comparison)
{
	const char *separator = ":";
	struct buffer buffer;
	char *counts;

	if (!compares_folders(comparison))
		return describe_compared_host(comparison->hosts);
	fprintf(buffer_open(&buffer), "%zu host%s", comparison->nr_hosts,
		plural(comparison->nr_hosts));
	for (enum verdict verdict = VERDICT_PASSED; verdict <= VERDICT_FAILED; verdict++) {
		struct host_list hosts = hosts_with_verdict(comparison, verdict);

		if (hosts.count) {
			fprintf(buffer.file, "%s %zu %s", separator, hosts.count,
				verdict_word(verdict));
			separator = ",";
		}
		free(hosts.numbers);
	}
	counts = describe_change_counts(&comparison->counts);
	fprintf(buffer.file, ". In all, %s", counts);
	free(counts);
	return buffer_close(&buffer);
}

char *describe_acceptable(const struct comparison *comparison)
{
	const struct change_counts *counts = &comparison->counts;

	if (!counts->acceptable)
		return NULL;
	return xasprintf("--accept-known would let through what is known: %zu of %zu regression%s",
			 counts->acceptable, counts->regressions, plural(counts->regressions));
}
