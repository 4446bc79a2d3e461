// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/events.h"
#include "events/encoding.h"
#include "events/kvm_limits.h"
#include "events/to_json.h"
#include "util/exit_status.h"

#define MAX_NAME_WIDTH 56 /* a few offcore names are twice this, and must not widen every row */

struct selection {
	const struct table_event **events;
	size_t count;
};

static bool matches(const struct table_event *event, const char *glob)
{
	return !fnmatch(glob, event->name, FNM_CASEFOLD);
}

static bool every_glob_matches(const struct event_table *table, char **globs)
{
	for (; *globs; globs++) {
		size_t i = 0;

		while (i < table->nr_events && !matches(&table->events[i], *globs))
			i++;
		if (i == table->nr_events) {
			complain("%s: no core event matches '%s'", table->path, *globs);
			return false;
		}
	}
	return true;
}

static bool is_selected(const struct table_event *event, char **globs, bool only_usable)
{
	bool named = !*globs;

	for (; *globs && !named; globs++)
		named = matches(event, *globs);
	return named && !(only_usable && why_unusable_in_kvm(event));
}

static int compare_names(const void *left, const void *right)
{
	const struct table_event *const *a = left, *const *b = right;

	return strcasecmp((*a)->name, (*b)->name) ?: (*a > *b) - (*a < *b);
}

static struct selection select_events(const struct event_table *table, char **globs,
				      bool only_usable)
{
	struct selection chosen = { xcalloc(table->nr_events, sizeof(const struct table_event *)),
				    0 };

	for (size_t i = 0; i < table->nr_events; i++)
		if (is_selected(&table->events[i], globs, only_usable))
			chosen.events[chosen.count++] = &table->events[i];
	qsort(chosen.events, chosen.count, sizeof(const struct table_event *), compare_names);
	return chosen;
}

struct widths {
	int name, counters, encoding;
};

static void widen(int *width, size_t length)
{
	if ((int)length > *width)
		*width = length;
}

static struct widths measure(struct selection chosen)
{
	struct widths width = { strlen("NAME"), strlen("COUNTERS"), strlen("ENCODING") };

	for (size_t i = 0; i < chosen.count; i++) {
		const struct table_event *event = chosen.events[i];
		size_t name =
			strlen(event->name) + (event_is_hybrid(event) ? strlen(event->pmu) + 1 : 0);

		widen(&width.name, name < MAX_NAME_WIDTH ? name : MAX_NAME_WIDTH);
		widen(&width.counters, strlen(counters_text(event->counters).text));
		widen(&width.encoding, strlen(encoding_text(&event->encoding).text));
	}
	return width;
}

static void print_text(struct selection chosen)
{
	struct widths width = measure(chosen);

	printf("%-*s  %-*s  %-13s  %-*s  GUEST\n", width.name, "NAME", width.encoding, "ENCODING",
	       "SELECTOR", width.counters, "COUNTERS");
	for (size_t i = 0; i < chosen.count; i++) {
		const struct table_event *event = chosen.events[i];
		int padding = width.name - print_event_name(event);

		printf("%*s  %-*s  0x%-11" PRIx64 "  %-*s  %s\n", padding > 0 ? padding : 0, "",
		       width.encoding, encoding_text(&event->encoding).text, event_selector(event),
		       width.counters, counters_text(event->counters).text,
		       guest_use_text(event).text);
	}
}

static void print_json(const struct event_table *table, struct selection chosen)
{
	json_t *events = json_array();

	for (size_t i = 0; i < chosen.count; i++)
		json_array_append_new(events, event_to_json(chosen.events[i]));
	print_table_json(table, events);
}

static int list_main(struct arguments *args)
{
	struct event_table *table;
	struct selection chosen;

	table = load_core_events(args->operands[0], args->cpu_id, args->pmu);
	if (!table || !every_glob_matches(table, args->operands + 1)) {
		event_table_free(table);
		return EXIT_USAGE;
	}
	chosen = select_events(table, args->operands + 1, args->usable);
	if (args->format == FORMAT_JSON)
		print_json(table, chosen);
	else
		print_text(chosen);
	free(chosen.events);
	event_table_free(table);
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
