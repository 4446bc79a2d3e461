// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/options.h"
#include "report/compare/pairing.h"
#include "report/html/comparison.h"
#include "report/read_ahead.h"
#include "report/result_files.h"
#include "util/exit_status.h"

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

static void print(const struct comparison *comparison, const struct arguments *args)
{
	if (args->format == FORMAT_JSON)
		comparison_print_json(comparison, stdout);
	else if (args->format == FORMAT_JUNIT)
		comparison_print_junit(comparison, args->verbose, stdout);
	else if (args->format == FORMAT_HTML)
		comparison_print_html(comparison, args->verbose, stdout);
	else
		comparison_print_text(comparison, args->verbose, stdout);
}

static int compare_main(struct arguments *args)
{
	struct acceptance acceptance = { .any_known = args->accept_known, .listed = args->known };
	struct comparison comparison = { .acceptance = &acceptance };
	const char *old = args->operands[SIDE_OLD], *new = args->operands[SIDE_NEW];
	bool are_folders = is_result_folder(old), readable;
	int status;

	if (are_folders != is_result_folder(new))
		return usage_error(args, "%s is a directory, but there is no directory %s",
				   are_folders ? old : new, are_folders ? new : old);
	if (!strcmp(old, "-") && !strcmp(new, "-"))
		return usage_error(args, "only one result can come from standard input");
	readable = (are_folders ? add_folders : add_files)(&comparison, args->operands);
	comparison_finish(&comparison);
	if (comparison.nr_hosts)
		print(&comparison, args);
	status = verdict_exit_status(comparison_verdict(&comparison));
	comparison_free(&comparison);
	if (fflush(stdout) || ferror(stdout)) {
		complain("cannot write the comparison: %s", strerror(errno));
		status = EXIT_SUITE_ERROR;
	}
	return readable ? status : EXIT_USAGE;
}

const struct command compare_command = {
	.name = "compare",
	.summary = "gate an upgrade: show what changed between saved results",
	.synopsis = "[OPTION...] OLD NEW",
	.description =
		"A gate for upgrades. OLD and NEW are two saved results, or two directories of them whose\n"
		"hosts pair by name. Prints how the hosts differ, then the cases that regressed, were\n"
		"fixed, are no longer tested, are new or are flaky, and the costs that grew beyond their\n"
		"noise. Warns if NEW's vPMU is smaller than OLD's, so that a guest could not migrate there,\n"
		"and if NEW ran before OLD.\n",
	.epilogue =
		"Exits 2 on a bad option or file. Otherwise the worst host decides: 1 a case got worse or\n"
		"is no longer tested, or NEW has no result; 3 OLD has no result, a run was interrupted or\n"
		"NEW has an error; 4 a run tested nothing; 0 passed.\n",
	.options = { [OPTION_FORMAT] = USUAL_HELP,
		     [OPTION_VERBOSE] = "abridge no list",
		     [OPTION_ACCEPT_KNOWN] = USUAL_HELP,
		     [OPTION_KNOWN] =
			     "accept the regressions that this list of known issues describes;\nmay be repeated" },
	.formats = FORMAT_BIT(JSON) | FORMAT_BIT(JUNIT) | FORMAT_BIT(HTML),
	.min_operands = 2,
	.max_operands = 2,
	.operand_error = "compare needs two results or directories, OLD and NEW",
	.main = compare_main,
};
