// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "cli/options.h"
#include "diagnose/checkup.h"
#include "host/sampling.h"
#include "report/console.h"
#include "report/describe.h"
#include "results/json_output.h"
#include "util/exit_status.h"
#include "util/version.h"
#include "vpmu/test.h"

#define INDENT 2

static const struct {
	const char *name, *label;
	enum colour colour;
} healths[] = {
	[HEALTH_NOT_JUDGED] = { "not-judged", "-   ", COLOUR_DIM },
	[HEALTH_GOOD] = { "good", "ok  ", COLOUR_GREEN },
	[HEALTH_LIMITED] = { "limited", "note", COLOUR_YELLOW },
	[HEALTH_UNKNOWN] = { "unknown", "?   ", COLOUR_YELLOW },
	[HEALTH_BAD] = { "bad", "BAD ", COLOUR_RED },
};

/* What doctor found: a checkup or, with an obstacle, at most how KVM does without a PMU. */
struct diagnosis {
	struct survey survey;
	struct checkup checkup;
	struct aspect_finding without_pmu;
	struct run_result remarks; /* only its notices */
};

static void print_host(const struct console *console, const struct diagnosis *d)
{
	const struct survey *survey = &d->survey;
	const struct host *host = &survey->host;
	struct host_summary summary;

	survey_summarize(survey, &summary);
	fprintf(console->out, "vpmu-check %s on ", suite_version);
	console_put(console, COLOUR_BOLD, summary.hostname);
	fputc('\n', console->out);
	console_field_owned(console, INDENT, "CPU", describe_cpu(&summary));
	console_field_owned(console, INDENT, "kernel", describe_kernel(&summary));
	console_field_owned(console, INDENT, "host PMU", describe_pmu(&summary.hardware));
	console_field_owned(console, INDENT, "guest PMU", describe_guest_pmu(&summary));
	if (summary.nr_biases)
		console_field_owned(console, INDENT, "counts", describe_biases(&summary));
	for (const struct erratum *e = errata; e < errata + nr_errata; e++)
		if (summary.nr_biases && e->kind != ERRATUM_SKID && erratum_affects(e, &host->cpu))
			console_field(console, INDENT, "erratum",
				      TEXT("%s: %s", e->name, e->description));
	for (size_t i = 0; i < d->remarks.nr_notices; i++)
		console_field(console, INDENT, "notice", d->remarks.notices[i]);
	fputc('\n', console->out);
	host_summary_free(&summary);
}

static void print_counters(const struct console *console, const struct checkup *checkup)
{
	const char *const rows[] = { "counter", "alone", "together" };
	const uint64_t working[] = { 0, checkup->work_alone, checkup->work_together };

	for (size_t row = 0; checkup->counters && row < COUNT_OF(rows); row++) {
		fprintf(console->out, "%*s%-9s", INDENT, "", rows[row]);
		for_each_counter(c, checkup->counters) {
			bool works = working[row] & BIT64(c.bit);
			int width = (int)strlen(c.name);

			console_put(console,
				    !row  ? COLOUR_NONE :
				    works ? COLOUR_GREEN :
					    COLOUR_RED,
				    TEXT(" %*s", width,
					 !row  ? c.name :
					 works ? "ok" :
						 "NO"));
		}
		fputc('\n', console->out);
	}
}

static void print_finding(const struct console *console, const struct aspect_finding *finding)
{
	int column = (int)strlen(healths[finding->health].label);

	console_put(console, healths[finding->health].colour, healths[finding->health].label);
	column += fprintf(console->out, "  %-9s ", finding->name);
	console_paragraph(console, column, finding->text);
	if (finding->rerun)
		fprintf(console->out, "%*s%s\n", column, "", finding->rerun);
}

static void print_offer(const struct console *console, const char *name, struct offer offer)
{
	console_field(console, INDENT, name,
		      TEXT("%s: %s", offer.is_offered ? "yes" : "no", offer.text));
}

static const char *conclusion_of(const struct checkup *checkup)
{
	switch (checkup->verdict) {
	case VERDICT_PASSED:
		return checkup->health == HEALTH_LIMITED ?
			       "Guests here can have a PMU, but share it with the host's own events." :
			       "Guests here can have a working PMU.";
	case VERDICT_UNTESTED:
		return "The host's own events leave guests no counter.";
	case VERDICT_INCONCLUSIVE:
		return "The check could not be finished.";
	default:
		return checkup->is_hardware_at_fault ?
			       "The PMU that guests get here is broken, and so is the host's own." :
			       "The PMU that guests get here is broken.";
	}
}

static void print_checkup(const struct console *console, const struct host *host,
			  const struct checkup *checkup)
{
	for (enum aspect aspect = 0; aspect < NR_ASPECTS; aspect++)
		print_finding(console, &checkup->findings[aspect]);
	fputc('\n', console->out);
	print_counters(console, checkup);
	fputc('\n', console->out);
	print_offer(console, "LBRs", host_lbr_offer(host));
	print_offer(console, "PEBS", host_pebs_offer(host));
	fputc('\n', console->out);
	console_paragraph(
		console, 0,
		"A guest with this whole PMU cannot migrate to a host whose guest PMU is smaller. To learn that beforehand, save a run on each and use 'vpmu-check compare'.");
	console_verdict(console, checkup->verdict, conclusion_of(checkup));
}

