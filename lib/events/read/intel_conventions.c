// SPDX-License-Identifier: GPL-2.0-only
/* The unwritten rules of Intel's JSON tables: fixed counters, wide unit masks, perf's overrides. */
#include <string.h>

#include "events/encoding.h"
#include "events/read/reader.h"

#define NR_FIXED_PSEUDO_MASKS  32
#define FIRST_V6_GP_COUNTER    8
#define FIRST_V6_FIXED_COUNTER 4

/* jevents.py gives these names these encodings, whatever the table says. */
static const struct perf_override {
	const char *name;
	enum event_id id;
	bool pseudo_encoded;
	bool any_thread;
} perf_overrides[] = {
	{ "inst_retired.any", .id = EVENT_INSTRUCTIONS },
	{ "inst_retired.any_p", .id = EVENT_INSTRUCTIONS },
	{ "cpu_clk_unhalted.ref", .id = EVENT_REF_CYCLES, .pseudo_encoded = true },
	{ "cpu_clk_unhalted.thread", .id = EVENT_CYCLES },
	{ "cpu_clk_unhalted.core", .id = EVENT_CYCLES },
	{ "cpu_clk_unhalted.thread_any", .id = EVENT_CYCLES, .any_thread = true },
};

/* Event 0 with mask N + 1 stands for fixed counter N. Returns that counter's bit, or 0. */
static uint32_t pseudo_encoded_counter(const struct event_encoding *encoding)
{
	uint64_t umask = encoding->field[FIELD_UMASK];

	if (encoding->field[FIELD_CODE] || !umask || umask > NR_FIXED_PSEUDO_MASKS)
		return 0;
	return 1U << (umask - 1);
}

/* Instructions are on the first fixed counter of every CPU, so they show how a table numbers. */
static bool numbers_fixed_counters_from_one(const struct event_table *table)
{
	const struct table_event *instructions = event_table_find(table, "inst_retired.any", NULL);

	return instructions && instructions->counters.fixed == 1U << 1;
}

static void renumber_fixed_counters(struct table_event *event, bool from_one)
{
	uint32_t pseudo = pseudo_encoded_counter(&event->written);

	if (pseudo && (event->counters.fixed || !event->where[FIELD_COUNTERS].file))
		event->counters = (struct event_counters){ .fixed = pseudo };
	else if (from_one && event->counters.fixed > 1)
		event->counters.fixed >>= 1;
}

static void apply_perf_override(struct table_event *event)
{
	for (size_t i = 0; i < COUNT_OF(perf_overrides); i++) {
		const struct perf_override *override = &perf_overrides[i];

		if (strcasecmp(event->name, override->name) != 0)
			continue;
		if (override->pseudo_encoded) {
			event->encoding = plain_encoding(0, fixed_pseudo_umask(override->id));
			event->counters = (struct event_counters){
				.fixed = pseudo_encoded_counter(&event->encoding),
			};
		} else {
			event->encoding = arch_event_encoding(override->id, VENDOR_INTEL);
			event->encoding.field[FIELD_ANY_THREAD] = override->any_thread;
		}
	}
}

/* The second unit mask came with version 6 of the PMU, as did these counters. */
static bool has_second_umask(const struct event_table *table)
{
	for (size_t i = 0; i < table->nr_events; i++) {
		struct event_counters counters = table->events[i].counters;

		if ((counters.gp != ANY_GP_COUNTER && counters.gp >> FIRST_V6_GP_COUNTER) ||
		    counters.fixed >> FIRST_V6_FIXED_COUNTER)
			return true;
	}
	return false;
}

/* perf has no UMaskExt: on a CPU with two unit masks, its UMask is 16 bits wide. */
static void split_wide_umask(struct table_event *event)
{
	uint64_t *value = event->written.field;

	if (value[FIELD_UMASK] <= 0xff || value[FIELD_UMASK] > 0xffff || value[FIELD_UMASK_EXT])
		return;
	value[FIELD_UMASK_EXT] = value[FIELD_UMASK] >> 8;
	value[FIELD_UMASK] &= 0xff;
	event->where[FIELD_UMASK_EXT] = event->where[FIELD_UMASK];
	event->encoding = event->written;
}

void apply_intel_conventions(struct event_table *table)
{
	bool from_one = numbers_fixed_counters_from_one(table);
	bool wide_umask = table->format == TABLE_PERF && has_second_umask(table);

	for (size_t i = 0; i < table->nr_events; i++) {
		if (wide_umask)
			split_wide_umask(&table->events[i]);
		renumber_fixed_counters(&table->events[i], from_one);
		apply_perf_override(&table->events[i]);
	}
}
