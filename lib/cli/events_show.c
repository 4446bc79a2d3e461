// SPDX-License-Identifier: GPL-2.0-only
/* "vpmu-check events show" prints all that a vendor's table says of one event. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/events.h"
#include "events/diff.h"

#define MAX_SUGGESTIONS 5

static void print_event(const struct table_event *event)
{
	struct location name = event_location(event, FIELD_NAME);
	struct location code = event_location(event, FIELD_CODE);
	struct location umask = event_location(event, FIELD_UMASK);

	printf("%s%s\n", full_event_name(event), event->deprecated ? " (deprecated)" : "");
	if (*event->brief)
		printf("  brief     %s\n", event->brief);
	if (!descriptions_equal(event->brief, event_full_text(event)))
		printf("  detail    %s\n", event->detail);
	/*
	 * perf has its own encoding for six names. The line "encoding" is what to program: perf's
	 * for a fixed counter's event, and otherwise the table's. The next line gives the other.
	 */
	printf("  encoding  %s\n", encoding_text(event->encoding));
	if (!encodings_equal(event->encoding, event->in_file))
		printf("  written   %s in the table; for this name, perf uses the encoding above\n",
		       encoding_text(event->in_file));
	if (!encodings_equal(event->encoding, encoding_in_perf(event)))
		printf("  in perf   %s; for this name, perf ignores the table's encoding above\n",
		       encoding_text(encoding_in_perf(event)));
	printf("  selector  0x%" PRIx64 "\n", event_selector(event));
	printf("  counters  %s%s\n", counters_text(event->counters),
	       event->needs_pebs ? "; meant for PEBS" : "");
	printf("  guest     %s\n", guest_use_text(event));
	for_each_item(a, event->attributes, event->nr_attributes)
		printf("  %-8s  %s: %s\n", a == event->attributes ? "also" : "", a->key, a->value);
	/* OProfile spreads an event over two files. */
	if (code.file != umask.file)
		printf("  source    %s:%u and %s:%u\n", code.file, code.line, umask.file,
		       umask.line);
	else
		printf("  source    %s:%u\n", name.file, name.line);
}

static int report_unknown_name(const struct event_table *table, const char *name)
{
	struct event_set uncore =
		events_in_index(index_by_name(table->uncore, table->nr_uncore), name);
	unsigned int suggestions = 0;

	if (uncore.count)
		throw_at(uncore.events[0]->where[FIELD_NAME],
			 "%s is an event of the unit %s, not of the core; no guest can use it",
			 uncore.events[0]->name, uncore.events[0]->pmu);
	complain("%s: no event is named '%s'", table->path, name);
	for_each_item(event, table->events, table->nr_events)
		if (suggestions < MAX_SUGGESTIONS && strcasestr(event->name, name))
			fprintf(stderr, "%s  %s\n", suggestions++ ? "" : "Names that contain it:\n",
				event->name);
	return EXIT_USAGE;
}

static int show_main(struct arguments *args)
{
	/* The name may come before the table, so see which operand looks like a path. */
	bool name_first = access(args->operands[0], F_OK) &&
			  (!access(args->operands[1], F_OK) || strchr(args->operands[1], '/'));
	const char *name = args->operands[!name_first];
	const struct event_table *table = load_core_events(args->operands[name_first], args);
	struct event_set set = find_events(table, name);

	if (!set.count)
		return report_unknown_name(table, name);
	if (args->format == FORMAT_JSON) {
		print_table_json(table, set);
		return EXIT_PASSED;
	}
	for (size_t i = 0; i < set.count; i++) {
		if (i)
			putchar('\n');
		print_event(set.events[i]);
	}
	return EXIT_PASSED;
}

const struct command events_show_command = {
	.name = "events show",
	.summary = "show one event in full",
	.synopsis = "TABLE NAME [OPTION...]",
	.description =
		"Shows one event in full, and where the table defines it. The name may come\n"
		"first. Its case does not matter, nor whether it has \".\", \":\" or \"_\".\n",
	.options = { [OPTION_CPU_ID] = USUAL_HELP,
		     [OPTION_PMU] = USUAL_HELP,
		     [OPTION_FORMAT] = USUAL_HELP },
	.formats = FORMAT_BIT(JSON),
	.min_operands = 2,
	.max_operands = 2,
	.operand_error = "name one table and one event",
	.main = show_main,
};
