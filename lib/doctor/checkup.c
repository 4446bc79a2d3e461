// SPDX-License-Identifier: GPL-2.0-only
#include "doctor/checkup.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "output/describe.h"
#include "runner/runner.h"

#define MAX_GLOBS 5

/* What one aspect's cases showed. */
struct evidence {
	enum health health;
	uint64_t passed; /* counters */
	unsigned int nr_passed;
	struct case_result worst; /* the first of them, or the first case if all passed */
};

static enum health health_of(enum status status)
{
	switch (status) {
	case STATUS_PASS:
		return HEALTH_GOOD;
	case STATUS_BLOCKED:
		return HEALTH_LIMITED;
	case STATUS_ERROR:
		return HEALTH_UNKNOWN;
	default:
		return HEALTH_BAD;
	}
}

static bool gather(const struct planned_case *c, struct case_result *result, void *context)
{
	struct evidence *evidence = context;
	enum health health = health_of(result->status);

	if (result->status == STATUS_PASS) {
		evidence->passed |= c->counter.bit < NR_COUNTER_BITS ? BIT64(c->counter.bit) : 0;
		evidence->nr_passed++;
	}
	if (result->status != STATUS_SKIP && (!evidence->worst.name || health > evidence->health)) {
		case_result_free(&evidence->worst);
		evidence->worst = *result;
		evidence->health = health;
	} else {
		case_result_free(result);
	}
	return true;
}

static char *word_counting(const struct host *host, const struct evidence *evidence)
{
	if (evidence->health == HEALTH_GOOD)
		return xstrdup("Each counter counts correctly on its own.");
	if (!pmu_gp_mask(&host->kvm.pmu))
		return xstrdup(
			"KVM offers guests no PMU, although the host has one and kvm.enable_pmu is on. Look for KVM's messages in dmesg, and try another kernel.");
	if (evidence->nr_passed)
		return xstrdup("Some counters do not count correctly, even on their own.");
	return xstrdup(
		"The PMU is enumerated but the hardware is not counting. A guest sees only the few instructions that KVM counts in software. Check that 'perf stat true' counts on the host; if this host is a virtual machine, its own hypervisor may not count for nested guests.");
}

static char *word_at_once(const struct host *host, const struct evidence *evidence)
{
	uint64_t gp = pmu_gp_mask(&host->kvm.pmu);
	int working = __builtin_popcountll(evidence->passed & gp), all = __builtin_popcountll(gp);

	if (evidence->health == HEALTH_GOOD)
		return xasprintf("All %d GP counters work at once.", all);
	if (working == all)
		return xasprintf(
			"All %d GP counters work at once, but not every fixed counter beside them.",
			all);
	return xasprintf(
		"Only %d of %d GP counters work at once; the rest read too little, with no error.%s",
		working, all,
		evidence->health == HEALTH_BAD ?
			" Look for pinned events on the host, such as a monitoring agent's." :
			"");
}

static bool counted_no_pmi(const struct case_result *c)
{
	for (size_t i = 0; i < c->nr_values; i++)
		if (!strcmp(c->values[i].name, "observed"))
			return !strcmp(c->check, "pmi.count") && !c->values[i].value;
	return false;
}

static char *word_interrupts(const struct host *host, const struct evidence *evidence)
{
	(void)host;
	if (evidence->health == HEALTH_GOOD)
		return xstrdup("Overflow interrupts arrive, as vectors and as NMIs.");
	if (counted_no_pmi(&evidence->worst))
		return xstrdup(
			"Overflow interrupts do not arrive, so sampling (perf record) in a guest will give nothing, even where counting works. Check that 'perf record true' takes samples on the host.");
	return xstrdup("Overflow interrupts misbehave, so sampling in a guest cannot be trusted.");
}

static char *word_writes(const struct host *host, const struct evidence *evidence)
{
	(void)host;
	if (evidence->health == HEALTH_GOOD)
		return xstrdup("Written values are kept, across bit 31 too.");
	return xstrdup(
		"Writes are mishandled at bit 31 or above, so counts in a guest may be off by 2^31 or more.");
}

static char *word_rings(const struct host *host, const struct evidence *evidence)
{
	(void)host;
	if (evidence->health == HEALTH_GOOD)
		return xstrdup("Ring filtering is exact.");
	return xstrdup(
		"Ring filtering is not exact, so tools that need repeatable user-mode counts, such as rr, will diverge in a guest.");
}

