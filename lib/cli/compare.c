// SPDX-License-Identifier: GPL-2.0-only
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "compare/comparison.h"
#include "results/store.h"
#include "util/exit_status.h"

static const char help[] =
	"Usage: vpmu-check compare [OPTION...] OLD.json NEW.json\n"
	"\n"
	"Prints how the two hosts differ, then the cases that regressed, were fixed, passed and\n"
	"are now skipped, are missing, are new or are flaky, and the costs that grew beyond\n"
	"their noise. Warns if NEW's vPMU is smaller than OLD's, so that a guest could not\n"
	"migrate there.\n"
	"\n"
	"  --format FORMAT  text (the default) or json\n"
	"  -v, --verbose    abridge no list\n"
	"\n"
	"Exits 1 on a regression or lost coverage, 2 on a bad option or file, and otherwise 0.\n";

static bool load(const char *path, struct run_result *run)
{
	char *error;

	if (result_load(path, run, &error))
		return true;
	complain("%s", error);
	free(error);
	return false;
}

static int compare_files(const char *old_path, const char *new_path, bool json, bool verbose)
{
	struct run_result old, new;
	bool old_loaded = load(old_path, &old), new_loaded = load(new_path, &new);
	int status = EXIT_USAGE;

	if (old_loaded && new_loaded) {
		struct comparison comparison = compare_results(&old, &new);

		if (json)
			comparison_print_json(&comparison, stdout);
		else
			comparison_print_text(&comparison, verbose, stdout);
		status =
			comparison.nr_regressions || comparison.nr_lost ? EXIT_FAILED : EXIT_PASSED;
		comparison_free(&comparison);
	}
	run_result_free(&old);
	run_result_free(&new);
	return status;
}

static int compare_main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "format", required_argument, NULL, 'f' },
		{ "verbose", no_argument, NULL, 'v' },
		{},
	};
	const char *format = "text";
	bool verbose = false;

	for (int option; (option = getopt_long(argc, argv, ":v", options, NULL)) != -1;) {
		if (option == 'f')
			format = optarg;
		else if (option == 'v')
			verbose = true;
		else
			return option_error("compare", option, argv);
	}
	if (strcmp(format, "text") != 0 && strcmp(format, "json") != 0)
		return usage_error("compare", "--format is text or json, not '%s'", format);
	if (argc - optind != 2)
		return usage_error("compare", "compare needs two results, OLD and NEW");
	return compare_files(argv[optind], argv[optind + 1], !strcmp(format, "json"), verbose);
}

VPMU_COMMAND(compare, .name = "compare", .position = 50,
	     .summary = "Show what changed between two saved results", .help = help,
	     .main = compare_main);
