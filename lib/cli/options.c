// SPDX-License-Identifier: GPL-2.0-only
/* The one table of every subcommand's options. It drives both their parsing and their --help. */
#include "cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/session.h"
#include "events/table.h"

#define MAX_REPEAT	     1000000
#define MAX_TIMEOUT_SECONDS  86400
#define MAX_DURATION_SECONDS (30 * 86400)

/* getopt_long() returns this plus an enum option_id, which no short option can equal. */
#define FIRST_LONG_OPTION 256

struct option_spec {
	const char *name;
	const char *value_name; /* NULL if the option takes no value */
	/* Stores optarg in @member. After printing an error it returns false. */
	bool (*take)(struct arguments *args, const struct option_spec *spec, void *member);
	size_t offset; /* of that member of struct arguments */
	uint64_t min, max;
	const char *help;
};

static const char *const format_names[] = {
	[FORMAT_TEXT] = "text",	  [FORMAT_KTAP] = "ktap", [FORMAT_JSON] = "json",
	[FORMAT_JUNIT] = "junit", [FORMAT_HTML] = "html",
};

int usage_error(const struct arguments *args, const char *format, ...)
{
	const char *name = args->command->name;
	va_list list;
	char *message;

	va_start(list, format);
	message = xvasprintf(format, list);
	va_end(list);
	complain("%s", message);
	fprintf(stderr, "Try 'vpmu-check %s%s--help'.\n", name, *name ? " " : "");
	free(message);
	return usage_exit_status(&args->policy);
}

static bool refuse_value(const struct arguments *args, const struct option_spec *spec,
			 const char *wanted)
{
	usage_error(args, "--%s takes %s, not '%s'", spec->name, wanted, optarg);
	return false;
}

/* Writes the like of "text, json or junit" to @text, with @after_text after the first name. */
static const char *list_formats(char *text, const struct command *command, const char *after_text)
{
	unsigned int left = command->formats;
	int length = sprintf(text, "text%s", after_text);

	for (size_t i = 0; i < COUNT_OF(format_names); i++) {
		if (!(left & 1u << i))
			continue;
		left &= ~(1u << i);
		length += sprintf(text + length, "%s%s", left ? ", " : " or ", format_names[i]);
	}
	return text;
}

