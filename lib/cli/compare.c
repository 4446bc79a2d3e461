// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "report/compare/pairing.h"
#include "report/html/comparison.h"
#include "report/read_ahead.h"
#include "report/result_files.h"
#include "util/exit_status.h"

static const char help[] =
	"Usage: vpmu-check compare [OPTION...] OLD NEW\n"
	"\n"
	"A gate for upgrades. OLD and NEW are two saved results, or two directories of them whose\n"
	"hosts pair by name. Prints how the hosts differ, then the cases that regressed, were\n"
	"fixed, are no longer tested, are new or are flaky, and the costs that grew beyond their\n"
	"noise. Warns if NEW's vPMU is smaller than OLD's, so that a guest could not migrate there,\n"
	"and if NEW ran before OLD.\n"
	"\n"
	"  --accept-known   let through the regressions that NEW marks as known\n"
	"  --known FILE     let through those that this list describes; may be repeated\n"
	"  --format FORMAT  text (the default), json, junit or html\n"
	"  -v, --verbose    abridge no list\n"
	"\n"
	"Exits 2 on a bad option or file. Otherwise the worst host decides: 1 a case got worse or\n"
	"is no longer tested, or NEW has no result; 3 OLD has no result, a run was interrupted or\n"
	"NEW has an error; 4 a run tested nothing; 0 passed.\n";

enum format {
	AS_TEXT,
	AS_JSON,
	AS_JUNIT,
	AS_HTML,
	NR_FORMATS
};

struct request {
	enum format format;
	bool verbose;
	struct acceptance acceptance;
	char *paths[NR_SIDES];
};

/* Returns false, having compared nothing, if a file is unreadable. */
static bool add_files(struct comparison *comparison, char *const *paths)
{
	struct read_ahead *queue = read_ahead_start(paths, NR_SIDES, READ_ALL_WHOLE);
	struct run_result old = read_ahead_next(queue), new = read_ahead_next(queue);
	bool readable = !read_ahead_finish(queue);

	if (readable)
		comparison_add(comparison, new.host.hostname ?: "host", &old, &new);
	run_result_free(&old);
	run_result_free(&new);
	return readable;
}

/* Keeps only the names, since a fleet's results do not all fit in memory. */
static char **read_hostnames(const struct result_files *files)
{
	struct read_ahead *queue = read_ahead_start(files->paths, files->count, READ_NONE_WHOLE);
	char **hostnames = xcalloc(files->count, sizeof(*hostnames));

	for (size_t i = 0; i < files->count; i++) {
		struct run_result run = read_ahead_next_quietly(queue);

		hostnames[i] = xstrdup(run.host.hostname);
		run_result_free(&run);
	}
	read_ahead_finish(queue);
	return hostnames;
}

static struct run_result next_result(struct read_ahead *queue, const struct host_pair *pair,
				     enum side side)
{
	if (pair->paths[side])
		return read_ahead_next(queue);
	return (struct run_result){
		.absent = xstrdup(
			pair->shares_hostname ?
				"several results have this host's name, so they pair by file name, and no file has this one" :
				"no file is of this host"),
	};
}

/* Returns false if a file was unreadable. That host has no result, and the rest are compared. */
static bool add_pairs(struct comparison *comparison, const struct host_pair *pairs, size_t nr_pairs)
{
	const char **paths = xcalloc(NR_SIDES * nr_pairs, sizeof(*paths));
	struct read_ahead *queue;
	size_t nr_paths = 0, nr_unreadable;

	for (size_t i = 0; i < nr_pairs; i++)
		for (enum side side = 0; side < NR_SIDES; side++)
			if (pairs[i].paths[side])
				paths[nr_paths++] = pairs[i].paths[side];
	queue = read_ahead_start((char *const *)paths, nr_paths, READ_ALL_WHOLE);
	for (size_t i = 0; i < nr_pairs; i++) {
		struct run_result old = next_result(queue, &pairs[i], SIDE_OLD);
		struct run_result new = next_result(queue, &pairs[i], SIDE_NEW);

		comparison_add(comparison, pairs[i].name, &old, &new);
		run_result_free(&old);
		run_result_free(&new);
	}
	nr_unreadable = read_ahead_finish(queue);
	free(paths);
	return !nr_unreadable;
}

