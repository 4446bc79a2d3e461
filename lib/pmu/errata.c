// SPDX-License-Identifier: GPL-2.0-only
#include "vpmu/errata.h"

#include "vpmu/util.h"

#define EXACT_EVENTS (BIT64(EVENT_INSTRUCTIONS) | BIT64(EVENT_BRANCHES))

/* No vendor publishes either bound. They are this suite's choice, meant to be generous. */
#define ATOM_MAX_OVERCOUNT 8
#define MAX_SKID	   1000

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
		.name = "atom-overcount",
		.description = "Instructions and branches overcount around VM entries and exits.",
		.kind = ERRATUM_ENTRY_COUNTS,
		.vendor = VENDOR_INTEL,
		.family = 6,
		.models = { 0x4d, 0x5f, 0x86, 0xaf },
		.events = EXACT_EVENTS,
		.max = ATOM_MAX_OVERCOUNT,
	},
	{
		.name = "atom-instruction-overcount",
		.description = "Instructions overcount around VM entries and exits.",
		.kind = ERRATUM_ENTRY_COUNTS,
		.vendor = VENDOR_INTEL,
		.family = 6,
		.models = { 0xdd },
		.events = BIT64(EVENT_INSTRUCTIONS),
		.max = ATOM_MAX_OVERCOUNT,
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
		.name = "pmi-skid",
		.description = "A PMI arrives some time after the overflow that caused it.",
		.kind = ERRATUM_SKID,
		.events = EXACT_EVENTS,
		.max = MAX_SKID,
	},
};

const size_t nr_errata = COUNT_OF(errata);

bool erratum_affects(const struct erratum *erratum, const struct cpu_model *cpu)
{
	if (erratum->vendor != VENDOR_ANY && erratum->vendor != cpu->vendor)
		return false;
	if (!erratum->family)
		return true;
	for (size_t i = 0; i < MAX_ERRATUM_MODELS && erratum->models[i]; i++)
		if (erratum->family == cpu->family && erratum->models[i] == cpu->model)
			return true;
	return false;
}

const struct erratum *find_erratum(const struct cpu_model *cpu, enum erratum_kind kind,
				   enum event_id event)
{
	for (const struct erratum *e = errata; e < errata + nr_errata; e++)
		if (e->kind == kind && (e->events & BIT64(event)) && erratum_affects(e, cpu))
			return e;
	return NULL;
}
