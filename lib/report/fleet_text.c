// SPDX-License-Identifier: GPL-2.0-only
/* Many hosts, for a person. */
#include <stdlib.h>
#include <string.h>

#include "report/findings_text.h"
#include "report/groups.h"
#include "vpmu/util.h"

#define INDENT	      2
#define MAX_ODD_SHOWN 10

struct page {
	const struct fleet *fleet;
	struct console console;
};

static char *fold_list(const struct page *page, const struct host_list *list, size_t width)
{
	return fold_hosts(page->fleet->host_names, list->numbers, list->count,
			  page->fleet->verbose ? FOLD_ALL : width);
}

static void print_odd_cohort(const struct page *page, const struct cohort *cohort)
{
	char *hosts = fold_list(page, &cohort->hosts, NAMES_WIDTH);

	fprintf(page->console.out, "%*s", INDENT, "");
	console_put(&page->console, COLOUR_YELLOW,
		    cohort->hosts.count > 1 ? "ODD HOSTS" : "ODD HOST ");
	fputc(' ', page->console.out);
	console_put(&page->console, COLOUR_BOLD, hosts);
	fputc('\n', page->console.out);
	console_field(&page->console, INDENT, "", cohort->oddity);
	free(hosts);
}

static void print_odd_hosts(const struct page *page, const struct group *group)
{
	struct host_list unshown = {};
	size_t nr_odd = 0;

	for (const struct cohort *c = group->cohorts; c < group->cohorts + group->nr_cohorts; c++) {
		if (!c->oddity)
			continue;
		if (page->fleet->verbose || nr_odd++ < MAX_ODD_SHOWN)
			print_odd_cohort(page, c);
		else
			for (size_t i = 0; i < c->hosts.count; i++)
				host_list_add(&unshown, c->hosts.numbers[i]);
	}
	if (unshown.count)
		console_field_owned(&page->console, INDENT, "also odd",
				    fold_list(page, &unshown, NAMES_WIDTH));
	free(unshown.numbers);
	if (group->nr_split_cases)
		console_field_owned(&page->console, INDENT, "split", describe_split(group));
}

static void print_group(const struct page *page, size_t number)
{
	const struct group *group = &page->fleet->groups[number];
	struct details details = describe_group(page->fleet, group);
	char *hosts = fold_list(page, &group->hosts, NAMES_WIDTH);
	char *title = xasprintf("Group %zu: %s", number + 1, hosts);

	fputs(number ? "\n" : "", page->console.out);
	console_put(&page->console, COLOUR_BOLD, title);
	fputc('\n', page->console.out);
	console_details(&page->console, INDENT, &details);
	console_field_owned(&page->console, INDENT, "hosts",
			    describe_host_verdicts(page->fleet, &group->hosts));
	print_odd_hosts(page, group);
	free(hosts);
	free(title);
}

static void print_measurements(const struct page *page)
{
	const struct fleet *fleet = page->fleet;

	for (size_t i = 0; i < fleet->case_names.count; i++) {
		struct details details = describe_ranges(&fleet->cases[i].ranges);

		if (details.count)
			console_remark(&page->console, COLOUR_DIM, "CASE",
				       fleet->case_names.names[i]);
		console_details(&page->console, DETAIL_COLUMN, &details);
	}
}

static void print_remarks(const struct page *page, enum remark_kind kind)
{
	const struct remarks *remarks = &page->fleet->remarks[kind];

	for (size_t i = 0; i < remarks->texts.count; i++) {
		console_remark(&page->console, kind == REMARK_ABSENT ? COLOUR_RED : COLOUR_YELLOW,
			       remark_label(kind), remarks->texts.names[i]);
		/* These hosts need a visit, so the list is whole. */
		console_field_owned(&page->console, DETAIL_COLUMN,
				    remarks->hosts[i].count > 1 ? "hosts" : "host",
				    fold_list(page, &remarks->hosts[i],
					      kind == REMARK_NOTICE ? NAMES_WIDTH : FOLD_ALL));
	}
}

static void print_summary(const struct page *page)
{
	const struct fleet *fleet = page->fleet;
	char *hosts = describe_host_verdicts(fleet, NULL), *cases = describe_counts(&fleet->counts);
	char *leaks = findings_leaks(&fleet->findings);
	char *text =
		xasprintf("%zu host%s: %s. Cases: %s%s%s", fleet->nr_hosts, plural(fleet->nr_hosts),
			  hosts, cases, leaks ? ". " : "", leaks ?: "");

	fputc('\n', page->console.out);
	console_verdict(&page->console, fleet_verdict(fleet), text);
	free(leaks);
	free(hosts);
	free(cases);
	free(text);
}

void fleet_print_text(const struct fleet *fleet, FILE *out)
{
	struct page page = { fleet, console_open(out) };
	struct findings_style style = {
		.verbose = fleet->verbose,
		.policy = fleet->policy,
		.host_names = fleet->host_names,
	};

	for (size_t i = 0; i < fleet->nr_groups; i++)
		print_group(&page, i);
	if (fleet->verbose)
		print_measurements(&page);
	findings_print_blocks(&page.console, &fleet->findings, &style);
	findings_print_digest(&page.console, &fleet->findings, &style, true);
	for (int kind = NR_REMARK_KINDS - 1; kind >= 0; kind--)
		print_remarks(&page, kind);
	print_summary(&page);
}
