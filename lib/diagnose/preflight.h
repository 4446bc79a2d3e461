/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The preflight is what the suite learns of a host before the first case: whether anything can be
 * tested, and, from a control run, what the CPU adds to counts. In a control run, host perf counts
 * a guest that leaves its vPMU alone. After a failure, host perf also checks each CPU with no VM.
 */
#ifndef VPMU_PREFLIGHT_H
#define VPMU_PREFLIGHT_H

#include "host/probe.h"
#include "runner/control_run.h"
#include "vpmu/ops.h"

enum control_finding {
	CONTROL_DID_NOT_RUN,
	CONTROL_IS_SOUND,
	CONTROL_MISCOUNTS,   /* perf's count of even a plain loop is wrong */
	CONTROL_COUNTS_HOST, /* each VM entry adds so much that it must be the host's work */
	CONTROL_EXCEEDS_CAP, /* some bias is over MAX_OVERCOUNT, and so is cut down to that */
	CONTROL_GETS_NO_PMI,
};

struct measured_cpu {
	struct counting_bias biases;
	enum control_finding finding;
	char detail[TEXT_SIZE]; /* describes a bad ->finding, after the words "host perf " */
	/* The median of what was seen, before any margin or cap. For skid, the greatest. */
	int64_t seen[NR_ERRATUM_KINDS][NR_CONTROL_EVENTS];
	char disagreement[TEXT_SIZE]; /* how the result differs from the suite's table of errata */
};

/*
 * Works out how many extra events this CPU counts at each VM entry, exception and far branch, and
 * its skid. @run must be complete.
 */
void bias_from_control_run(struct measured_cpu *measured, const struct control_run *run,
			   const struct cpu_model *cpu);

enum pmu_defect {
	DEFECT_NONE,
	DEFECT_UNKNOWN, /* the CPU could not be checked */
	DEFECT_LOSES_EVENTS,
	DEFECT_GAINS_EVENTS,
	DEFECT_NO_PMI,
};

struct cpu_check {
	int cpu;
	enum pmu_defect defect;
	int error;		  /* the errno behind DEFECT_UNKNOWN */
	int64_t shortfall;	  /* the expected count, less the observed */
	char cause[TEXT_SIZE];	  /* "Counter gp3 of CPU 1 loses events" */
	char evidence[TEXT_SIZE]; /* the figures behind ->cause */
};

/* These three use host perf on @cpu, with no VM. The thread moves there and back. */
/* Checks every free counter, and the PMI. */
struct cpu_check check_cpu(const struct host *host, int cpu);
/* Checks every free GP counter, on a loop with @branches branches. */
struct cpu_check check_cpu_branches(const struct host *host, int cpu, uint64_t branches);
/* Counts perf's raw event @config in a loop of @op. Returns false if perf will not count it. */
bool count_loop_on_cpu(int cpu, uint64_t config, const struct op *op, uint64_t iterations,
		       uint64_t *count);

/* It points into itself, so it must not be copied. */
struct preflight {
	struct host host; /* with the measured errata, and any settings that /sys did not show */
	bool is_native;	  /* for "vpmu-check native", which runs no guest */
	const struct obstacle *obstacle; /* why nothing can be tested, or NULL */
	/*
	 * The obstacle is that host perf holds every counter. Cases then get STATUS_BLOCKED, which,
	 * unlike a skip, is a failure under --strict.
	 */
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
