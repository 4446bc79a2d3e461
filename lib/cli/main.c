// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "util/exit_status.h"
#include "util/version.h"

extern const struct command *const __start_vpmu_commands[], *const __stop_vpmu_commands[];

static size_t nr_commands(void)
{
	return __stop_vpmu_commands - __start_vpmu_commands;
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < nr_commands(); i++)
		if (!strcmp(__start_vpmu_commands[i]->name, name))
			return __start_vpmu_commands[i];
	return NULL;
}

static int compare_positions(const void *a, const void *b)
{
	return (int)((const struct command *)a)->position -
	       (int)((const struct command *)b)->position;
}

static void print_help(FILE *out)
{
	struct command *sorted = xcalloc(nr_commands(), sizeof(*sorted));

	for (size_t i = 0; i < nr_commands(); i++)
		sorted[i] = *__start_vpmu_commands[i];
	qsort(sorted, nr_commands(), sizeof(*sorted), compare_positions);

	fputs("Usage: vpmu-check COMMAND [ARGUMENT...]\n\n"
	      "Tests whether KVM gives guests on this host a correct PMU.\n\n",
	      out);
	for (size_t i = 0; i < nr_commands(); i++)
		fprintf(out, "  %-9s %s\n", sorted[i].name, sorted[i].summary);
	fputs("\n'vpmu-check COMMAND --help' describes one command; --version gives the version.\n",
	      out);
	free(sorted);
}

static int dispatch(int argc, char **argv)
{
	const struct command *command;
	bool help_command;

	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	help_command = !strcmp(argv[1], "help");
	if (is_help_option(argv[1]) || (help_command && argc == 2)) {
		print_help(stdout);
		return EXIT_PASSED;
	}
	if (!strcmp(argv[1], "--version")) {
		printf("vpmu-check %s\n", suite_version);
		return EXIT_PASSED;
	}
	command = find_command(argv[1 + help_command]);
	if (!command)
		return usage_error(NULL, "unknown command '%s'", argv[1 + help_command]);
	if (help_command && !command->help)
		return command->main(2, (char *[]){ argv[2], "--help", NULL });
	if (command->help && (help_command || asks_for_help(argc - 1, argv + 1))) {
		fputs(command->help, stdout);
		return EXIT_PASSED;
	}
	return command->main(argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
	int status = dispatch(argc, argv);

	/* A verdict that was not delivered is none, but a failure is still a failure. */
	if ((fflush(stdout) || ferror(stdout)) &&
	    (status == EXIT_PASSED || status == EXIT_UNTESTABLE)) {
		complain("cannot write to standard output: %s", strerror(errno));
		return EXIT_SUITE_ERROR;
	}
	return status;
}