/* These share one signature, and few of them need all of it. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

static bool take_flag(struct arguments *args, const struct option_spec *spec, void *member)
{
	*(bool *)member = true;
	return true;
}

static bool take_text(struct arguments *args, const struct option_spec *spec, void *member)
{
	*(const char **)member = optarg;
	return true;
}

static bool take_number(struct arguments *args, const struct option_spec *spec, void *member)
{
	uint64_t *number = member;
	char *end;

	errno = 0;
	*number = strtoull(optarg, &end, strncasecmp(optarg, "0x", 2) ? 10 : 16);
	if (isdigit((unsigned char)*optarg) && !*end && !errno && *number >= spec->min &&
	    *number <= spec->max)
		return true;
	return refuse_value(
		args, spec,
		TEXT("a whole number from %" PRIu64 " to %" PRIu64, spec->min, spec->max));
}

static bool take_seconds(struct arguments *args, const struct option_spec *spec, void *member)
{
	double *seconds = member;
	char *end;

	*seconds = strtod(optarg, &end);
	return (!*end && *seconds > 0 && *seconds <= spec->max) ||
	       refuse_value(args, spec, TEXT("seconds, above 0 and up to %" PRIu64, spec->max));
}

static bool take_seed(struct arguments *args, const struct option_spec *spec, void *member)
{
	args->random_seeds = !strcmp(optarg, "random");
	if (!args->random_seeds)
		return take_number(args, spec, member);
	args->seed = random_seed();
	return true;
}

static bool take_format(struct arguments *args, const struct option_spec *spec, void *member)
{
	unsigned int allowed = args->command->formats | FORMAT_BIT(TEXT);
	char formats[TEXT_SIZE];

	for (args->format = 0; args->format < COUNT_OF(format_names); args->format++)
		if (allowed & 1u << args->format && !strcmp(optarg, format_names[args->format]))
			return true;
	return refuse_value(args, spec, list_formats(formats, args->command, ""));
}

static bool take_cpus(struct arguments *args, const struct option_spec *spec, void *member)
{
	char *error;

	free(args->cpus.cpus);
	args->cpus = (struct cpu_list){ 0 };
	error = cpus_parse(optarg, &args->cpus);
	if (!error)
		return true;
	usage_error(args, "--cpus: %s", error);
	free(error);
	return false;
}

static bool take_exclude(struct arguments *args, const struct option_spec *spec, void *member)
{
	name_set_add(member, optarg);
	return true;
}

static bool take_known(struct arguments *args, const struct option_spec *spec, void *member)
{
	char *error;

	if (known_issues_add(member, optarg, NULL, &error))
		return true;
	complain("%s", error);
	free(error);
	return false;
}

static bool take_cpu_id(struct arguments *args, const struct option_spec *spec, void *member)
{
	args->cpu_id = args->cpu_id ?: xcalloc(1, sizeof(*args->cpu_id));
	return cpu_id_parse(optarg, args->cpu_id) ||
	       refuse_value(args, spec,
			    "Vendor-FAMILY-MODEL[-STEPPING], such as GenuineIntel-6-55-4 "
			    "(the family in decimal, the rest in hex)");
}

static bool take_pmu(struct arguments *args, const struct option_spec *spec, void *member)
{
	args->pmu = optarg;
	return is_hybrid_pmu(optarg) ||
	       refuse_value(args, spec, "cpu_core, cpu_atom or cpu_lowpower");
}

static bool take_filter(struct arguments *args, const struct option_spec *spec, void *member)
{
	if (!args->filter)
		return take_text(args, spec, member);
	usage_error(args, "give --filter once: KVM takes one list");
	return false;
}

#pragma GCC diagnostic pop

#define INTO(member) offsetof(struct arguments, member)

/* clang-format off */
static const struct option_spec specs[NR_OPTIONS] = {
	[OPTION_CPU_ID] = { "cpu-id", "ID", take_cpu_id, INTO(cpu_id),
		.help = "in a tree of tables, take the table of this CPU and not the host's;\n"
			"such as GenuineIntel-6-55-4 or AuthenticAMD-25-11" },
	[OPTION_PMU] = { "pmu", "NAME", take_pmu, INTO(pmu),
		.help = "for a hybrid CPU, take only cpu_core, cpu_atom or cpu_lowpower" },
	[OPTION_USABLE] = { "usable", NULL, take_flag, INTO(usable),
		.help = "list only the events that a guest can use" },
	[OPTION_AGAINST] = { "against", "OLD", take_text, INTO(against),
		.help = "report only the mistakes that the table OLD does not have too" },
	[OPTION_NO_ADVICE] = { "no-advice", NULL, take_flag, INTO(no_advice),
		.help = "print only the errors" },
	[OPTION_FILTER] = { "filter", "FILE", take_filter, INTO(filter),
		.help = "do not sweep, but check an event filter against the table and in a guest;\n"
			"FILE has 'allow' or 'deny', then one entry a line: a name,\n"
			"0x412e, event=0xc4,mask=0xf0,match=0[,exclude] or fixed1" },
	[OPTION_TESTS] = { "tests", NULL, take_flag, INTO(tests),
		.help = "print one line for each test, with what it proves" },
	[OPTION_FORMAT] = { "format", "FORMAT", take_format, INTO(format), .help = NULL },
	[OPTION_OUTPUT] = { "output", "DIR", take_text, INTO(output),
		.help = "also save the result in DIR, as JSON" },
	[OPTION_VERBOSE] = { "verbose", NULL, take_flag, INTO(verbose),
		.help = "list every case with its measurements, and known bugs in full" },
	[OPTION_REPEAT] = { "repeat", "N", take_number, INTO(repeat), 1, MAX_REPEAT,
		.help = "run each case N times; one that passes only some of them fails as flaky" },
	[OPTION_DURATION] = { "duration", "S", take_seconds, INTO(duration), 0, MAX_DURATION_SECONDS,
		.help = "run all the cases again and again, for S seconds" },
	[OPTION_FAIL_FAST] = { "fail-fast", NULL, take_flag, INTO(fail_fast),
		.help = "stop at the first failure" },
	[OPTION_TIMEOUT] = { "timeout", "S", take_seconds, INTO(timeout), 0, MAX_TIMEOUT_SECONDS,
		.help = "allow S seconds for one run of one case (default 30)" },
	[OPTION_SEED] = { "seed", "N", take_seed, INTO(seed), 0, UINT64_MAX,
		.help = "seed the random tests (default 1); 'random' picks a new seed each round" },
	[OPTION_TRACE] = { "trace", NULL, take_flag, INTO(trace),
		.help = "show all that the VMM and the guest did in each case that fails\n"
			"or hits a known bug; with -v, in every case" },
	[OPTION_STRICT] = { "strict", NULL, take_flag, INTO(policy.strict),
		.help = "count known bugs and blocked cases as failures" },
	[OPTION_ACCEPT_KNOWN] = { "accept-known", NULL, take_flag, INTO(accept_known),
		.help = "accept the regressions that NEW marks as known bugs" },
	[OPTION_KNOWN] = { "known", "FILE", take_known, INTO(known),
		.help = "add your own known issues; may be repeated" },
	[OPTION_BISECT] = { "bisect", NULL, take_flag, INTO(policy.bisect),
		.help = "exit as 'git bisect run' expects, and ignore the built-in known issues" },
	[OPTION_REQUIRE_PMU] = { "require-pmu", NULL, take_flag, INTO(policy.require_pmu),
		.help = "fail, instead of skipping, if guests here have no PMU" },
	[OPTION_EXPECT_KERNEL] = { "expect-kernel", "GLOB", take_text, INTO(expect_kernel),
		.help = "refuse to run unless 'uname -r' matches" },
	[OPTION_THOROUGH] = { "thorough", NULL, take_flag, INTO(thorough),
		.help = "add exhaustive CPUID combinations and long random sequences" },
	[OPTION_INTRUSIVE] = { "intrusive", NULL, take_flag, INTO(intrusive),
		.help = "also run the cases that could disturb the host or another VM" },
	[OPTION_EXCLUDE] = { "exclude", "GLOB", take_exclude, INTO(exclude),
		.help = "leave out the cases that GLOB selects; may be repeated" },
	[OPTION_DRY_RUN] = { "dry-run", NULL, take_flag, INTO(dry_run),
		.help = "only check the arguments, and count the cases" },
	[OPTION_CPUS] = { "cpus", "CPUS", take_cpus, INTO(cpus),
		.help = "repeat the counting tests on these CPUs: all, per-node, or a list (0-3,8)" },
	[OPTION_JOBS] = { "jobs", "N", take_number, INTO(jobs), 1, MAX_JOBS,
		.help = "run N tests at once (default 1, or one for each CPU of --cpus)" },
};
/* clang-format on */

