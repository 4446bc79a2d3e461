// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "compare/comparison.h"
#include "output/describe.h"
#include "output/findings_text.h"
#include "util/buffer.h"
#include "vpmu/util.h"

#define INDENT 2
/* Values longer than this together go on a line each. */
#define SIDE_BY_SIDE_WIDTH 64

static const struct {
	const char *title;
	enum colour colour;
} sections[NR_CHANGE_KINDS] = {
	[CHANGE_REGRESSED] = { "Regressed", COLOUR_RED },
	[CHANGE_FIXED] = { "Fixed", COLOUR_GREEN },
	[CHANGE_PASS_BECAME_SKIP] = { "Pass became skip", COLOUR_RED },
	[CHANGE_NO_LONGER_TESTED] = { "No longer tested", COLOUR_RED },
	[CHANGE_MISSING] = { "Missing", COLOUR_RED },
	[CHANGE_NEW] = { "New", COLOUR_BOLD },
	[CHANGE_FLAKY] = { "Flaky", COLOUR_YELLOW },
	[CHANGE_OTHER] = { "Other changes", COLOUR_BOLD },
};

static void print_title(const struct console *console, enum colour colour, const char *title)
{
	fputc('\n', console->out);
	console_put(console, colour, title);
	fputc('\n', console->out);
}

static void print_side(const struct console *console, const char *label,
		       const struct run_result *run)
{
	struct status_counts counts = run_result_count(run);
	char *totals = describe_counts(&counts);

	fprintf(console->out, "%s  ", label);
	console_put(console, COLOUR_BOLD, run->host.hostname ?: "an unnamed host");
	fputs(run->started ? ", " : "", console->out);
	console_put(console, COLOUR_NONE, run->started);
	fprintf(console->out, ": %s\n", totals);
	free(totals);
	if (!run->complete)
		console_field_owned(console, strlen(label) + 2, "incomplete",
				    describe_interruption(run));
	if (run->untestable)
		console_field(console, strlen(label) + 2, "not tested", run->untestable);
}

static void print_diff(const struct console *console, const struct host_diff *diff)
{
	int width = 0;

	for (size_t i = 0; i < diff->count; i++)
		if ((int)strlen(diff->items[i].what) > width)
			width = strlen(diff->items[i].what);
	for (const struct host_difference *d = diff->items; d < diff->items + diff->count; d++) {
		bool fits = strlen(d->before) + strlen(d->after) <= SIDE_BY_SIDE_WIDTH;
		char *label = xasprintf("%-*s", width, d->what);

		console_field_owned(console, INDENT, label,
				    xasprintf("%s%s-> %s", d->before, fits ? " " : "\n", d->after));
		free(label);
	}
}

static void print_hosts(const struct console *console, const struct comparison *comparison)
{
	print_side(console, "OLD", comparison->old);
	print_side(console, "NEW", comparison->new);
	print_title(console, COLOUR_BOLD,
		    comparison->hosts.count ? "The hosts differ" :
					      "The hosts have the same CPU, kernel and settings.");
	print_diff(console, &comparison->hosts);
	if (comparison->guest_losses.count)
		print_title(
			console, COLOUR_YELLOW,
			"Warning: NEW's vPMU is smaller than OLD's, so a guest that uses OLD's could not migrate there");
	print_diff(console, &comparison->guest_losses);
}

static void print_regressions(const struct console *console, const struct change_list *list,
			      bool verbose)
{
	/* A pass that became a known issue is a regression too. */
	struct findings_style style = { .verbose = verbose, .policy.strict = true };
	struct findings findings = {};

	for (size_t i = 0; i < list->count; i++)
		findings_add(&findings, list->items[i].new, 0);
	findings_fold(&findings);
	findings_print_blocks(console, &findings, &style);
	findings_free(&findings);
}

static void put_state(FILE *out, const struct case_result *c)
{
	if (!c)
		fputs("absent", out);
	else if (case_is_flaky(c))
		fprintf(out, "passed %u of %u", c->passes, c->runs);
	else
		fputs(status_name(c->status), out);
}

