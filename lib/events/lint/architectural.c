// SPDX-License-Identifier: GPL-2.0-only
/*
 * Checks a table's architectural events. Their encodings are the same on all of a vendor's CPUs,
 * so no table may give them another encoding, or leave them out.
 */
#include "events/lint/lint.h"

#define MAX_NAMES 5

/* AMD calls no event architectural, but Linux uses these four on every AMD CPU. */
static const struct known_event {
	enum event_id id;
	const char *title;
	/* What each vendor's tables call the event, after normalize_event_name(). */
	const char *intel[MAX_NAMES + 1], *amd[MAX_NAMES + 1];
	bool optional; /* the table of a whole model may lack it */
} known_events[] = {
	{ EVENT_CYCLES, "core cycles",
	  .intel = { "cpu_clk_unhalted", "cpu_clk_unhalted_thread", "cpu_clk_unhalted_thread_p",
		     "cpu_clk_unhalted_core", "cpu_clk_unhalted_core_p" },
	  .amd = { "ls_not_halted_cyc", "cpu_clk_unhalted" } },
	{ EVENT_INSTRUCTIONS, "instructions retired",
	  .intel = { "inst_retired", "inst_retired_any", "inst_retired_any_p" },
	  .amd = { "ex_ret_instr", "retired_instructions" } },
	{ EVENT_REF_CYCLES, "reference cycles",
	  .intel = { "unhalted_reference_cycles", "cpu_clk_unhalted_ref_tsc",
		     "cpu_clk_unhalted_ref_tsc_p", "cpu_clk_unhalted_ref_xclk",
		     "cpu_clk_thread_unhalted_ref_xclk" } },
	/* Intel leaves this out of its tables for Ice Lake, Tiger Lake and Rocket Lake. */
	{ EVENT_LLC_REFERENCES, "last-level cache references",
	  .intel = { "llc_refs", "longest_lat_cache_reference" }, .optional = true },
	{ EVENT_LLC_MISSES, "last-level cache misses",
	  .intel = { "llc_misses", "longest_lat_cache_miss" } },
	{ EVENT_BRANCHES, "branches retired",
	  .intel = { "br_inst_retired", "br_inst_retired_all_branches" },
	  .amd = { "ex_ret_brn", "retired_branch_instructions" } },
	{ EVENT_BRANCH_MISSES, "branch misses retired",
	  .intel = { "br_miss_pred_retired", "br_misp_retired_all_branches" },
	  .amd = { "ex_ret_brn_misp", "retired_mispredicted_branch_instructions" } },
	{ EVENT_SLOTS, "top-down slots", .intel = { "topdown_slots", "topdown_slots_p" },
	  .optional = true },
};

#define NAMES(known, vendor) ((vendor) == VENDOR_AMD ? (known)->amd : (known)->intel)

static const struct known_event *known_by_name(const struct table_event *event)
{
	const char *name = normalize_event_name(event->name);

	for_each_item(known, known_events, COUNT_OF(known_events))
		if (is_in_list(name, NAMES(known, event->vendor)))
			return known;
	return NULL;
}

/*
 * Nehalem and Westmere have unit masks of their own for the architectural events, and leave some
 * out. Their JSON tables are the only ones that give a fixed counter's event no code and no mask.
 */
static bool is_nehalem_or_westmere(const struct event_table *table)
{
	const struct table_event *cycles = find_event(table, "cpu_clk_unhalted.ref");

	return table->generation == PMU_NEHALEM ||
	       (cycles && cycles->counters.fixed &&
		encodings_equal(cycles->in_file, plain_encoding(0, 0)));
}

/* OProfile tells names apart by case: Sandy Bridge's inst_retired is not its INST_RETIRED. */
static bool other_case_has_encoding(const struct event_table *table, const char *name,
				    struct event_encoding encoding)
{
	struct event_set set = events_in_index(table->by_name, name);

	for_each_item(other, set.events, table->format == TABLE_OPROFILE ? set.count : 0)
		if (!strcasecmp((*other)->name, name) && strcmp((*other)->name, name) != 0)
			return encodings_equal((*other)->in_file, encoding);
	return false;
}