static const char *option_label(char *text, enum option_id id)
{
	const struct option_spec *spec = &specs[id];

	return format_text(text, "%s--%s%s%s", id == OPTION_VERBOSE ? "-v, " : "", spec->name,
			   spec->value_name ? " " : "", spec->value_name ?: "");
}

void print_options_help(const struct command *command, FILE *out)
{
	char label[TEXT_SIZE], formats[TEXT_SIZE];
	int width = 0;

	for (enum option_id id = 0; id < NR_OPTIONS; id++)
		if (command->options[id])
			width = MAX(width, (int)strlen(option_label(label, id)));
	if (width)
		fputc('\n', out);
	for (enum option_id id = 0; id < NR_OPTIONS; id++) {
		const char *help = command->options[id];

		if (!help)
			continue;
		if (!*help)
			help = specs[id].help ?: list_formats(formats, command, " (the default)");
		for (option_label(label, id); *help; *label = '\0') {
			int length = strcspn(help, "\n");

			fprintf(out, "  %-*s  %.*s\n", width, label, length, help);
			help += length + !!help[length];
		}
	}
}

/* --bisect changes the exit status for a bad option, even for one that comes before it. */
static bool has_bisect_option(int argc, char **argv)
{
	/* getopt_long() takes any abbreviation that is not ambiguous. */
	for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
		if (strlen(argv[i]) > strlen("--") &&
		    !strncmp(argv[i], "--bisect", strlen(argv[i])))
			return true;
	return false;
}

/* @found is what getopt_long() returned, and @word is the argument that it last read. */
static bool take_option(struct arguments *args, int found, const char *word)
{
	if (found == 'v')
		found = FIRST_LONG_OPTION + OPTION_VERBOSE;
	if (found >= FIRST_LONG_OPTION) {
		const struct option_spec *spec = &specs[found - FIRST_LONG_OPTION];

		return spec->take(args, spec, (char *)args + spec->offset);
	}
	if (found == ':')
		usage_error(args, "%s needs a value", word);
	else if (optopt && strncmp(word, "--", 2) != 0)
		usage_error(args, "unknown option -%c", optopt);
	else
		usage_error(args, "unknown option %s", word);
	return false;
}

bool arguments_parse(struct arguments *args, const struct command *command, int argc, char **argv)
{
	const char *short_options = command->options[OPTION_VERBOSE] ? ":v" : ":";
	struct option long_options[NR_OPTIONS + 1] = { 0 }, *next = long_options;
	int found;

	*args = (struct arguments){
		.command = command,
		.seed = DEFAULT_SEED,
		.timeout = DEFAULT_TIMEOUT,
		.policy.bisect = command->options[OPTION_BISECT] && has_bisect_option(argc, argv),
	};
	for (enum option_id id = 0; id < NR_OPTIONS; id++)
		if (command->options[id])
			*next++ = (struct option){
				.name = specs[id].name,
				.has_arg = specs[id].value_name ? required_argument : no_argument,
				.val = FIRST_LONG_OPTION + id,
			};
	while ((found = getopt_long(argc, argv, short_options, long_options, NULL)) >= 0)
		if (!take_option(args, found, argv[optind - 1]))
			return false;
	args->operands = argv + optind;
	args->nr_operands = argc - optind;

	if (args->duration && args->repeat)
		usage_error(args, "give --duration or --repeat, not both");
	else if (args->nr_operands && !command->max_operands)
		usage_error(args, "unexpected argument '%s'", args->operands[0]);
	else if (args->nr_operands < command->min_operands ||
		 args->nr_operands > command->max_operands)
		usage_error(args, "%s", command->operand_error);
	else
		return true;
	return false;
}

void arguments_free(struct arguments *args)
{
	known_issues_free(&args->known);
	name_set_free(&args->exclude);
	free(args->cpus.cpus);
	free(args->cpu_id);
}
