/* SPDX-License-Identifier: GPL-2.0-only */
/* How real CPUs depart from an ideal PMU. */
#ifndef VPMU_ERRATA_H
#define VPMU_ERRATA_H

#include <stddef.h>

#include "vpmu/events.h"

enum erratum_kind {
	ERRATUM_ENTRY_COUNTS, /* each VM entry adds min to max events */
	ERRATUM_SKID,	      /* a PMI comes up to max events late */
	ERRATUM_UNRELIABLE,   /* the events cannot be judged */
};

#define MAX_ERRATUM_MODELS 4

struct erratum {
	const char *name;
	const char *description;
	enum erratum_kind kind;
	enum vendor vendor;
	unsigned int family; /* 0: every CPU of the vendor */
	unsigned int models[MAX_ERRATUM_MODELS];
	uint32_t events; /* by enum event_id */
	unsigned int min, max;
};

struct cpu_model {
	enum vendor vendor;
	unsigned int family, model;
};

extern const struct erratum errata[];
extern const size_t nr_errata;

bool erratum_affects(const struct erratum *erratum, const struct cpu_model *cpu);
/* NULL if the CPU has no such erratum. */
const struct erratum *find_erratum(const struct cpu_model *cpu, enum erratum_kind kind,
				   enum event_id event);

#endif