/* Returns whether @event, which has one of the names of @known, is wrongly encoded. */
static bool check_encoding(struct event_table *table, const struct table_event *event,
			   const struct known_event *known, bool any_umask)
{
	struct event_encoding expected = arch_event_encoding(known->id, table->vendor);
	uint64_t code = event->in_file.field[FIELD_CODE], umask = event->in_file.field[FIELD_UMASK];

	if (encodings_equal(event->in_file, expected) ||
	    (any_umask &&
	     encodings_equal(event->in_file, plain_encoding(expected.field[FIELD_CODE], umask))) ||
	    other_case_has_encoding(table, event->name, expected))
		return false;
	if (table->vendor == VENDOR_INTEL && !event->counters.gp && fixed_pseudo_umask(known->id)) {
		/* A fixed counter has no selector, so old tables give it any code and no mask. */
		expected = plain_encoding(0, fixed_pseudo_umask(known->id));
		if (!umask || encodings_equal(event->in_file, expected))
			return false;
	}
	flag_event(table, "architectural", event,
		   code == expected.field[FIELD_CODE] ? FIELD_UMASK : FIELD_CODE,
		   "is %s, but the architectural event \"%s\" is %s", encoding_text(event->in_file),
		   known->title, encoding_text(expected));
	return true;
}

/* Whether an event of @pmu has either a name or the encoding of @known. */
static bool has_event(const struct event_table *table, const char *pmu,
		      const struct known_event *known)
{
	struct event_encoding encoding = arch_event_encoding(known->id, table->vendor);

	for (const char *const *name = NAMES(known, table->vendor); *name; name++) {
		struct event_set set = events_in_index(table->by_name, *name);

		for_each_item(event, set.events, set.count)
			if (!strcmp((*event)->pmu, pmu) && known_by_name(*event) == known)
				return true;
	}
	for_each_item(event, table->events, table->nr_events)
		if (!strcmp(event->pmu, pmu) && encodings_equal(event->in_file, encoding))
			return true;
	return false;
}

static void check_none_missing(struct event_table *table, const char *pmu, struct location where)
{
	const struct known_event *missing[COUNT_OF(known_events)];
	size_t nr_present = 0, nr_required = 0, nr_missing = 0;

	for_each_item(known, known_events, COUNT_OF(known_events)) {
		if (!*NAMES(known, table->vendor))
			continue;
		nr_required += !known->optional;
		if (has_event(table, pmu, known))
			nr_present++;
		else if (!known->optional)
			missing[nr_missing++] = known;
	}
	/* A table that lacks half of them or more is an excerpt, which is no fault. */
	for_each_item(known, missing, 2 * nr_present > nr_required ? nr_missing : 0)
		add_finding(&table->findings, "architectural", where, NULL,
			    "%s lacks the architectural event \"%s\", %s",
			    strcmp(pmu, "cpu") ? pmu : "the table", (*known)->title,
			    encoding_text(arch_event_encoding((*known)->id, table->vendor)));
}

void lint_architectural_events(struct event_table *table)
{
	static const char *const pmus[] = { "cpu", "cpu_core", "cpu_atom", "cpu_lowpower" };
	bool is_nehalem = is_nehalem_or_westmere(table);
	/* A missing event has no line, so it is reported at the top of a file with the others. */
	struct location top = { table->path, 1 };

	if (table->generation == PMU_P6)
		return;
	for_each_item(event, table->events, table->nr_events) {
		const struct known_event *known = known_by_name(event);

		if (known)
			top.file = event_location(event, FIELD_CODE).file;
		if (known && check_encoding(table, event, known, is_nehalem))
			continue;
		if (table->vendor == VENDOR_INTEL && !event->in_file.field[FIELD_CODE] &&
		    event->counters.gp)
			flag_event(
				table, "event-zero", event, FIELD_CODE,
				"event 0 only stands for a fixed counter; a general-purpose counter needs the real code");
	}
	if (!table->whole_model || is_nehalem)
		return;
	for_each_item(pmu, pmus, table->is_hybrid ? COUNT_OF(pmus) : 1)
		check_none_missing(table, *pmu, top);
}