static enum verdict verdict_of(const struct diagnosis *d)
{
	if (!d->survey.obstacle)
		return d->checkup.verdict;
	if (d->without_pmu.health == HEALTH_UNKNOWN)
		return VERDICT_INCONCLUSIVE;
	return d->without_pmu.health == HEALTH_BAD ? VERDICT_FAILED : VERDICT_UNTESTED;
}

static void print_text(const struct diagnosis *d)
{
	const struct obstacle *obstacle = d->survey.obstacle;
	struct console console = console_open(stdout);

	print_host(&console, d);
	if (!obstacle) {
		print_checkup(&console, &d->survey.host, &d->checkup);
		return;
	}
	console_field(&console, INDENT, "cause", obstacle->cause);
	console_field(&console, INDENT, "remedy", obstacle->remedy);
	fputc('\n', stdout);
	if (d->without_pmu.text) {
		print_finding(&console, &d->without_pmu);
		fputc('\n', stdout);
	}
	console_verdict(&console, verdict_of(d),
			verdict_of(d) == VERDICT_FAILED ?
				"Guests here cannot have a PMU, and KVM gets that wrong." :
			d->survey.counters_are_taken ?
				"The host's own events leave guests no counter." :
				"Guests here cannot have a PMU.");
}

static json_t *findings_json(const struct aspect_finding *findings, size_t count)
{
	json_t *array = json_array();

	for (const struct aspect_finding *f = findings; f < findings + count; f++)
		json_array_append_new(array, json_pack("{ss ss so}", "name", f->name, "health",
						       healths[f->health].name, "text",
						       json_text(f->text)));
	return array;
}

static json_t *offer_json(struct offer offer)
{
	return json_pack("{sb ss}", "offered", offer.is_offered, "text", offer.text);
}

static json_t *checkup_json(const struct survey *survey, const struct checkup *checkup)
{
	json_t *counters = json_object(), *root;
	struct host_summary summary;

	for_each_counter(c, checkup->counters)
		json_object_set_new(counters, c.name,
				    json_pack("{sb sb}", "alone",
					      !!(checkup->work_alone & BIT64(c.bit)), "together",
					      !!(checkup->work_together & BIT64(c.bit))));
	survey_summarize(survey, &summary);
	root = json_pack("{ss so so so ss ss*}", "health", healths[checkup->health].name,
			 "findings", findings_json(checkup->findings, NR_ASPECTS), "counters",
			 counters, "habits", biases_json(&summary), "habits_source",
			 summary.bias_source, "habits_reason", summary.bias_reason);
	json_object_set_new(root, "lbr", offer_json(host_lbr_offer(&survey->host)));
	json_object_set_new(root, "pebs", offer_json(host_pebs_offer(&survey->host)));
	host_summary_free(&summary);
	return root;
}

static json_t *obstacle_json(const struct diagnosis *d)
{
	const struct obstacle *obstacle = d->survey.obstacle;

	return json_pack("{ss s{ss sb so ss} so}", "health",
			 verdict_of(d) == VERDICT_FAILED ? "bad" : "untestable", "obstacle", "id",
			 obstacle->id, "in_hardware", obstacle->in_hardware, "cause",
			 json_text(obstacle->cause), "remedy", obstacle->remedy, "findings",
			 findings_json(&d->without_pmu, !!d->without_pmu.text));
}

static void print_json(const struct diagnosis *d)
{
	json_t *root =
		d->survey.obstacle ? obstacle_json(d) : checkup_json(&d->survey, &d->checkup);
	json_t *notices = json_array();

	for (size_t i = 0; i < d->remarks.nr_notices; i++)
		json_array_append_new(notices, json_text(d->remarks.notices[i]));
	json_object_set_new(root, "notices", notices);
	json_dumpf(root, stdout, JSON_INDENT(2));
	putchar('\n');
	json_decref(root);
}

static int examine_host(const struct cpu_list *cpus, bool as_json)
{
	struct diagnosis d = { 0 };
	struct host host;

	host_read(&host);
	/* So that the control run and the cases that are tied to no CPU keep to those too. */
	run_on_cpus(cpus);
	survey_host(&d.survey, &host, false);
	if (!d.survey.obstacle)
		checkup_run(&d.checkup, &d.survey, cpus);
	else if (host_has_kvm_without_pmu(&host))
		d.without_pmu = checkup_without_pmu(&d.survey);
	survey_finish(&d.survey, &d.remarks);
	(as_json ? print_json : print_text)(&d);
	checkup_free(&d.checkup);
	run_result_free(&d.remarks);
	aspect_finding_free(&d.without_pmu);
	return verdict_exit_status(verdict_of(&d));
}

static int doctor_main(struct arguments *args)
{
	if (!args->cpus.count)
		args->cpus = cpus_allowed();
	return examine_host(&args->cpus, args->format == FORMAT_JSON);
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "say whether guests here can have a working PMU, and if not, what to change",
	.synopsis = "[OPTION...]",
	.description =
		"Looks for what would keep a PMU from guests. If there is nothing, measures in a real\n"
		"guest whether counters count, how many work at once, and whether interrupts arrive.\n",
	.epilogue =
		"Exit status: 0 it works, 1 it is broken, 2 bad usage, 3 not finished, 4 there is none.\n",
	.options = { [OPTION_FORMAT] = USUAL_HELP,
		     [OPTION_CPUS] =
			     "examine these CPUs: all (the default), per-node, or a list (0-3,8)" },
	.formats = FORMAT_BIT(JSON),
	.main = doctor_main,
};
