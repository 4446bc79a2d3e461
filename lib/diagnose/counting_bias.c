// SPDX-License-Identifier: GPL-2.0-only
#include "diagnose/counting_bias.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* No erratum adds this many instructions to an entry, and no hypervisor's exit path has fewer. */
#define HOST_WORK_PER_ENTRY 64
/* Of a plain loop's events in each iteration. */
#define LOOP_TOLERANCE 0.05

/* What one occurrence of something adds. */
struct cost {
	double median;
	bool is_exact; /* the same whole number in every round, or all but one that met noise */
};

/* For one that is not as the errata table has it. */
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
	struct cost entry;
};

static int compare_doubles(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static int compare_unsigned(const void *a, const void *b)
{
	return (int)*(const unsigned int *)a - (int)*(const unsigned int *)b;
}

/* Of each entry or, once that is known, of each repeat without its entries. */
static struct cost cost_of(const struct analysis *a, enum control_workload workload)
{
	double each[CONTROL_ROUNDS], median;
	int agreeing = 0;

	for (int round = 0; round < CONTROL_ROUNDS; round++) {
		const struct slope *slope = &a->run->slopes[workload][round];
		double excess = (double)slope->excess[a->event];

		each[round] = workload == CONTROL_ENTRIES ?
				      excess / (double)MAX(slope->exits, 1) :
				      (excess - a->entry.median * (double)slope->exits) /
					      (double)slope->repeats;
	}
	qsort(each, CONTROL_ROUNDS, sizeof(*each), compare_doubles);
	median = each[CONTROL_ROUNDS / 2];
	for (int round = 0; round < CONTROL_ROUNDS; round++)
		agreeing += each[round] == median;
	return (struct cost){ median, agreeing >= CONTROL_ROUNDS - 1 && median == round(median) };
}

/* A cost that varies is known only by its mean, so each occurrence is allowed over twice that. */
static unsigned int most_of(struct cost cost)
{
	double mean = MAX(cost.median, 0);

	return (unsigned int)(cost.is_exact ? mean : ceil(2 * mean) + 1);
}

static unsigned int least_of(struct cost cost)
{
	return cost.is_exact ? most_of(cost) : 0;
}

static void find(struct measured_cpu *measured, enum control_finding finding, const char *detail)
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
	/* No manual settles whether a delivery is a branch, so the table leaves that open. */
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
		find(a->measured, CONTROL_EXCEEDS_CAP,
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

	/* A mean says nothing of the least, but VMRUN counts every time. */
	if (!a->entry.is_exact && listed && a->entry.median >= listed->min)
		bias.min = listed->min;
	set_bias(a, bias, a->entry.median);
}

/* Returns whether far branches are miscounted. */
static bool set_far_branches(struct analysis *a)
{
	struct cost both = cost_of(a, CONTROL_ROUND_TRIPS);
	struct erratum bias = { .kind = ERRATUM_FAR_COUNTS,
				.max = most_of(both),
				.loss = lround(both.median) < 0 };

	/* A counter of one ring may see either of a round trip's two crossings, or both. */
	for (int w = CONTROL_ROUND_TRIPS_IN_USER; w <= CONTROL_ROUND_TRIPS_IN_KERNEL; w++) {
		long seen = lround(cost_of(a, w).median);

		bias.loss |= seen < 0;
		bias.max = MAX((long)bias.max, seen - 2);
	}
	set_bias(a, bias, both.median);
	return bias.max || bias.loss;
}

static void set_exceptions(struct analysis *a, bool iret_is_miscounted)
{
	struct cost raised = cost_of(a, CONTROL_FAULTS);
	struct cost injected = cost_of(a, CONTROL_INJECTED_FAULTS);
	struct erratum bias = { .kind = ERRATUM_EXCEPTION_COUNTS,
				.min = least_of(raised),
				.max = most_of(raised) };

	/* What blurs the entry or the IRET hides the delivery too, and is allowed already. */
	if (iret_is_miscounted) {
		double round_trip = cost_of(a, CONTROL_ROUND_TRIPS).median;

		raised.median = MAX(raised.median - round_trip / 2, 0);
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
	unsigned int skids[SKID_SAMPLES], greatest;

	if (!run->nr_skids) {
		find(a->measured, CONTROL_GETS_NO_PMI, "gets no PMI for an overflow");
		return;
	}
	for (unsigned int i = 0; i < run->nr_skids; i++)
		skids[i] = run->skids[i];
	qsort(skids, run->nr_skids, sizeof(*skids), compare_unsigned);
	greatest = skids[run->nr_skids - 1];
	a->measured->biases.skid_varies = greatest != skids[0] || run->lost_pmis;
	a->measured->biases.usual_skid = skids[run->nr_skids * 3 / 4];
	set_bias(a,
		 (struct erratum){ .kind = ERRATUM_SKID,
				   .max = MIN(MAX(2 * greatest, MIN_SKID), MAX_SKID) },
		 0);
	a->measured->seen[ERRATUM_SKID][a->event] = greatest;
}

/* Nothing can be learnt from counters that fail these. */
static void check_soundness(struct analysis *a)
{
	double error;

	a->entry = cost_of(a, CONTROL_ENTRIES);
	if (a->entry.median > HOST_WORK_PER_ENTRY)
		find(a->measured, CONTROL_COUNTS_HOST,
		     TEXT("counts %.0f of the host's %s at each exit", a->entry.median, unit(a)));
	error = cost_of(a, CONTROL_LOOP).median;
	if (fabs(error) > LOOP_TOLERANCE)
		find(a->measured, CONTROL_MISCOUNTS,
		     TEXT("counts %.2f %s too %s in each iteration of a plain loop", fabs(error),
			  unit(a), error < 0 ? "few" : "many"));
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
		a.entry = cost_of(&a, CONTROL_ENTRIES);
		set_entries(&a);
		set_exceptions(&a, set_far_branches(&a));
		set_skid(&a);
	}
}
