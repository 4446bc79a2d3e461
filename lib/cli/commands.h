/* SPDX-License-Identifier: GPL-2.0-only */
/* A subcommand is one descriptor, in a file of its own; main.c finds them through the linker. */
#ifndef VPMU_COMMANDS_H
#define VPMU_COMMANDS_H

#include <stdbool.h>

#include "vpmu/util.h"

struct command {
	const char *name;
	unsigned int position; /* in --help */
	const char *summary;   /* one line */
	const char *help;      /* for -h and --help; NULL if main() handles those itself */
	/* argv[0] is the subcommand's name. Returns the exit status. */
	int (*main)(int argc, char **argv);
};

#define VPMU_COMMAND(id, ...)                                       \
	static const struct command id##_command = { __VA_ARGS__ }; \
	static const struct command *const id##_command_entry       \
		__attribute__((used, section("vpmu_commands"))) = &id##_command

/* Prints the message and a pointer to the command's --help. Returns EXIT_USAGE. */
int usage_error(const char *command, const char *format, ...) PRINTF_LIKE(2, 3);

/* For getopt_long()'s '?' and ':', given an option string that starts with ':'. */
int option_error(const char *command, int option, char **argv);

bool is_help_option(const char *word);
/* Whether one comes after argv[0] and before any "--". */
bool asks_for_help(int argc, char **argv);

#endif
