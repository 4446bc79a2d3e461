// SPDX-License-Identifier: GPL-2.0-only
/* "vpmu-check events list" prints the core events of a vendor's table, sorted by name. */
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "cli/events.h"

#define MAX_NAME_WIDTH 56 /* a few offcore names are twice this, and must not widen every row */

static int compare_names(const void *left, const void *right)
{
	const struct table_event *const *a = left, *const *b = right;

	return strcasecmp((*a)->name, (*b)->name) ?: (*a > *b) - (*a < *b);
}

static struct event_set select_events(const struct event_table *table, const struct arguments *args)
{
	char *const *globs = args->operands + 1;
	bool *glob_matched = pool_alloc(args->nr_operands, sizeof(bool));
	struct event_set set = { 0 };

	for_each_item(event, table->events, table->nr_events) {
		bool selected = !globs[0];

		for (size_t g = 0; globs[g]; g++)
			if (!fnmatch(globs[g], event->name, FNM_CASEFOLD))
				selected = glob_matched[g] = true;
		if (selected && !(args->usable && why_unusable_in_kvm(event)))
			pool_append(set.events, set.count, event);
	}
	for (size_t g = 0; globs[g]; g++)
		if (!glob_matched[g])
			throw_at(whole_file(table->path), "no core event matches '%s'", globs[g]);
	if (set.count)
		qsort(set.events, set.count, sizeof(const struct table_event *), compare_names);
	return set;
}

static void print_text(struct event_set set)
{
	int name = strlen("NAME"), encoding = strlen("ENCODING"), counters = strlen("COUNTERS");

	/* First find the width of each of those columns. */
	for_each_item(e, set.events, set.count) {
		name = MAX(name, MIN((int)strlen(full_event_name(*e)), MAX_NAME_WIDTH));
		encoding = MAX(encoding, (int)strlen(encoding_text((*e)->encoding)));
		counters = MAX(counters, (int)strlen(counters_text((*e)->counters)));
	}
	printf("%-*s  %-*s  %-13s  %-*s  GUEST\n", name, "NAME", encoding, "ENCODING", "SELECTOR",
	       counters, "COUNTERS");
	for_each_item(e, set.events, set.count)
		printf("%-*s  %-*s  0x%-11" PRIx64 "  %-*s  %s\n", name, full_event_name(*e),
		       encoding, encoding_text((*e)->encoding), event_selector(*e), counters,
		       counters_text((*e)->counters), guest_use_text(*e));
}

static int list_main(struct arguments *args)
{
	const struct event_table *table = load_core_events(args->operands[0], args);

	if (args->format == FORMAT_JSON)
		print_table_json(table, select_events(table, args));
	else
		print_text(select_events(table, args));
	return EXIT_PASSED;
}

const struct command events_list_command = {
	.name = "events list",
	.summary = "list the core events, and whether a guest can use each",
	.synopsis = "TABLE [GLOB...] [OPTION...]",
	.description =
		"Lists a table's core events: the encoding, the raw selector, the counters that\n"
		"each may use, and whether a KVM guest can use it. Globs ignore case.\n",
	.options = { [OPTION_CPU_ID] = USUAL_HELP,
		     [OPTION_PMU] = USUAL_HELP,
		     [OPTION_USABLE] = USUAL_HELP,
		     [OPTION_FORMAT] = USUAL_HELP },
	.formats = FORMAT_BIT(JSON),
	.min_operands = 1,
	.max_operands = UNLIMITED_OPERANDS,
	.operand_error = "name a table, such as the Linux source tree",
	.main = list_main,
};