static bool add_listed(struct comparison *comparison, const struct result_files files[NR_SIDES])
{
	struct named_results sides[NR_SIDES];
	struct host_pair *pairs;
	size_t nr_pairs;
	bool readable;

	for (enum side side = 0; side < NR_SIDES; side++)
		sides[side] =
			(struct named_results){ files[side].paths, read_hostnames(&files[side]),
						files[side].count };
	pairs = pair_hosts(sides, &nr_pairs);
	readable = add_pairs(comparison, pairs, nr_pairs);
	for (size_t i = 0; i < nr_pairs; i++)
		free(pairs[i].name);
	free(pairs);
	for (enum side side = 0; side < NR_SIDES; side++) {
		for (size_t i = 0; i < sides[side].count; i++)
			free(sides[side].hostnames[i]);
		free(sides[side].hostnames);
	}
	return readable;
}

static bool add_folders(struct comparison *comparison, char *const *folders)
{
	struct result_files files[NR_SIDES] = {};
	bool readable = true;

	for (enum side side = 0; side < NR_SIDES; side++) {
		comparison->folders[side] = folders[side];
		readable &= result_files_add(&files[side], folders[side]);
	}
	readable = readable && add_listed(comparison, files);
	for (enum side side = 0; side < NR_SIDES; side++)
		result_files_free(&files[side]);
	return readable;
}

static void print(const struct comparison *comparison, const struct request *request)
{
	if (request->format == AS_JSON)
		comparison_print_json(comparison, stdout);
	else if (request->format == AS_JUNIT)
		comparison_print_junit(comparison, request->verbose, stdout);
	else if (request->format == AS_HTML)
		comparison_print_html(comparison, request->verbose, stdout);
	else
		comparison_print_text(comparison, request->verbose, stdout);
}

static int compare(const struct request *request)
{
	struct comparison comparison = { .acceptance = &request->acceptance };
	bool readable = is_result_folder(request->paths[SIDE_OLD]) ?
				add_folders(&comparison, request->paths) :
				add_files(&comparison, request->paths);
	int status;

	comparison_finish(&comparison);
	if (comparison.nr_hosts)
		print(&comparison, request);
	status = verdict_exit_status(comparison_verdict(&comparison));
	comparison_free(&comparison);
	if (fflush(stdout) || ferror(stdout)) {
		complain("cannot write the comparison: %s", strerror(errno));
		status = EXIT_SUITE_ERROR;
	}
	return readable ? status : EXIT_USAGE;
}

static int take_format(struct request *request)
{
	static const char *const names[NR_FORMATS] = {
		[AS_TEXT] = "text", [AS_JSON] = "json", [AS_JUNIT] = "junit", [AS_HTML] = "html"
	};

	for (request->format = 0; request->format < NR_FORMATS; request->format++)
		if (!strcmp(optarg, names[request->format]))
			return EXIT_PASSED;
	return usage_error("compare", "--format is text, json, junit or html, not '%s'", optarg);
}

static int take_option(struct request *request, int option, char **argv)
{
	char *error;

	switch (option) {
	case 'a':
		request->acceptance.any_known = true;
		return EXIT_PASSED;
	case 'f':
		return take_format(request);
	case 'k':
		if (known_issues_add_file(&request->acceptance.listed, optarg, &error))
			return EXIT_PASSED;
		complain("%s", error);
		free(error);
		return EXIT_USAGE;
	case 'v':
		request->verbose = true;
		return EXIT_PASSED;
	default:
		return option_error("compare", option, argv);
	}
}

static int parse_arguments(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "accept-known", no_argument, NULL, 'a' },
		{ "format", required_argument, NULL, 'f' },
		{ "known", required_argument, NULL, 'k' },
		{ "verbose", no_argument, NULL, 'v' },
		{},
	};
	char *old, *new;

	for (int option; (option = getopt_long(argc, argv, ":v", options, NULL)) != -1;)
		if (take_option(request, option, argv) != EXIT_PASSED)
			return EXIT_USAGE;
	if (argc - optind != NR_SIDES)
		return usage_error("compare",
				   "compare needs two results or directories, OLD and NEW");
	old = request->paths[SIDE_OLD] = argv[optind];
	new = request->paths[SIDE_NEW] = argv[optind + 1];
	if (is_result_folder(old) != is_result_folder(new))
		return usage_error("compare", "%s is a directory, but there is no directory %s",
				   is_result_folder(old) ? old : new,
				   is_result_folder(old) ? new : old);
	if (!strcmp(old, "-") && !strcmp(new, "-"))
		return usage_error("compare", "only one result can come from standard input");
	return EXIT_PASSED;
}

static int compare_main(int argc, char **argv)
{
	struct request request = {};
	int status = parse_arguments(&request, argc, argv);

	if (status == EXIT_PASSED)
		status = compare(&request);
	known_issues_free(&request.acceptance.listed);
	return status;
}

VPMU_COMMAND(compare, .name = "compare", .position = 50,
	     .summary = "Gate an upgrade: show what changed between saved results", .help = help,
	     .main = compare_main);
