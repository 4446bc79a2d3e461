// SPDX-License-Identifier: GPL-2.0-only
/* "vpmu-check explain": describes a test, an event, a term, an erratum, an MSR or a KVM function.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "case/plan.h"
#include "case/try_state.h"
#include "cli/options.h"
#include "pmu/explain.h"
#include "pmu/msr_names.h"
#include "report/console.h"
#include "util/exit_status.h"
#include "util/names.h"
#include "util/pool.h"

#define INDENT	    2
#define NAMES_WIDTH 600

static void print_title(const struct console *console, const char *title)
{
	console_put(console, COLOUR_BOLD, title);
	fputc('\n', console->out);
}

static void print_text(const struct console *console, const char *title, const char *text)
{
	print_title(console, title);
	fprintf(console->out, "%*s", INDENT, "");
	console_paragraph(console, INDENT, text);
}

static const struct host *this_host(void)
{
	static struct host host;
	static bool is_read;

	if (!is_read)
		host_read(&host);
	is_read = true;
	return &host;
}

/* A line for each test that the globs in @cases reach, whichever vendor it is for. */
static void print_coverage(const struct console *console, const char *cases)
{
	char *copy = xstrdup(cases), *rest = *cases ? copy : NULL;
	const char *label = "cases";

	if (!rest)
		console_field(console, INDENT, label, "none touches it");
	while (rest) {
		char *glob = strsep(&rest, " ");
		struct plan plan;

		plan_select(&plan, this_host(), &(struct selection){ &glob, 1, false });
		for (size_t i = 0; i < plan.count; i += plan_test_length(&plan, i), label = "") {
			const struct test *test = plan.cases[i].test;

			console_field(console, INDENT, label,
				      TEXT("%s: %s",
					   strlen(glob) > strlen(test->name) ? glob : test->name,
					   test->proves));
		}
	}
	free(copy);
}

static bool explain_register(const struct console *console, const char *name)
{
	const struct msr_range *topic;
	unsigned int index;
	uint32_t msr;

	if (!msr_parse(name, &msr))
		return false;
	topic = msr_find(msr, &index);
	print_text(console, msr_name(msr).text, topic->description);
	if (msr_counter(msr).bit < NR_COUNTER_BITS)
		console_field(console, INDENT, "counter", msr_counter(msr).name);
	if (*topic->manual_names)
		console_field(console, INDENT, "also",
			      TEXT("%s%s", topic->manual_names,
				   index ? ", for the first MSR of this series" : ""));
	print_coverage(console, topic->cases);
	return true;
}

/* Whether @function, with or without its parentheses, is one that @test is aimed at. */
static bool is_aimed_at(const struct test *test, const char *function)
{
	return test->aimed_at && strstr(TEXT(" %s", test->aimed_at),
					TEXT(" %.*s()", (int)strcspn(function, "("), function));
}

static bool explain_function(const struct console *console, const char *name)
{
	size_t count, found = 0;
	const struct test **tests = all_tests(&count);

	for (size_t i = 0; i < count; i++) {
		if (!is_aimed_at(tests[i], name))
			continue;
		if (!found)
			print_text(console, name,
				   "A function of KVM's, in Linux 6.12's arch/x86/kvm.");
		console_field(console, INDENT, found++ ? "" : "cases",
			      TEXT("%s: %s", tests[i]->name, tests[i]->proves));
	}
	free(tests);
	return found;
}

static bool explain_term(const struct console *console, const char *name)
{
	for (const struct topic *term = terms; term->name; term++) {
		if (!strcasecmp(term->name, name)) {
			print_text(console, term->name, term->text);
			if (term->cases)
				print_coverage(console, term->cases);
			return true;
		}
	}
	return false;
}

static bool explain_erratum(const struct console *console, const char *name)
{
	for (const struct erratum *e = errata; e < errata + nr_errata; e++) {
		if (strcasecmp(e->name, name) != 0)
			continue;
		print_text(console, e->name, e->description);
		if (e->kind != ERRATUM_UNRELIABLE)
			console_field(console, INDENT, "allowed",
				      TEXT("%u to %u events for each %s", e->min, e->max,
					   erratum_occasion(e->kind)));
		return true;
	}
	return false;
}

static const char *describe_code(char *text, uint64_t code)
{
	if (!code)
		return "no such event";
	return format_text(text, "event 0x%02" PRIx64 ", unit mask 0x%02" PRIx64,
			   code & ARCH_PERFMON_EVENTSEL_EVENT,
			   (code & ARCH_PERFMON_EVENTSEL_UMASK) >> EVENTSEL_UMASK_SHIFT);
}

static const char *describe_fixed(char *text, enum event_id event)
{
	for_each_counter(c, LOW_BITS(MAX_FIXED_COUNTERS) << INTEL_PMC_IDX_FIXED)
		if (fixed_counter_event(c) == event)
			return format_text(text, "; or fixed counter %u", c.index);
	return "";
}

