/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The preflight is what the suite learns of a host before the first case: whether anything can be
 * tested, and, from a control run, what the CPU adds to counts. In a control run, host perf counts
 * a guest that leaves its vPMU alone.
 */
#ifndef VPMU_PREFLIGHT_H
#define VPMU_PREFLIGHT_H

#include "diagnose/counting_bias.h"
#include "diagnose/cpu_check.h"
#include "host/probe.h"

/* It points into itself, so it must not be copied. */
struct preflight {
	struct host host; /* with the measured errata, and any settings that /sys did not show */
	bool is_native;	  /* for "vpmu-check native", which runs no guest */
	const struct obstacle *obstacle; /* why nothing can be tested, or NULL */
	/* The obstacle is that host perf holds every counter. Cases are blocked, not skipped. */
	bool counters_are_taken;
	struct measured_cpu measured;	/* the result of the control run */
	int control_cpu;		/* where the control run was made */
	char why_unmeasured[TEXT_SIZE]; /* why the table of errata is used instead, if it is */
	unsigned int vms_made;
	struct run_evidence *evidence; /* how often the host miscounts, and its kernel log */

	/* The rest is private. */
	unsigned long sample_rate; /* kernel.perf_event_max_sample_rate, before the run */
	struct cpu_check *cpu_checks;
	size_t nr_cpu_checks;
};

/*
 * Without @may_intrude this does nothing that could disturb another VM. A signal that interrupts it
 * stays pending for the next run_plan().
 */
void preflight_for_guests(struct preflight *preflight, const struct host *host, bool may_intrude);
void preflight_for_native(struct preflight *preflight, const struct host *host);

/* Checks @cpu with host perf, once, and caches that. The pointer is valid until the next call. */
const struct cpu_check *preflight_check_cpu(struct preflight *preflight, int cpu);
/* Records in a failed @result whether KVM, the CPU or the host is at fault, and the evidence. */
void blame_case(struct preflight *preflight, const struct planned_case *c,
		struct case_result *result);
/* Calls host_summarize(), and adds the overcounts and the skid that the cases will tolerate. */
void preflight_summarize(const struct preflight *preflight, struct host_summary *summary);
/* Call after the last case. Restores perf's sample rate, and adds notices on the host to @run. */
void preflight_finish(struct preflight *preflight, struct run_result *run);

#endif
