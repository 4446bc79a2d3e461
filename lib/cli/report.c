// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/options.h"
#include "report/html/page.h"
#include "report/junit.h"
#include "report/read_ahead.h"
#include "report/result_files.h"
#include "results/store.h"
#include "util/buffer.h"
#include "util/exit_status.h"

/* GitLab refuses a JUnit file of over 30 MB. */
#define MAX_UNFOLDED_JUNIT_BYTES 20000000

struct report {
	struct reporter_options options;
	bool html;
	struct result_files files;
	size_t nr_unreadable;
};

static struct read_ahead *start_reading(const struct report *report)
{
	size_t whole_every = READ_NONE_WHOLE;

	if (report->options.verbose)
		whole_every = READ_ALL_WHOLE;
	else if (report->html)
		whole_every = (report->files.count + MAX_HOSTS_PLOTTED - 1) / MAX_HOSTS_PLOTTED;
	return read_ahead_start(report->files.paths, report->files.count, whole_every);
}

static int report_as_ktap(struct report *report)
{
	struct read_ahead *queue = start_reading(report);
	struct run_result run = read_ahead_next(queue);
	int status = run_exit_status(&run, &report->options.policy);

	report->nr_unreadable = read_ahead_finish(queue);
	if (!report->nr_unreadable)
		reporter_replay(&report->options, &run, stdout);
	run_result_free(&run);
	return status;
}

/* A kernel or CPU that few hosts have could fall between those that are read whole. */
static void plot(struct plots *plots, const struct report *report, const struct run_result *run,
		 size_t host)
{
	struct run_result whole = {};
	char *error = NULL;

	if (report->files.count > MAX_HOSTS_PLOTTED && plots_lack_kind(plots, run) &&
	    result_load(report->files.paths[host], &whole, &error))
		run = &whole;
	plots_add(plots, run, host);
	run_result_free(&whole);
	free(error);
}

static bool fits(const struct buffer *junit)
{
	return ftell(junit->file) <= MAX_UNFOLDED_JUNIT_BYTES;
}

/* Holds only a few results at a time, so what needs every case is made on the way. */
static void read_fleet(struct report *report, struct fleet *fleet, struct plots *plots,
		       struct buffer *junit)
{
	struct read_ahead *queue = start_reading(report);

	for (size_t i = 0; i < report->files.count; i++) {
		struct run_result run = read_ahead_next(queue);
		const char *name;

		if (report->html)
			plot(plots, report, &run, i);
		name = fleet_add(fleet, &run, report->files.paths[i]);
		if (report->options.format == FORMAT_JUNIT && fits(junit)) {
			struct run_result whole = run;

			whole.host = fleet->hosts[i].facts;
			junit_add_run(junit->file, name, &whole, &report->options);
		}
		run_result_free(&run);
	}
	report->nr_unreadable = read_ahead_finish(queue);
	fleet_finish(fleet);
}

static void print_junit(const struct fleet *fleet, struct buffer *junit)
{
	junit_begin(stdout);
	if (fits(junit) && !fflush(junit->file))
		fputs(junit->text, stdout);
	else
		fleet_print_folded_junit(fleet, stdout);
	junit_end(stdout);
}

static int report_fleet(struct report *report)
{
	struct fleet fleet = { .policy = report->options.policy,
			       .verbose = report->options.verbose };
	struct plots plots = {};
	struct buffer junit;
	int status;

	buffer_open(&junit);
	read_fleet(report, &fleet, &plots, &junit);
	if (report->options.format == FORMAT_JUNIT)
		print_junit(&fleet, &junit);
	else if (report->html)
		fleet_print_html(&fleet, &plots, stdout);
	else if (report->nr_unreadable < report->files.count)
		fleet_print_text(&fleet, stdout);
	status = verdict_exit_status(fleet_verdict(&fleet));
	free(buffer_close(&junit));
	plots_free(&plots);
	fleet_free(&fleet);
	return status;
}

static int report_main(struct arguments *args)
{
	struct report report = {
		.options = { .format = args->format,
			     .verbose = args->verbose,
			     .policy = args->policy },
		.html = args->format == FORMAT_HTML,
	};
	int status = EXIT_PASSED;

	for (size_t i = 0; i < args->nr_operands && status == EXIT_PASSED; i++)
		if (!result_files_add(&report.files, args->operands[i]))
			status = EXIT_USAGE;
	if (status == EXIT_PASSED && args->format == FORMAT_KTAP && report.files.count > 1)
		status = usage_error(args, "KTAP holds one host's result; use junit for %zu",
				     report.files.count);
	if (status == EXIT_PASSED)
		status = args->format == FORMAT_KTAP ? report_as_ktap(&report) :
						       report_fleet(&report);
	/* A failing fleet exits 1 anyway, but half a report must not pass for a whole one. */
	if (fflush(stdout) || ferror(stdout)) {
		complain("cannot write the report: %s", strerror(errno));
		status = EXIT_SUITE_ERROR;
	}
	result_files_free(&report.files);
	return report.nr_unreadable ? EXIT_USAGE : status;
}

const struct command report_command = {
	.name = "report",
	.summary = "sum up many hosts' results as text, JUnit or HTML",
	.synopsis = "[OPTION...] FILE...",
	.description =
		"Sums up the saved results of many hosts. Groups them by CPU model, microcode, kernel and\n"
		"module parameters, shows each failure once with the hosts that have it, and points out\n"
		"the odd host in a group. A directory stands for its *.json files, and - for standard\n"
		"input.\n",
	.epilogue =
		"Exits 2 if a file is unreadable, after reporting the rest. Otherwise the worst host\n"
		"decides: 1 failed or gave no result, 3 inconclusive, 4 not tested, 0 passed.\n",
	.options = { [OPTION_FORMAT] = USUAL_HELP,
		     [OPTION_VERBOSE] =
			     "abridge nothing, and show measurements and what widened their bounds",
		     [OPTION_STRICT] = USUAL_HELP,
		     [OPTION_REQUIRE_PMU] =
			     "count a host where nothing could be tested as a failure" },
	.formats = FORMAT_BIT(KTAP) | FORMAT_BIT(JUNIT) | FORMAT_BIT(HTML),
	.min_operands = 1,
	.max_operands = UNLIMITED_OPERANDS,
	.operand_error = "report needs at least one result",
	.main = report_main,
};
