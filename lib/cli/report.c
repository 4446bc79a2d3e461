// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "output/junit.h"
#include "report/fleet.h"
#include "report/read_ahead.h"
#include "results/store.h"
#include "util/array.h"
#include "util/exit_status.h"

static const char help[] =
	"Usage: vpmu-check report [OPTION...] FILE...\n"
	"\n"
	"Sums up the saved results of many hosts. Groups them by CPU model, microcode, kernel and\n"
	"module parameters, shows each failure once with the hosts that have it, and points out\n"
	"the odd host in a group. A directory stands for its *.json files, and - for standard\n"
	"input.\n"
	"\n"
	"  --format FORMAT  text (the default), junit, html, or ktap for a single result\n"
	"  --strict         known and blocked cases are failures\n"
	"  --require-pmu    a host where nothing could be tested is a failure\n"
	"  -v, --verbose    abridge nothing, and show measurements and allowances\n"
	"\n"
	"Exits 2 if a file is unreadable, after reporting the rest. Otherwise the worst host\n"
	"decides: 1 failed or gave no result, 3 inconclusive, 4 not tested, 0 passed.\n";

struct report {
	struct reporter_options options;
	bool html;
	char **paths;
	size_t nr_paths, nr_unreadable;
	struct read_ahead *queue;
};

static void add_path(struct report *report, char *path)
{
	report->paths = grow_array(report->paths, report->nr_paths, sizeof(*report->paths));
	report->paths[report->nr_paths++] = path;
}

static int is_result_name(const struct dirent *entry)
{
	const char *dot = strrchr(entry->d_name, '.');

	return entry->d_name[0] != '.' && dot && !strcmp(dot, ".json");
}

static bool add_argument(struct report *report, const char *path)
{
	struct dirent **entries;
	int count = scandir(path, &entries, is_result_name, versionsort);

	if (count < 0) {
		add_path(report, xstrdup(path));
		return true;
	}
	for (int i = 0; i < count; i++) {
		add_path(report, xasprintf("%s%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/",
					   entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	if (!count)
		complain("%s: the directory has no *.json file", path);
	return count;
}

/* An unreadable file becomes a host that gave no result, so that the report shows the gap. */
static struct run_result load_next(struct report *report)
{
	struct run_result run;
	char *error;

	if (!read_ahead_next(report->queue, &run, &error)) {
		complain("%s", error);
		run.absent = error;
		report->nr_unreadable++;
	}
	return run;
}

static int report_as_ktap(struct report *report)
{
	struct run_result run = load_next(report);
	int status = run_exit_status(&run, &report->options.policy);

	if (!report->nr_unreadable)
		reporter_replay(&report->options, &run, stdout);
	run_result_free(&run);
	return status;
}

/* Holds only a few results at a time, so JUnit, which lists every case, is written on the way. */
static int report_fleet(struct report *report)
{
	struct fleet fleet = { .policy = report->options.policy,
			       .verbose = report->options.verbose };
	bool junit = report->options.format == FORMAT_JUNIT;
	int status;

	if (junit)
		junit_begin(stdout);
	for (size_t i = 0; i < report->nr_paths; i++) {
		struct run_result run = load_next(report);
		const char *name = fleet_add(&fleet, &run, report->paths[i]);

		if (junit) {
			struct run_result whole = run;

			whole.host = fleet.hosts[i].facts;
			junit_add_run(stdout, name, &whole, &report->options);
		}
		run_result_free(&run);
	}
	fleet_finish(&fleet);
	if (junit)
		junit_end(stdout);
	else if (report->html)
		fleet_print_html(&fleet, stdout);
	else if (report->nr_unreadable < report->nr_paths)
		fleet_print_text(&fleet, stdout);
	status = verdict_exit_status(fleet_verdict(&fleet));
	fleet_free(&fleet);
	return status;
}

static bool parse_format(struct report *report, const char *name)
{
	report->html = !strcmp(name, "html");
	return report_format_parse(report->html ? "text" : name, &report->options.format) &&
	       report->options.format != FORMAT_JSON;
}

static int parse_arguments(struct report *report, int argc, char **argv)
{
	static const struct option options[] = {
		{ "format", required_argument, NULL, 'f' },
		{ "strict", no_argument, NULL, 's' },
		{ "require-pmu", no_argument, NULL, 'r' },
		{ "verbose", no_argument, NULL, 'v' },
		{},
	};

	for (int option; (option = getopt_long(argc, argv, ":v", options, NULL)) != -1;) {
		if (option == 's')
			report->options.policy.strict = true;
		else if (option == 'r')
			report->options.policy.require_pmu = true;
		else if (option == 'v')
			report->options.verbose = true;
		else if (option != 'f')
			return option_error("report", option, argv);
		else if (!parse_format(report, optarg))
			return usage_error("report",
					   "--format is text, junit, html or ktap, not '%s'",
					   optarg);
	}
	if (optind == argc)
		return usage_error("report", "report needs at least one result");
	for (int i = optind; i < argc; i++)
		if (!add_argument(report, argv[i]))
			return EXIT_USAGE;
	if (report->options.format == FORMAT_KTAP && report->nr_paths > 1)
		return usage_error("report", "KTAP holds one host's result; use junit for %zu",
				   report->nr_paths);
	return EXIT_PASSED;
}

static int report_main(int argc, char **argv)
{
	struct report report = {};
	int status = parse_arguments(&report, argc, argv);

	if (status == EXIT_PASSED) {
		report.queue = read_ahead_start(report.paths, report.nr_paths,
						report.options.verbose ? result_load :
									 result_load_verdicts);
		status = report.options.format == FORMAT_KTAP ? report_as_ktap(&report) :
								report_fleet(&report);
		free(report.queue);
	}
	/* A failing fleet exits 1 anyway, but half a report must not pass for a whole one. */
	if (fflush(stdout) || ferror(stdout)) {
		complain("cannot write the report: %s", strerror(errno));
		status = EXIT_SUITE_ERROR;
	}
	for (size_t i = 0; i < report.nr_paths; i++)
		free(report.paths[i]);
	free(report.paths);
	return report.nr_unreadable ? EXIT_USAGE : status;
}

VPMU_COMMAND(report, .name = "report", .position = 60,
	     .summary = "Sum up many hosts' results as text, JUnit or HTML", .help = help,
	     .main = report_main);