/* "pass -> skip: the reason" */
static char *describe_change(const struct change *change)
{
	struct buffer buffer;
	FILE *out = buffer_open(&buffer);

	put_state(out, change->old);
	fputs(" -> ", out);
	put_state(out, change->new);
	if (change->new && change->new->reason)
		fprintf(out, ": %s", change->new->reason);
	return buffer_close(&buffer);
}

static void print_changes(const struct console *console, const struct change_list *list,
			  bool verbose)
{
	struct name_set *cases = xcalloc(list->count, sizeof(*cases)), changes = {};

	for (const struct change *c = list->items; c < list->items + list->count; c++)
		name_set_add(&cases[name_set_take(&changes, describe_change(c))], c->name);
	for (size_t i = 0; i < changes.count; i++) {
		char *folded = fold_names(cases[i].names, cases[i].count,
					  verbose ? FOLD_ALL : 4 * NAMES_WIDTH);

		fprintf(console->out, "%*s", INDENT, "");
		console_paragraph(console, INDENT, changes.names[i]);
		fprintf(console->out, "%*s", DETAIL_COLUMN, "");
		console_paragraph(console, DETAIL_COLUMN, folded);
		free(folded);
		name_set_free(&cases[i]);
	}
	name_set_free(&changes);
	free(cases);
}

static const char *describe_cost(char *text, const struct measurement *m)
{
	if (!m->samples || m->least == m->greatest)
		return format_text(text, "%" PRId64, cost_median(m));
	return format_text(text, "%" PRId64 " (%" PRId64 " to %" PRId64 ")", m->median, m->least,
			   m->greatest);
}

static void print_costs(const struct console *console, const struct grown_costs *costs)
{
	int width = 0;

	for (size_t i = 0; i < costs->count; i++)
		if ((int)strlen(costs->items[i].name) > width)
			width = strlen(costs->items[i].name);
	if (costs->count)
		print_title(console, COLOUR_YELLOW, TEXT("Costlier (%zu)", costs->count));
	for (const struct grown_cost *c = costs->items; c < costs->items + costs->count; c++) {
		char *label = xasprintf("%-*s", width, c->name), old[TEXT_SIZE], new[TEXT_SIZE];

		console_field_owned(console, INDENT, label,
				    xasprintf("%s -> %s %s", describe_cost(old, c->old),
					      describe_cost(new, c->new), c->new->unit ?: ""));
		free(label);
	}
}

static void print_summary(const struct console *console, const struct comparison *comparison)
{
	bool failed = comparison->nr_regressions || comparison->nr_lost;
	struct buffer buffer;
	char *text;

	fprintf(buffer_open(&buffer),
		"%zu regression%s, %zu case%s of lost coverage, %zu unchanged",
		comparison->nr_regressions, plural(comparison->nr_regressions), comparison->nr_lost,
		plural(comparison->nr_lost), comparison->nr_unchanged);
	if (comparison->nr_still_failing)
		fprintf(buffer.file, " (%zu still wrong)", comparison->nr_still_failing);
	if (comparison->costs.count)
		fprintf(buffer.file, "; %zu cost%s grew", comparison->costs.count,
			plural(comparison->costs.count));
	text = buffer_close(&buffer);
	fputc('\n', console->out);
	console_verdict(console, failed ? VERDICT_FAILED : VERDICT_PASSED, text);
	free(text);
}

void comparison_print_text(const struct comparison *comparison, bool verbose, FILE *out)
{
	struct console console = console_open(out);

	print_hosts(&console, comparison);
	for (enum change_kind kind = 0; kind < NR_CHANGE_KINDS; kind++) {
		const struct change_list *list = &comparison->changes[kind];
		char *title;

		if (!list->count)
			continue;
		title = xasprintf("%s (%zu)", sections[kind].title, list->count);
		print_title(&console, sections[kind].colour, title);
		free(title);
		(kind == CHANGE_REGRESSED ? print_regressions : print_changes)(&console, list,
									       verbose);
	}
	print_costs(&console, &comparison->costs);
	print_summary(&console, comparison);
}