static void print_event(const struct console *console, enum event_id event)
{
	const struct event_topic *topic = &event_topics[event];
	char code[TEXT_SIZE], fixed[TEXT_SIZE];

	print_title(console, arch_events[event].name);
	console_field(console, INDENT, "counts", topic->counts);
	console_field(console, INDENT, "omits", topic->excludes);
	console_field(console, INDENT, "asserted", topic->bounds);
	console_field(console, INDENT, "Intel",
		      TEXT("%s%s", describe_code(code, arch_events[event].intel),
			   describe_fixed(fixed, event)));
	console_field(console, INDENT, "AMD", describe_code(code, arch_events[event].amd));
}

/* Both vendors' tests, whatever this host is. */
static void name_tests_in_area(const struct console *console, const char *area)
{
	size_t count;
	const struct test **tests = all_tests(&count);
	const char *label = "tests";

	for (size_t i = 0; i < count; i++) {
		if (!glob_selects(area, tests[i]->name))
			continue;
		console_field(console, INDENT, label,
			      TEXT("%s: %s", tests[i]->name, tests[i]->proves));
		label = "";
	}
	free(tests);
}

static bool explain_event(const struct console *console, const char *name)
{
	for (enum event_id event = 0; event < NR_EVENTS; event++) {
		if (!strcasecmp(arch_events[event].name, name)) {
			print_event(console, event);
			name_tests_in_area(console, arch_events[event].name);
			return true;
		}
	}
	return false;
}

static void print_test(const struct console *console, const struct planned_case *cases,
		       size_t count)
{
	const struct test *test = cases->test;
	char **names = xcalloc(count, sizeof(*names));

	for (size_t i = 0; i < count; i++)
		names[i] = cases[i].name;
	print_title(console, test->name);
	console_field(console, INDENT, "proves", test->proves);
	console_field(console, INDENT, "rule", test->rule);
	if (test->aimed_at)
		console_field(console, INDENT, "aimed at", test->aimed_at);
	console_field(console, INDENT, "source", pool_text(source_text(test_source(test))));
	if (test->vendor != VENDOR_ANY)
		console_field(console, INDENT, "vendor", vendor_name(test->vendor));
	if (test->similar_fixes)
		console_field(console, INDENT, "similar",
			      pool_printf("%.*s", (int)strlen(test->similar_fixes) - 1,
					  test->similar_fixes));
	console_field(console, INDENT, "cases", pool_text(fold_names(names, count, NAMES_WIDTH)));
	free(names);
}

static bool explain_tests(const struct console *console, char *glob)
{
	struct plan plan;
	bool found = !plan_select(&plan, this_host(), &(struct selection){ &glob, 1, false });

	for (size_t first = 0, count; first < plan.count; first += count) {
		count = plan_test_length(&plan, first);
		if (first)
			fputc('\n', console->out);
		print_test(console, plan.cases + first, count);
	}
	return found;
}

static void list_topics(void)
{
	fputs("Tests:  any name or glob from 'vpmu-check list'\nEvents:", stdout);
	for (enum event_id event = 0; event < NR_EVENTS; event++)
		printf(" %s", arch_events[event].name);
	fputs("\nTerms: ", stdout);
	for (const struct topic *term = terms; term->name; term++)
		printf(" %s", term->name);
	fputs("\nErrata:", stdout);
	for (size_t i = 0; i < nr_errata; i++)
		printf(" %s", errata[i].name);
	fputs("\nMSRs:  ", stdout);
	for (size_t i = 0; i < nr_msr_ranges; i++)
		printf(" %s", msr_ranges[i].name);
	putchar('\n');
}

static int explain_main(struct arguments *args)
{
	struct console console = console_open(stdout);

	if (!args->nr_operands)
		list_topics();
	for (size_t i = 0; i < args->nr_operands; i++) {
		char *name = args->operands[i];

		if (i)
			putchar('\n');
		if (!explain_event(&console, name) && !explain_term(&console, name) &&
		    !explain_erratum(&console, name) && !explain_tests(&console, name) &&
		    !explain_register(&console, name) && !explain_function(&console, name))
			return usage_error(
				args,
				"'%s' is no test, event, term, erratum or MSR that the suite knows; 'vpmu-check explain' names them",
				name);
	}
	return EXIT_PASSED;
}

const struct command explain_command = {
	.name = "explain",
	.summary = "say what a test, an event, an MSR or a term means",
	.synopsis = "[NAME...]",
	.description =
		"For a test, a case or a glob: what it proves, where the rule comes from, the functions\n"
		"of KVM that it is aimed at, and kernel commits that fixed bugs of its kind.\n"
		"\n"
		"For an MSR (0x38d, MSR_CORE_PERF_GLOBAL_CTRL, IA32_PERFEVTSEL3), a term (nmi, pebs,\n"
		"blocked), an architectural event, an erratum or one of those functions: what it is,\n"
		"and which cases cover it. With no NAME, lists them. KVM is not needed.\n",
	.max_operands = UNLIMITED_OPERANDS,
	.main = explain_main,
};
