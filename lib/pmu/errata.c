// SPDX-License-Identifier: GPL-2.0-only
/*
 * The known ways in which real CPUs miscount. Where the suite has measured a bias on this host
 * (struct counting_bias), the measurement takes the place of this table.
 */
#include "vpmu/errata.h"

#include "vpmu/cpuid.h"
#include "vpmu/util.h"

#define EXACT_EVENTS (BIT64(EVENT_INSTRUCTIONS) | BIT64(EVENT_BRANCHES))

/* Silvermont, Airmont, Goldmont, Tremont, Gracemont and Crestmont. */
#define ATOMS_TO_SIERRA_FOREST \
	0x37, 0x4a, 0x4d, 0x4c, 0x5a, 0x75, 0x5c, 0x5f, 0x7a, 0x86, 0x96, 0x9c, 0xbe, 0xaf, 0xb6
#define CLEARWATER_FOREST 0xdd

/* Of two rows that fit a CPU, the first counts. */
const struct erratum errata[] = {
	{
		.name = "amd-vmrun",
		.description = "VMRUN counts as one instruction and one branch of the guest's.",
		.kind = ERRATUM_ENTRY_COUNTS,
		.vendor = VENDOR_AMD,
		.events = EXACT_EVENTS,
		.min = 1,
		.max = 1,
	},
	{
		.name = "amd-exceptions",
		.description =
			"An exception or interrupt may count as an instruction and a branch.",
		.kind = ERRATUM_EXCEPTION_COUNTS,
		.vendor = VENDOR_AMD,
		.events = EXACT_EVENTS,
		.max = 1,
	},
	{
		.name = "atom-overcount",
		.description = "Instructions and branches overcount around VM entries and exits.",
		.kind = ERRATUM_ENTRY_COUNTS,
		.vendor = VENDOR_INTEL,
		.family = 6,
		.models = { ATOMS_TO_SIERRA_FOREST },
		.events = EXACT_EVENTS,
		.max = MAX_OVERCOUNT,
	},
	{
		.name = "atom-far-overcount",
		.description = "Instructions and branches overcount at IRET and far branches.",
		.kind = ERRATUM_FAR_COUNTS,
		.vendor = VENDOR_INTEL,
		.family = 6,
		.models = { ATOMS_TO_SIERRA_FOREST },
		.events = EXACT_EVENTS,
		.max = MAX_OVERCOUNT,
	},
	{
		.name = "atom-instruction-overcount",
		.description = "Instructions overcount around VM entries and exits.",
		.kind = ERRATUM_ENTRY_COUNTS,
		.vendor = VENDOR_INTEL,
		.family = 6,
		.models = { CLEARWATER_FOREST },
		.events = BIT64(EVENT_INSTRUCTIONS),
		.max = MAX_OVERCOUNT,
	},
	{
		.name = "atom-far-instruction-overcount",
		.description = "Instructions overcount at IRET and far branches.",
		.kind = ERRATUM_FAR_COUNTS,
		.vendor = VENDOR_INTEL,
		.family = 6,
		.models = { CLEARWATER_FOREST },
		.events = BIT64(EVENT_INSTRUCTIONS),
		.max = MAX_OVERCOUNT,
	},
	{
		.name = "nehalem-branch-misses",
		.description = "The branch miss event is unreliable.",
		.kind = ERRATUM_UNRELIABLE,
		.vendor = VENDOR_INTEL,
		.family = 6,
		.models = { 0x1a, 0x1e, 0x1f, 0x2e },
		.events = BIT64(EVENT_BRANCH_MISSES),
	},
	{
		.name = "zen-skid",
		.description = "A PMI sometimes arrives thousands of branches after its overflow.",
		.kind = ERRATUM_SKID,
		.vendor = VENDOR_AMD,
		.family = AMD_FAMILY_ZEN,
		.events = EXACT_EVENTS,
		.max = MOST_SKID_ALLOWED,
	},
	{
		.name = "pmi-skid",
		.description = "A PMI arrives some time after the overflow that caused it.",
		.kind = ERRATUM_SKID,
		.events = EXACT_EVENTS,
		.max = SKID_ALLOWED_ON_ANY_CPU, /* in events; every CPU is allowed this much */
	},
};

const size_t nr_errata = COUNT_OF(errata);

const char *erratum_occasion(enum erratum_kind kind)
{
	static const char *const occasions[NR_ERRATUM_KINDS] = {
		[ERRATUM_ENTRY_COUNTS] = "VM entry", [ERRATUM_SKID] = "PMI",
		[ERRATUM_UNRELIABLE] = "event",	     [ERRATUM_EXCEPTION_COUNTS] = "exception",
		[ERRATUM_FAR_COUNTS] = "far branch",
	};

	return occasions[kind];
}

bool erratum_affects(const struct erratum *erratum, const struct cpu_model *cpu)
{
	if (erratum->vendor != VENDOR_ANY && erratum->vendor != cpu->vendor)
		return false;
	if (!erratum->models[0])
		return cpu->family >= erratum->family;
	for (size_t i = 0; i < MAX_ERRATUM_MODELS && erratum->models[i]; i++)
		if (erratum->family == cpu->family && erratum->models[i] == cpu->model)
			return true;
	return false;
}

const struct erratum *find_listed_erratum(const struct cpu_model *cpu, enum erratum_kind kind,
					  enum event_id event)
{
	for (const struct erratum *e = errata; e < errata + nr_errata; e++)
		if (e->kind == kind && (e->events & BIT64(event)) && erratum_affects(e, cpu))
			return e;
	return NULL;
}

const struct erratum *find_erratum(const struct cpu_model *cpu, enum erratum_kind kind,
				   enum event_id event)
{
	const struct erratum *bias;

	if (!bias_was_measured(cpu, kind) || !event_is_exact(event))
		return find_listed_erratum(cpu, kind, event);
	bias = event == EVENT_BRANCHES ? &cpu->biases->of_branches[kind] :
					 &cpu->biases->of_instructions[kind];
	/* A CPU that neither adds events (max) nor drops them (loss) has no such erratum. */
	return bias->max || bias->loss ? bias : NULL;
}
