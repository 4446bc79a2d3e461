// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/events.h"
#include "events/diff.h"
#include "events/encoding.h"
#include "events/kvm_limits.h"
#include "events/to_json.h"
#include "util/exit_status.h"

#define MAX_SUGGESTIONS 5

static void print_places(const struct table_event *event)
{
	struct location name = event_location(event, FIELD_NAME);
	struct location code = event_location(event, FIELD_CODE);
	struct location umask = event_location(event, FIELD_UMASK);

	/* OProfile spreads an event over two files. */
	if (code.file != umask.file)
		printf("  source    %s:%u and %s:%u\n", code.file, code.line, umask.file,
		       umask.line);
	else
		printf("  source    %s:%u\n", name.file, name.line);
}

static void print_event(const struct table_event *event)
{
	struct event_encoding in_perf = encoding_in_perf(event);

	print_event_name(event);
	printf("%s\n", event->deprecated ? " (deprecated)" : "");
	if (*event->brief)
		printf("  brief     %s\n", event->brief);
	if (!descriptions_equal(event->brief, event_full_text(event)))
		printf("  detail    %s\n", event->detail);
	printf("  encoding  %s\n", encoding_text(&event->encoding).text);
	if (!encodings_equal(&event->encoding, &event->written))
		printf("  written   %s, which perf replaces for this name\n",
		       encoding_text(&event->written).text);
	if (!encodings_equal(&event->encoding, &in_perf))
		printf("  in perf   %s, which it programs for this name whatever the table says\n",
		       encoding_text(&in_perf).text);
	printf("  selector  0x%" PRIx64 "\n", event_selector(event));
	printf("  counters  %s%s\n", counters_text(event->counters).text,
	       event->needs_pebs ? "; meant for PEBS" : "");
	printf("  guest     %s\n", guest_use_text(event).text);
	for (size_t i = 0; i < event->nr_attributes; i++)
		printf("  %-8s  %s: %s\n", i ? "" : "also", event->attributes[i].key,
		       event->attributes[i].value);
	print_places(event);
}

static void print_text(const struct event_table *table, const struct table_event *first,
		       const char *name)
{
	for (const struct table_event *e = first; e; e = event_table_find(table, name, e)) {
		if (e != first)
			putchar('\n');
		print_event(e);
	}
}

static void print_json(const struct event_table *table, const struct table_event *first,
		       const char *name)
{
	json_t *events = json_array();

	for (const struct table_event *e = first; e; e = event_table_find(table, name, e))
		json_array_append_new(events, event_to_json(e));
	print_table_json(table, events);
}

static void complain_of_name(const struct event_table *table, const char *name)
{
	const struct table_event *uncore = event_table_find_uncore(table, name);
	unsigned int suggestions = 0;

	if (uncore) {
		complain(
			"%s:%u: %s is an event of the unit %s, not of the core; no guest can use it",
			uncore->where[FIELD_NAME].file, uncore->where[FIELD_NAME].line,
			uncore->name, uncore->pmu);
		return;
	}
	complain("%s: no event is named '%s'", table->path, name);
	for (size_t i = 0; i < table->nr_events && suggestions < MAX_SUGGESTIONS; i++)
		if (strcasestr(table->events[i].name, name))
			fprintf(stderr, "%s  %s\n", suggestions++ ? "" : "Names that contain it:\n",
				table->events[i].name);
}

static int show_main(struct arguments *args)
{
	const struct table_event *event;
	struct event_table *table;
	const char *name;
	bool name_first;

	name_first = access(args->operands[0], F_OK) &&
		     (!access(args->operands[1], F_OK) || strchr(args->operands[1], '/'));
	name = args->operands[!name_first];
	table = load_core_events(args->operands[name_first], args->cpu_id, args->pmu);
	if (!table)
		return EXIT_USAGE;
	event = event_table_find(table, name, NULL);
	if (!event)
		complain_of_name(table, name);
	else if (args->format == FORMAT_JSON)
		print_json(table, event, name);
	else
		print_text(table, event, name);
	event_table_free(table);
	return event ? EXIT_PASSED : EXIT_USAGE;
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
