// SPDX-License-Identifier: GPL-2.0-only
/*
 * Loads one CPU model's event table: calls the reader for its format, and works out what the files
 * do not say, such as the vendor and the generation of the PMU.
 */
#include <ctype.h>

#include "events/read/reader.h"
#include "events/read/source.h"

#define FAMILY_P6	6
#define FAMILY_NETBURST 15
#define MODEL_CORE_DUO	0x0e /* the first with architectural events */

void table_add_event(struct event_table *table, struct table_event event)
{
	if (table->nr_events + table->nr_uncore == MAX_TABLE_EVENTS)
		throw_at(event.where[FIELD_NAME], "more than the limit of %d events",
			 MAX_TABLE_EVENTS);
	if (strlen(event.name) > MAX_EVENT_NAME_BYTES)
		throw_at(event.where[FIELD_NAME], "the name is longer than the limit of %d bytes",
			 MAX_EVENT_NAME_BYTES);
	event.encoding = event.in_file; /* apply_intel_conventions() may change it */
	if (event.is_core)
		pool_append(table->events, table->nr_events, event);
	else
		pool_append(table->uncore, table->nr_uncore, event);
}

bool parse_counter_list(const char *text, struct event_counters *counters)
{
	uint64_t bits = 0, number;

	for (char *rest = pool_strdup(text); rest; bits |= BIT64(number))
		if (!parse_table_number(tidy_text(strsep(&rest, ",")), 10, &number) ||
		    number >= NR_COUNTER_BITS)
			return false;
	*counters = (struct event_counters){ (uint32_t)bits, bits >> INTEL_PMC_IDX_FIXED };
	return true;
}

static bool is_nehalem_name(const char *name)
{
	return after_prefix(name, "nehalem") || after_prefix(name, "westmere") ||
	       is_one_of(name, "core_i7");
}

/* Goes by the name that Linux, perfmon or OProfile gives the table, and then by the CPU id. */
static enum pmu_generation generation_of_model(const struct table_model *model)
{
	static const unsigned int nehalem_models[] = { 0x1a, 0x1e, 0x1f, 0x2e, 0x25, 0x2c, 0x2f };
	const char *name = real_basename(model->path);
	const struct cpu_id *cpu = model->cpu;

	if (is_one_of(name, "p4", "p4-ht"))
		return PMU_NETBURST;
	if (is_one_of(name, "ppro", "pii", "piii", "p6_mobile"))
		return PMU_P6;
	if (is_nehalem_name(name) ||
	    (!is_folder(model->path) && is_nehalem_name(real_basename(folder_of(model->path)))))
		return PMU_NEHALEM;
	if (!cpu || cpu_id_vendor(cpu->full) != VENDOR_INTEL)
		return PMU_ARCHITECTURAL;
	if (cpu->family != FAMILY_P6)
		return cpu->family == FAMILY_NETBURST ? PMU_NETBURST : PMU_ARCHITECTURAL;
	for_each_item(number, nehalem_models, COUNT_OF(nehalem_models))
		if (cpu->model == *number)
			return PMU_NEHALEM;
	return cpu->model < MODEL_CORE_DUO ? PMU_P6 : PMU_ARCHITECTURAL;
}

static void read_row(struct event_table *table, const struct mapfile_row *row)
{
	const char *path = join_path(folder_of(row->where.file), row->table);

	if (row->kind == ROW_UNKNOWN)
		add_warning(&table->findings, "left-out", row->where, NULL,
			    "the EventType \"%.40s\" is new, so %s is left out", row->pmu,
			    row->table);
	else if (is_folder(path) || is_plain_file(path))
		read_json_events(table, path, row->pmu);
	else if (row->kind == ROW_CORE)
		throw_at(row->where, "there is no table %s", path);
	else /* People copy only the core files out of perfmon, and no guest can use the others. */
		add_finding(&table->findings, "left-out", row->where, NULL, "there is no table %s",
			    row->table);
}

/* Intel lists the counters and names its events in capitals; AMD does neither. */
static enum vendor guess_vendor(const struct event_table *table)
{
	size_t like_intel = 0;

	for_each_item(event, table->events, table->nr_events)
		like_intel +=
			event->where[FIELD_COUNTERS].file || isupper((unsigned char)*event->name);
	if (table->format == TABLE_PERFMON || 2 * like_intel >= table->nr_events)
		return VENDOR_INTEL;
	return VENDOR_AMD;
}

/* Other architectures' tables have the same format. A single wide code is left to lint. */
static void check_events_are_x86(const struct event_table *table)
{
	size_t too_wide = 0;

	for_each_item(e, table->events, table->nr_events) {
		if (e->where[FIELD_UMASK].file || e->where[FIELD_COUNTERS].file)
			return;
		too_wide +=
			e->in_file.field[FIELD_CODE] > event_field_max(FIELD_CODE, table->vendor);
	}
	if (too_wide > 1 && 2 * too_wide > table->nr_events)
		throw_at(whole_file(table->path),
			 NOT_X86 "no event has a UMask or a Counter, and most codes are too wide");
}

struct event_table *load_event_table(const struct table_model *model, const char *pmu)
{
	struct event_table *table = pool_alloc(1, sizeof(*table));
	size_t kept = 0;

	table->path = model->path;
	table->vendor = model->vendor;
	table->generation = generation_of_model(model);
	if (is_plain_file(join_path(model->path, "events")) ||
	    is_plain_file(join_path(model->path, "unit_masks")))
		read_oprofile_table(table);
	else if (!model->nr_rows)
		read_json_events(table, model->path, "cpu");
	else
		for_each_item(row, model->rows, model->nr_rows)
			read_row(table, *row);
	if (table->vendor == VENDOR_UNKNOWN) {
		table->vendor = guess_vendor(table);
		check_events_are_x86(table);
	}

	table->by_name = index_by_name(table->events, table->nr_events);
	for_each_item(event, table->events, table->nr_events)
		event->vendor = table->vendor;
	if (table->format != TABLE_OPROFILE && table->vendor == VENDOR_INTEL)
		apply_intel_conventions(table);
	for_each_item(event, table->events, table->nr_events) {
		if (pmu && is_hybrid_pmu(event->pmu) && strcmp(event->pmu, pmu) != 0)
			continue;
		table->lists_counters |= event->where[FIELD_COUNTERS].file != NULL;
		table->is_hybrid |= is_hybrid_pmu(event->pmu);
		table->events[kept++] = *event;
	}
	if (kept < table->nr_events)
		table->by_name = index_by_name(table->events, kept);
	table->nr_events = kept;
	return table;
}
