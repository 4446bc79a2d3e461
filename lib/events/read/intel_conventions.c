// SPDX-License-Identifier: GPL-2.0-only
/*
 * Applies the unwritten rules of Intel's JSON tables: how they number and encode the fixed
 * counters, and how perf's copies of them hold the second unit mask.
 */
#include "events/read/reader.h"

#define NR_FIXED_PSEUDO_MASKS 32
/* These counters came with version 6 of the PMU, as did the second unit mask. */
#define FIRST_V6_GP_COUNTER    8
#define FIRST_V6_FIXED_COUNTER 4

/* Event 0 with mask N + 1 stands for fixed counter N. Returns that counter's bit, or 0. */
static uint32_t pseudo_encoded_counter(const struct event_encoding *encoding)
{
	uint64_t umask = encoding->field[FIELD_UMASK];

	if (encoding->field[FIELD_CODE] || !umask || umask > NR_FIXED_PSEUDO_MASKS)
		return 0;
	return 1U << (umask - 1);
}

static void renumber_fixed_counters(struct table_event *event, bool from_one)
{
	uint32_t pseudo = pseudo_encoded_counter(&event->in_file);

	if (pseudo && (event->counters.fixed || !event->where[FIELD_COUNTERS].file))
		event->counters = (struct event_counters){ .fixed = pseudo };
	else if (from_one && event->counters.fixed > 1)
		event->counters.fixed >>= 1;
}

/*
 * Some of Linux's tables list no counters. In those, an event with the real code for cycles or
 * instructions is for a general-purpose counter, and any other may be for a fixed counter.
 */
static bool may_be_for_fixed_counter(const struct table_event *event)
{
	uint64_t code = event->in_file.field[FIELD_CODE];

	if (event->where[FIELD_COUNTERS].file || event->counters.fixed)
		return !event->counters.gp;
	return code != arch_event_encoding(EVENT_CYCLES, VENDOR_INTEL).field[FIELD_CODE] &&
	       code != arch_event_encoding(EVENT_INSTRUCTIONS, VENDOR_INTEL).field[FIELD_CODE];
}

/*
 * A fixed counter has no selector, so tables give its event any code, and perf's is more useful.
 * Other events keep the table's encoding. perf goes by the name alone, which is wrong for Atom's
 * CPU_CLK_UNHALTED.REF, an event for the general-purpose counters.
 */
static void encode_as_perf_does(struct table_event *event)
{
	uint32_t pseudo;

	event->encoding = encoding_in_perf(event);
	pseudo = pseudo_encoded_counter(&event->encoding);
	if (pseudo)
		event->counters = (struct event_counters){ .fixed = pseudo };
}

static bool has_v6_counters(const struct event_table *table)
{
	for_each_item(e, table->events, table->nr_events)
		if ((e->counters.gp != ANY_GP_COUNTER && e->counters.gp >> FIRST_V6_GP_COUNTER) ||
		    e->counters.fixed >> FIRST_V6_FIXED_COUNTER)
			return true;
	return false;
}

static void read_table(void *table)
{
	read_json_events(table, ((struct event_table *)table)->path, "cpu");
}

/* perf has no UMaskExt: on a CPU with two unit masks, its UMask is 16 bits wide. */
static bool has_wide_umask(const struct event_table *table)
{
	/* One file may not show which counters the model has, but its pipeline.json does. */
	struct event_table pipeline = { .path = join_path(folder_of(table->path),
							  "pipeline.json") };

	if (table->format != TABLE_PERF)
		return false;
	return has_v6_counters(table) ||
	       (!table->whole_model && is_plain_file(pipeline.path) &&
		!catch_error(read_table, &pipeline) && has_v6_counters(&pipeline));
}

static void split_wide_umask(struct table_event *event)
{
	uint64_t *value = event->in_file.field;

	if (value[FIELD_UMASK] <= 0xff || value[FIELD_UMASK] > 0xffff || value[FIELD_UMASK_EXT])
		return;
	value[FIELD_UMASK_EXT] = value[FIELD_UMASK] >> 8;
	value[FIELD_UMASK] &= 0xff;
	event->where[FIELD_UMASK_EXT] = event->where[FIELD_UMASK];
	event->encoding = event->in_file;
}

void apply_intel_conventions(struct event_table *table)
{
	/* Every CPU counts instructions on its first fixed counter, which some tables number 1. */
	const struct table_event *instructions = find_event(table, "inst_retired.any");
	bool from_one = instructions && instructions->counters.fixed == BIT64(1);
	bool wide_umask = has_wide_umask(table);

	for_each_item(event, table->events, table->nr_events) {
		if (wide_umask)
			split_wide_umask(event);
		renumber_fixed_counters(event, from_one);
		if (may_be_for_fixed_counter(event))
			encode_as_perf_does(event);
	}
}
