/* SPDX-License-Identifier: GPL-2.0-only */
/* What one run found on one host. Every string is owned by its struct and may be NULL. */
#ifndef VPMU_RESULT_H
#define VPMU_RESULT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "vpmu/symptom.h"

enum status {
	STATUS_PASS,
	STATUS_FAIL,
	STATUS_SKIP,
	STATUS_KNOWN,	/* a failure that a known issue describes */
	STATUS_BLOCKED, /* the host's own use of the PMU starved the case */
	STATUS_ERROR,	/* no verdict on KVM: the suite's fault, or it lacked a privilege */
	STATUS_TIMEOUT,
	NR_STATUSES
};

struct named_value {
	char *name;
	uint64_t value;
};

/* A quantity that a case measured, and the bounds that it was held to. */
struct measurement {
	char *name; /* unique in its case */
	char *unit;
	int64_t value, min, max; /* INT64_MIN and INT64_MAX leave that side open */
	/* Over all runs under --repeat; or else over the rounds of a cost, and of nothing else. */
	unsigned int samples;
	int64_t least, median, greatest;
};

/* Sorts @values. */
void measurement_summarize(struct measurement *m, int64_t *values, size_t count);

/* How much a pass shows. */
enum checked {
	CHECKED_COUNTS,	      /* a hardware counter counted as it must */
	CHECKED_INTERFACE,    /* only registers, CPUID or ioctls */
	CHECKED_ONLY_ABSENCE, /* only that a feature is absent; or it ran no guest */
	NR_CHECKED
};

/* Starts the names of the cases that check a user's filter list, and run no guest. */
#define LIST_CHECK_PREFIX "sweep.list"
/* The severity of a known issue that lets a guest see the host's data. */
#define SEVERITY_LEAK "leak"

enum blame {
	BLAME_NOBODY,
	BLAME_KVM,
	BLAME_CPU,
	BLAME_HOST,
	BLAME_UNKNOWN,
	NR_BLAMES
};

#define MAX_BLAME_CPUS 4

struct op;

/* What a test's process knows that bears on the blame. No file keeps it. */
struct blame_inputs {
	enum symptom symptom;
	bool is_of_overflow;
	bool control_failed_too; /* host perf, with no vPMU, showed the same symptom */
	bool pmu_is_broken;	 /* the counter does not even count or interrupt in a plain loop */
	uint64_t config;	 /* perf's name for what the watched counter counted */
	/* If the value is that counter's count of just one loop, which a process can run too. */
	const struct op *op;
	uint64_t iterations;
	int cpus[MAX_BLAME_CPUS]; /* on which its guests were seen, the latest first */
	unsigned int nr_cpus;
};

struct case_result {
	char *name; /* count.instructions.gp3; the area is the first word */
	enum status status;
	bool crashed; /* the guest or the test's process died, which no known issue may hide */
	char *proves; /* the test's one sentence */
	char *event, *counter;	   /* "instructions" and "gp3", for a case that counts one on one */
	char *expected, *observed; /* fail, known, blocked, and a guest's timeout */
	char *where;		   /* counter gp2, selector 0x4300c4, host CPU 1 */
	char *similar_fixes;	   /* kernel commits that fixed a bug of this kind, one a line */
	char *reason;		   /* why it was skipped, known, blocked, an error or a timeout */
	char *title;		   /* of a known issue: its reason in a few words */
	char *severity, *affects;  /* of a known issue */
	char *advice; /* what to do about that, or about a failure that could not be judged */
	char *note;   /* a remark for people, such as an erratum that loosened it */
	char *rerun;  /* run's arguments for this case alone, unquoted, if its name is not enough */
	char *command; /* what precedes those, quoted for a shell, if not "vpmu-check run" */
	unsigned int runs, passes; /* if it ran several times; flaky if 0 < passes < runs */
	char *noise; /* of a flaky case: how often host perf fails alike, with no vPMU */
	enum checked checked;
	double seconds;

	char *source; /* of a failure: x86/overflow_rearm.c:118 */
	char *check;  /* the id of the expectation that failed: pmi.count, or count.branches#2 */
	struct named_value *values; /* what that expectation compared: observed, min, max, ... */
	size_t nr_values;
	struct measurement *measurements;
	size_t nr_measurements;
	struct named_value *allowances; /* by how many events each moved a bound, at the most */
	size_t nr_allowances;
	unsigned int tries; /* over all its runs; 0 if it never ran */
	/* Tries whose failures did not stand. Each has only its texts, and a reason. */
	struct case_result *discarded;
	size_t nr_discarded;
	char *doubt;	  /* why the verdict was still not sharp after the last try */
	char *kernel_log; /* the lines of a warning or an oops */
	char *trace;	  /* under --trace: what the VMM and the guest did, a line for each */

