/* SPDX-License-Identifier: GPL-2.0-only */
/* How real CPUs depart from an ideal PMU: as measured on this host, or as a table has it. */
#ifndef VPMU_ERRATA_H
#define VPMU_ERRATA_H

#include <stddef.h>

#include "vpmu/events.h"

enum erratum_kind {
	ERRATUM_ENTRY_COUNTS,	  /* each VM entry adds min to max events */
	ERRATUM_SKID,		  /* a PMI comes up to max events late */
	ERRATUM_UNRELIABLE,	  /* the events cannot be judged */
	ERRATUM_EXCEPTION_COUNTS, /* the delivery of each exception adds min to max */
	ERRATUM_FAR_COUNTS,	  /* each INT, IRET or system call adds up to max, or loses some */
	NR_ERRATUM_KINDS
};

#define MAX_ERRATUM_MODELS 16

struct erratum {
	const char *name;
	const char *description;
	enum erratum_kind kind;
	enum vendor vendor;
	unsigned int family; /* with no models, that family and every later one */
	unsigned int models[MAX_ERRATUM_MODELS];
	uint32_t events;       /* by enum event_id */
	unsigned int min, max; /* events added on each occasion */
	unsigned int loss;     /* events that may go uncounted on each occasion */
};

/* What host perf measured on this CPU. For each kind that was measured, it replaces errata[]. */
struct counting_bias {
	bool is_measured[NR_ERRATUM_KINDS];
	struct erratum of_instructions[NR_ERRATUM_KINDS], of_branches[NR_ERRATUM_KINDS];
	bool skid_varies;	 /* so any one PMI may be far later than all that were seen */
	unsigned int usual_skid; /* three PMIs in four come no later */
};

struct cpu_model {
	enum vendor vendor;
	unsigned int family, model;
	const struct counting_bias *biases; /* NULL if nothing was measured */
	/* A bit for each enum event_id that this host's own hypervisor does not count. */
	uint32_t withheld_events;
};

extern const struct erratum errata[];
extern const size_t nr_errata;

/* What an erratum of that kind adds to: "VM entry". */
const char *erratum_occasion(enum erratum_kind kind);
bool erratum_affects(const struct erratum *erratum, const struct cpu_model *cpu);
/* NULL if the CPU has no such erratum. */
const struct erratum *find_erratum(const struct cpu_model *cpu, enum erratum_kind kind,
				   enum event_id event);
/* The same, from the table alone. */
const struct erratum *find_listed_erratum(const struct cpu_model *cpu, enum erratum_kind kind,
					  enum event_id event);

static inline bool bias_was_measured(const struct cpu_model *cpu, enum erratum_kind kind)
{
	return cpu->biases && cpu->biases->is_measured[kind];
}

/* Whether @erratum, which may be NULL, adds a number that varies. */
static inline bool erratum_varies(const struct erratum *erratum)
{
	return erratum && (erratum->min != erratum->max || erratum->loss);
}

/* The most that any erratum is allowed, measured or not. No vendor publishes either figure. */
#define MAX_OVERCOUNT	  8
#define MOST_SKID_ALLOWED 10000
/* The least skid that is allowed for, however prompt the CPU. */
#define SKID_ALLOWED_ON_ANY_CPU 1000

#endif
