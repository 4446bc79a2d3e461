// SPDX-License-Identifier: GPL-2.0-only
/*
 * Works out a CPU's counting bias: how many extra instructions and branches it counts at each VM
 * entry, exception and far branch, and how late its PMIs come. The input is a control run, in which
 * host perf counted a guest with no vPMU. Each result is a struct erratum, and the cases' bounds
 * use it in place of the suite's table of errata.
 */
#include "diagnose/preflight.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/*
 * If a round trip (one VM exit and one entry) adds more events than this, the counter is counting
 * host code: no erratum adds so many, and no hypervisor handles an exit with fewer.
 */
#define HOST_WORK_PER_ENTRY 64
/* The largest error, in events for each iteration of a plain loop, that a working counter has. */
#define LOOP_TOLERANCE 0.05

/* The extra events that one VM entry, exception or ring change adds to a count. */
struct extra {
	double median; /* over the rounds, of each round's mean */
	bool is_exact; /* the same whole number in every round, or all but one that met noise */
};

/* The names for a measured bias that matches no erratum in the table. */
static const char *const names[NR_ERRATUM_KINDS] = {
	[ERRATUM_ENTRY_COUNTS] = "measured-entry",
	[ERRATUM_EXCEPTION_COUNTS] = "measured-exception",
	[ERRATUM_FAR_COUNTS] = "measured-far-branch",
	[ERRATUM_SKID] = "pmi-skid",
};

struct analysis {
	struct measured_cpu *measured;
	const struct control_run *run;
	const struct cpu_model *cpu;
	enum control_event event;
	struct extra entry;
};