	char *blame;	/* of a failure: blame_name(), or what a later release saved */
	char *evidence; /* for that, in one line */
	char *cause;	/* the same in all failures that have one cause, if that is known */
	struct blame_inputs blame_inputs;
};

struct pmu_summary {
	unsigned int version; /* 0: none. AMD: 1, or 2 for PerfMonV2 */
	unsigned int gp_counters, gp_width;
	unsigned int fixed_counters, fixed_width;
	char *events; /* architectural events, separated by spaces */
	bool unknown; /* there was no way to ask */
};

struct host_setting {
	char *name, *value; /* kvm.enable_pmu = Y, kernel.nmi_watchdog = 1 */
};

struct host_summary {
	char *hostname;
	char *vendor; /* intel, amd, or CPUID's string for any other */
	char *cpu_name, *microcode;
	unsigned int family, model, stepping;
	unsigned int cpus, nodes;
	char *kernel_release; /* uname -r */
	char *kernel_build;   /* uname -v */
	char *kernel_version; /* the stable version, such as 6.1.195, from either of those */
	/* If KVM is not as old as the kernel says: its first possible version, and one past. */
	char *kvm_version, *kvm_version_below;
	char *cpuid; /* the leaves that bear on the PMU, in lines as "cpuid -r" prints them */
	char *perf_capabilities, *cpu_perf_capabilities; /* in hex: KVM's; the CPU's, if readable */
	/* What the bounds allow this CPU, from where, and why if not from control runs. */
	struct measurement *biases;
	size_t nr_biases;
	char *bias_source, *bias_reason;
	bool mediated; /* KVM's mediated vPMU is on */
	struct host_setting *settings;
	size_t nr_settings;
	struct pmu_summary hardware, virtual; /* what the CPU has; what KVM offers a guest */
};

struct run_result {
	char *suite_version;
	char *started; /* ISO 8601, UTC */
	double seconds;
	uint64_t seed;	     /* of the first round */
	unsigned int rounds; /* that a soak began; otherwise 0 */
	unsigned int vms_created;
	unsigned long peak_memory_kib;
	size_t nr_planned;	   /* optional: how many cases an interrupted run would have had */
	bool complete;		   /* false if the run was interrupted; the cases so far are kept */
	char *untestable, *remedy; /* why nothing could be tested, and what to change */
	char *absent;	/* set by scripts/fleet in place of a result: why the host gave none */
	char **notices; /* about the run as a whole: a stale known issue, an odd CPU */
	size_t nr_notices;
	struct host_summary host;
	struct case_result *cases;
	size_t nr_cases;
};

struct status_counts {
	size_t of[NR_STATUSES];
	size_t flaky;	 /* also counted under their status */
	size_t doubtful; /* passes that are still in doubt */
	size_t retried;	 /* passes after a failure that was discarded */
	size_t total;
};

const char *status_name(enum status status);
bool status_parse(const char *name, enum status *status);

/* NULL for CHECKED_COUNTS, which a result leaves unsaid. */
const char *checked_name(enum checked checked);

const char *blame_name(enum blame blame);
/* Takes over @evidence and @cause, which may be NULL. */
void case_set_blame(struct case_result *c, enum blame blame, char *evidence, char *cause);
bool case_is_blamed_on(const struct case_result *c, enum blame blame);
/* False if the failure has no value of that name. */
bool case_value(const struct case_result *c, const char *name, uint64_t *value);

bool case_is_flaky(const struct case_result *c);
/* It passed every run. */
bool case_passed(const struct case_result *c);
void status_counts_add(struct status_counts *counts, const struct case_result *c);
struct status_counts run_result_count(const struct run_result *run);

struct case_result case_result_copy(const struct case_result *c);
/* Keeps the words of the failure in @try among the discarded ones of @c, if there is room. */
void case_discard(struct case_result *c, const struct case_result *try, const char *reason);
/* Does so with each of those that @from has discarded, and frees them there. */
void case_move_discarded(struct case_result *to, struct case_result *from);
void case_result_free(struct case_result *c);
void host_summary_add_setting(struct host_summary *host, const char *name, const char *value);
void host_summary_free(struct host_summary *host);

/* Takes over what @c points to. The pointer that it returns lasts until the next call. */
struct case_result *run_result_add_case(struct run_result *run, const struct case_result *c);
/* Takes over @notice. */
void run_result_add_notice(struct run_result *run, char *notice);
void run_result_free(struct run_result *run);

#endif