static char *word_exits(const struct host *host, const struct evidence *evidence)
{
	const char *measured = strstr(evidence->worst.note ?: "", "each exit");

	(void)host;
	return xasprintf("On average %s, which is %s this CPU's errata allow.",
			 measured ?: "each exit adds an unknown count",
			 evidence->health == HEALTH_GOOD ? "as" : "not as");
}

static const struct examination {
	const char *name;
	char *globs[MAX_GLOBS];
	char *(*word)(const struct host *host, const struct evidence *evidence);
} examinations[NR_ASPECTS] = {
	[ASPECT_COUNTING] = { "counting",
			      { "count.branches", "count.instructions.fixed*",
				"count.cycles.fixed*", "count.ref_cycles.fixed*",
				"count.slots.fixed*" },
			      word_counting },
	[ASPECT_AT_ONCE] = { "at once", { "count.together" }, word_at_once },
	[ASPECT_INTERRUPTS] = { "overflow", { "overflow.pmi.*.gp0" }, word_interrupts },
	[ASPECT_WRITES] = { "writes",
			    { "msr.write", "msr.sign_extension", "migrate.write" },
			    word_writes },
	[ASPECT_RINGS] = { "rings",
			   { "ring.hardware.*.gp0", "ring.intercepted.*.gp0" },
			   word_rings },
	[ASPECT_EXITS] = { "exits", { "isolation.exits" }, word_exits },
};

/* Returns false if the user interrupted it. */
static bool examine(const struct host *host, const struct examination *examination,
		    struct evidence *evidence)
{
	struct runner_options options = {
		.cases = { .seed = DEFAULT_SEED, .repeat = 1, .timeout = DEFAULT_TIMEOUT },
		.jobs = 1
	};
	struct selection selection = { .globs = examination->globs };
	struct plan plan;
	int signal;

	while (selection.nr_globs < MAX_GLOBS && examination->globs[selection.nr_globs])
		selection.nr_globs++;
	plan_select(&plan, host, &selection);
	signal = run_plan(&plan, host, &options, gather, evidence).signal;
	plan_free(&plan);
	return !signal && evidence->worst.name;
}

static void conclude(struct aspect_finding *finding, const struct host *host,
		     const struct examination *examination, const struct evidence *evidence)
{
	const struct case_result *worst = &evidence->worst;
	/* Where the host holds the counters, only their number has been measured. */
	bool measured = evidence->health == HEALTH_GOOD || evidence->health == HEALTH_BAD ||
			(evidence->health == HEALTH_LIMITED && examination->word == word_at_once);
	char *words =
		measured ? examination->word(host, evidence) : xstrdup("It could not be measured.");
	char *detail;

	finding->health = evidence->health;
	if (evidence->health == HEALTH_GOOD) {
		finding->text = words;
		return;
	}
	detail = worst->reason ? xstrdup(worst->reason) : describe_outcome(worst);
	finding->text = xasprintf("%s\n%s: %s", words, worst->name, detail);
	finding->rerun = xasprintf("vpmu-check run %s", worst->name);
	free(detail);
	free(words);
}

void checkup_run(struct checkup *checkup, const struct host *host)
{
	const char *obstacle = NULL;

	*checkup = (struct checkup){ .counters = pmu_counter_mask(&host->kvm.pmu) };
	for (enum aspect aspect = 0; aspect < NR_ASPECTS; aspect++) {
		struct aspect_finding *finding = &checkup->findings[aspect];
		struct evidence evidence = { 0 };

		finding->name = examinations[aspect].name;
		if (!obstacle && !examine(host, &examinations[aspect], &evidence))
			obstacle = "the check was interrupted";
		if (obstacle) {
			finding->health = HEALTH_UNKNOWN;
			finding->text = xasprintf("Not measured: %s.", obstacle);
		} else {
			conclude(finding, host, &examinations[aspect], &evidence);
		}

		/* Every other aspect would only repeat this one's news, in misleading words. */
		if (aspect == ASPECT_COUNTING && finding->health == HEALTH_BAD &&
		    !evidence.nr_passed)
			obstacle = "nothing counts";
		if (aspect == ASPECT_COUNTING)
			checkup->work_alone = evidence.passed;
		if (aspect == ASPECT_AT_ONCE)
			checkup->work_together = evidence.passed;
		checkup->health = MAX(checkup->health, finding->health);
		case_result_free(&evidence.worst);
	}
}

void checkup_free(struct checkup *checkup)
{
	for (enum aspect aspect = 0; aspect < NR_ASPECTS; aspect++) {
		free(checkup->findings[aspect].text);
		free(checkup->findings[aspect].rerun);
	}
}
