// SPDX-License-Identifier: GPL-2.0-only
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "doctor/checkup.h"
#include "host/diagnosis.h"
#include "host/summary.h"
#include "output/console.h"
#include "output/describe.h"
#include "results/json_output.h"
#include "util/exit_status.h"
#include "vpmu/test.h"

#define INDENT 2

static const struct {
	const char *name, *label, *conclusion;
	enum colour colour;
	enum verdict verdict;
} healths[] = {
	[HEALTH_GOOD] = { "good", "ok  ", "Guests here can have a working PMU.", COLOUR_GREEN,
			  VERDICT_PASSED },
	[HEALTH_LIMITED] = { "limited", "note",
			     "Guests here can have a PMU, but share it with the host's own events.",
			     COLOUR_YELLOW, VERDICT_PASSED },
	[HEALTH_UNKNOWN] = { "unknown", "?   ", "The check could not be finished.", COLOUR_YELLOW,
			     VERDICT_INCONCLUSIVE },
	[HEALTH_BAD] = { "bad", "BAD ", "The PMU that guests get here is broken.", COLOUR_RED,
			 VERDICT_FAILED },
};

static void print_host(const struct console *console, const struct host *host)
{
	struct host_summary summary;

	host_summarize(host, &summary);
	fprintf(console->out, "vpmu-check %s on ", VPMU_VERSION);
	console_put(console, COLOUR_BOLD, summary.hostname);
	fputc('\n', console->out);
	console_field_owned(console, INDENT, "CPU", describe_cpu(&summary));
	console_field_owned(console, INDENT, "kernel", describe_kernel(&summary));
	console_field_owned(console, INDENT, "host PMU", describe_pmu(&summary.hardware));
	if (!host->kvm.open_error)
		console_field_owned(console, INDENT, "guest PMU", describe_pmu(&summary.virtual));
	for (const struct erratum *e = errata; e < errata + nr_errata; e++)
		if (host->hardware.version && erratum_affects(e, &host->cpu))
			console_field(console, INDENT, "erratum",
				      TEXT("%s: %s", e->name, e->description));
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

static void print_checkup(const struct console *console, const struct checkup *checkup)
{
	for (enum aspect aspect = 0; aspect < NR_ASPECTS; aspect++) {
		const struct aspect_finding *finding = &checkup->findings[aspect];
		int column = (int)strlen(healths[finding->health].label);

		console_put(console, healths[finding->health].colour,
			    healths[finding->health].label);
		column += fprintf(console->out, "  %-9s ", finding->name);
		console_paragraph(console, column, finding->text);
		if (finding->rerun)
			fprintf(console->out, "%*s%s\n", column, "", finding->rerun);
	}
	fputc('\n', console->out);
	print_counters(console, checkup);
	fputc('\n', console->out);
	console_paragraph(
		console, 0,
		"A guest with this whole PMU cannot migrate to a host whose guest PMU is smaller. To learn that beforehand, save a run on each and use 'vpmu-check compare'.");
	console_verdict(console, healths[checkup->health].verdict,
			healths[checkup->health].conclusion);
}

static void print_text(const struct host *host, const struct obstacle *obstacle,
		       const struct checkup *checkup)
{
	struct console console = console_open(stdout);

	print_host(&console, host);
	if (!obstacle) {
		print_checkup(&console, checkup);
		return;
	}
	console_field(&console, INDENT, "cause", obstacle->cause);
	console_field(&console, INDENT, "remedy", obstacle->remedy);
	fputc('\n', stdout);
	console_verdict(&console, VERDICT_UNTESTED, "Guests here cannot have a PMU.");
}

static json_t *checkup_json(const struct checkup *checkup)
{
	json_t *findings = json_array(), *counters = json_object();

	for (const struct aspect_finding *f = checkup->findings; f < checkup->findings + NR_ASPECTS;
	     f++)
		json_array_append_new(findings, json_pack("{ss ss so}", "name", f->name, "health",
							  healths[f->health].name, "text",
							  json_text(f->text)));
	for_each_counter(c, checkup->counters)
		json_object_set_new(counters, c.name,
				    json_pack("{sb sb}", "alone",
					      !!(checkup->work_alone & BIT64(c.bit)), "together",
					      !!(checkup->work_together & BIT64(c.bit))));
	return json_pack("{ss so so}", "health", healths[checkup->health].name, "findings",
			 findings, "counters", counters);
}

static void print_json(const struct obstacle *obstacle, const struct checkup *checkup)
{
	json_t *root = obstacle ?
			       json_pack("{ss s{ss sb ss ss}}", "health", "untestable", "obstacle",
					 "id", obstacle->id, "in_hardware", obstacle->in_hardware,
					 "cause", obstacle->cause, "remedy", obstacle->remedy) :
			       checkup_json(checkup);

	json_dumpf(root, stdout, JSON_INDENT(2));
	putchar('\n');
	json_decref(root);
}

static int examine_host(bool as_json)
{
	const struct obstacle *obstacle;
	struct checkup checkup = { 0 };
	struct host host;

	host_read(&host);
	obstacle = host_find_obstacle(&host);
	if (!obstacle)
		checkup_run(&checkup, &host);
	if (as_json)
		print_json(obstacle, &checkup);
	else
		print_text(&host, obstacle, &checkup);
	checkup_free(&checkup);
	return obstacle ? EXIT_UNTESTABLE : verdict_exit_status(healths[checkup.health].verdict);
}

static int doctor_main(int argc, char **argv)
{
	static const struct option options[] = { { "format", required_argument, NULL, 'f' },
						 { 0 } };
	const char *format = "text";
	int option;

	while ((option = getopt_long(argc, argv, ":", options, NULL)) >= 0) {
		if (option != 'f')
			return option_error("doctor", option, argv);
		format = optarg;
	}
	if (optind < argc)
		return usage_error("doctor", "unexpected argument '%s'", argv[optind]);
	if (strcmp(format, "text") != 0 && strcmp(format, "json") != 0)
		return usage_error("doctor", "--format takes text or json, not '%s'", format);
	return examine_host(!strcmp(format, "json"));
}

/* clang-format off */
VPMU_COMMAND(doctor,
	.name = "doctor",
	.position = 35,
	.summary = "say whether guests here can have a working PMU, and if not, what to change",
	.help = "Usage: vpmu-check doctor [OPTION...]\n\n"
		"Looks for what would keep a PMU from guests. If there is nothing, measures in a real\n"
		"guest whether counters count, how many work at once, and whether interrupts arrive.\n\n"
		"  --format FORMAT  text (the default) or json\n\n"
		"Exit status: 0 it works, 1 it is broken, 2 bad usage, 3 not finished, 4 there is none.\n",
	.main = doctor_main);
/* clang-format on */