static int compare_doubles(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

/* For CONTROL_ENTRIES, the result is for each VM entry. Otherwise it leaves the entries out. */
static struct extra extra_in(const struct analysis *a, enum control_workload workload)
{
	double each[CONTROL_ROUNDS], median;
	int agreeing = 0;

	for (int round = 0; round < CONTROL_ROUNDS; round++) {
		const struct excess *e = &a->run->excess[workload][round];
		double excess = (double)e->counts[a->event];

		each[round] =
			workload == CONTROL_ENTRIES ?
				excess / (double)MAX(e->exits, 1) :
				(excess - a->entry.median * (double)e->exits) / (double)e->repeats;
	}
	qsort(each, CONTROL_ROUNDS, sizeof(*each), compare_doubles);
	median = each[CONTROL_ROUNDS / 2];
	for (int round = 0; round < CONTROL_ROUNDS; round++)
		agreeing += each[round] == median;
	return (struct extra){ median, agreeing >= CONTROL_ROUNDS - 1 && median == round(median) };
}

/* If the extra count varies, only its mean is known, so allow a little over twice that. */
static unsigned int most_of(struct extra extra)
{
	double mean = MAX(extra.median, 0);

	return (unsigned int)(extra.is_exact ? mean : ceil(2 * mean) + 1);
}

static unsigned int least_of(struct extra extra)
{
	return extra.is_exact ? most_of(extra) : 0;
}

/* Keeps only the first problem. */
static void record_problem(struct measured_cpu *measured, enum control_finding finding,
			   const char *detail)
{
	if (measured->finding != CONTROL_IS_SOUND)
		return;
	measured->finding = finding;
	format_text(measured->detail, "%s", detail);
}

static const char *unit(const struct analysis *a)
{
	return arch_events[control_event_id(a->event)].unit;
}

static const char *describe_range(char *text, const struct erratum *e)
{
	if (!e || !erratum_varies(e))
		return format_text(text, "%u", e ? e->max : 0);
	return format_text(text, "%d to %u", (int)e->min - (int)e->loss, e->max);
}

/* Gives @bias the table's name for it if the two agree, and otherwise records how they differ. */
static void cross_check(struct analysis *a, struct erratum *bias)
{
	const struct erratum *listed =
		find_listed_erratum(a->cpu, bias->kind, control_event_id(a->event));
	bool fits = listed ? bias->min >= listed->min && bias->max <= listed->max && !bias->loss :
			     !bias->max && !bias->loss;
	char ours[TEXT_SIZE], theirs[TEXT_SIZE];

	if (fits && listed) {
		bias->name = listed->name;
		bias->description = listed->description;
	}
	/* No manual says if delivering an exception is a branch, so a count of 0 or 1 fits. */
	fits |= bias->kind == ERRATUM_EXCEPTION_COUNTS && a->event == CONTROL_BRANCHES &&
		bias->max <= 1;
	if (!fits && !*a->measured->disagreement)
		format_text(a->measured->disagreement,
			    "each %s adds %s to the count of %s, where the errata table says %s",
			    erratum_occasion(bias->kind), describe_range(ours, bias), unit(a),
			    describe_range(theirs, listed));
}

static void set_bias(struct analysis *a, struct erratum bias, double seen)
{
	struct counting_bias *biases = &a->measured->biases;

	if (seen > MAX_OVERCOUNT)
		record_problem(
			a->measured, CONTROL_EXCEEDS_CAP,
			TEXT("counts %.0f %s too many for each %s, and the suite allows no CPU more than %d",
			     seen, unit(a), erratum_occasion(bias.kind), MAX_OVERCOUNT));
	bias.name = names[bias.kind];
	bias.description = "Control runs measured it on this CPU.";
	bias.events = BIT64(control_event_id(a->event));
	if (bias.kind != ERRATUM_SKID) {
		bias.min = MIN(bias.min, MAX_OVERCOUNT);
		bias.max = MIN(bias.max, MAX_OVERCOUNT);
		bias.loss = MIN(bias.loss, 1);
		cross_check(a, &bias);
	}
	(a->event == CONTROL_BRANCHES ? biases->of_branches : biases->of_instructions)[bias.kind] =
		bias;
	biases->is_measured[bias.kind] = true;
	a->measured->seen[bias.kind][a->event] = lround(seen);
}

static void set_entries(struct analysis *a)
{
	const struct erratum *listed =
		find_listed_erratum(a->cpu, ERRATUM_ENTRY_COUNTS, control_event_id(a->event));
	struct erratum bias = { .kind = ERRATUM_ENTRY_COUNTS,
				.min = least_of(a->entry),
				.max = most_of(a->entry) };

	/* A mean gives no minimum. The table does: AMD counts VMRUN every time. */
	if (!a->entry.is_exact && listed && a->entry.median >= listed->min)
		bias.min = listed->min;
	set_bias(a, bias, a->entry.median);
}

/* Returns whether far branches are miscounted. */
static bool set_far_branches(struct analysis *a)
{
	struct extra both = extra_in(a, CONTROL_RING3_VISITS);
	struct erratum bias = { .kind = ERRATUM_FAR_COUNTS,
				.max = most_of(both),
				.loss = lround(both.median) < 0 };

	/*
	 * A visit to ring 3 has two far branches, which a counter of one ring may rightly count.
	 * ->loss is how many counts a far branch may lose: 1 if any count was short, or else 0.
	 */
	for (int w = CONTROL_RING3_VISITS_IN_USER; w <= CONTROL_RING3_VISITS_IN_KERNEL; w++) {
		long seen = lround(extra_in(a, w).median);

		bias.loss |= seen < 0;
		bias.max = MAX((long)bias.max, seen - 2);
	}
	set_bias(a, bias, both.median);
	return bias.max || bias.loss;
}

static void set_exceptions(struct analysis *a, bool iret_is_miscounted)
{
	struct extra raised = extra_in(a, CONTROL_FAULTS);
	struct extra injected = extra_in(a, CONTROL_INJECTED_FAULTS);
	struct erratum bias = { .kind = ERRATUM_EXCEPTION_COUNTS,
				.min = least_of(raised),
				.max = most_of(raised) };

	/*
	 * If IRET or VM entry adds a varying count, the exception delivery's own extra count cannot
	 * be told apart. The slack that cases allow for IRET and VM entry then covers it.
	 */
	if (iret_is_miscounted) {
		double visit = extra_in(a, CONTROL_RING3_VISITS).median;

		raised.median = MAX(raised.median - visit / 2, 0);
		bias = (struct erratum){ .kind = bias.kind, .max = lround(raised.median) };
	} else if (a->entry.is_exact) {
		bias.min = MIN(bias.min, least_of(injected));
		bias.max = MAX(bias.max, most_of(injected));
	} else {
		bias.min = 0;
	}
	set_bias(a, bias, raised.median);
}

static void set_skid(struct analysis *a)
{
	const struct control_run *run = a->run;
	struct erratum bias = { .kind = ERRATUM_SKID };
	int64_t skids[SKID_SAMPLES];
	struct measurement spread;

	if (!run->nr_skids) {
		record_problem(a->measured, CONTROL_GETS_NO_PMI, "gets no PMI for an overflow");
		return;
	}
	/* This also sorts the copy. */
	measurement_summarize(&spread, memcpy(skids, run->skids, sizeof(skids)), run->nr_skids);
	a->measured->biases.skid_varies = spread.greatest != spread.least || run->lost_pmis;
	a->measured->biases.usual_skid = skids[run->nr_skids * 3 / 4];
	bias.max = MIN(MAX(2 * spread.greatest, SKID_ALLOWED_ON_ANY_CPU), MOST_SKID_ALLOWED);
	set_bias(a, bias, 0);
	a->measured->seen[ERRATUM_SKID][a->event] = spread.greatest;
}

/* No bias can be learnt from counters that count the host, or miscount a plain loop. */
static void check_soundness(struct analysis *a)
{
	double error;

	a->entry = extra_in(a, CONTROL_ENTRIES);
	if (a->entry.median > HOST_WORK_PER_ENTRY)
		record_problem(a->measured, CONTROL_COUNTS_HOST,
			       TEXT("counts %.0f of the host's %s at each exit", a->entry.median,
				    unit(a)));
	error = extra_in(a, CONTROL_LOOP).median;
	if (fabs(error) > LOOP_TOLERANCE)
		record_problem(a->measured, CONTROL_MISCOUNTS,
			       TEXT("counts %.2f %s too %s in each iteration of a plain loop",
				    fabs(error), unit(a), error < 0 ? "few" : "many"));
}

void bias_from_control_run(struct measured_cpu *measured, const struct control_run *run,
			   const struct cpu_model *cpu)
{
	struct analysis a = { .measured = measured, .run = run, .cpu = cpu };

	*measured = (struct measured_cpu){ .finding = CONTROL_IS_SOUND };
	for (a.event = 0; a.event < NR_CONTROL_EVENTS; a.event++)
		check_soundness(&a);
	if (measured->finding != CONTROL_IS_SOUND)
		return;
	for (a.event = 0; a.event < NR_CONTROL_EVENTS; a.event++) {
		a.entry = extra_in(&a, CONTROL_ENTRIES);
		set_entries(&a);
		set_exceptions(&a, set_far_branches(&a));
		set_skid(&a);
	}
}
