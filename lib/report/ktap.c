// SPDX-License-Identifier: GPL-2.0-only
/* KTAP that kunit's parser, prove and LAVA all read alike: docs/using/formats.md gives the rules.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "report/describe.h"
#include "report/format.h"
#include "util/escape.h"
#include "vpmu/util.h"

/* LAVA finds "ok 3" anywhere in a line, even in "took 3 ms". */
static void defuse_results(char *text)
{
	for (char *ok = text; (ok = strstr(ok, "ok ")); ok++)
		if (isdigit((unsigned char)ok[2 + strspn(ok + 2, " ")]))
			ok[2] = '_';
}

/* kunit's parser stops reading wherever it finds one of these. */
static void defuse_endings(char *text)
{
	static const char *const endings[] = {
		"List of all partitions:",
		"Kernel panic - not syncing: VFS:",
		"reboot: System halted",
	};

	for (size_t i = 0; i < COUNT_OF(endings); i++)
		for (char *found; (found = strstr(text, endings[i]));)
			*strchr(found, ' ') = '_';
}

static void put_diagnostic(FILE *out, const char *label, const char *text)
{
	char *clean = printable(text), *rest = clean;

	defuse_results(clean);
	defuse_endings(clean);
	for (const char *line; (line = strsep(&rest, "\n"));)
		fprintf(out, "# %s: %s\n", label, line);
	free(clean);
}

static void put_owned_diagnostic(FILE *out, const char *label, char *text)
{
	put_diagnostic(out, label, text);
	free(text);
}

static void begin(struct reporter *reporter, const struct run_result *run)
{
	FILE *out = reporter->out;

	fprintf(out, "KTAP version 1\n1..%zu\n", reporter->nr_planned);
	put_diagnostic(out, "host", run->host.hostname);
	put_owned_diagnostic(out, "cpu", describe_cpu(&run->host));
	put_owned_diagnostic(out, "kernel", describe_kernel(&run->host));
	if (reporter->options.is_native)
		put_owned_diagnostic(out, "PMU", describe_pmu(&run->host.hardware));
	else
		put_owned_diagnostic(out, "guest PMU", describe_guest_pmu(&run->host));
	if (run->host.nr_biases)
		put_owned_diagnostic(out, "counts", describe_biases(&run->host));
	if (run->untestable)
		put_diagnostic(out, "nothing could be tested", run->untestable);
	if (run->untestable && run->remedy)
		put_diagnostic(out, "remedy", run->remedy);
}

static void replace_all(char *text, char from, char to)
{
	while ((text = strchr(text, from)))
		*text++ = to;
}

/* A name of [a-z0-9_.-] that stays unique when LAVA turns each "." into "_". */
static char *safe_name(struct reporter *reporter, const char *name)
{
	char *safe = xstrdup(name);

	for (char *c = safe; *c; c++)
		*c = isalnum((unsigned char)*c) || strchr(".-", *c) ? tolower(*c) : '_';
	for (;;) {
		size_t nr_seen = reporter->names.count;
		char *flat = xstrdup(safe), *numbered;
		bool is_new;

		replace_all(flat, '.', '_');
		is_new = name_set_add(&reporter->names, flat) == nr_seen;
		free(flat);
		if (is_new)
			return safe;
		numbered = xasprintf("%s-%zu", safe, reporter->nr_done);
		free(safe);
		safe = numbered;
	}
}

static void put_details(const struct reporter *reporter, const struct case_result *c)
{
	struct details details =
		describe_case(c, reporter->options.rerun_command, reporter->options.verbose);

	if (c->status != STATUS_PASS && c->status != STATUS_SKIP) {
		put_diagnostic(reporter->out, "status", status_name(c->status));
		if (c->proves)
			put_diagnostic(reporter->out, "test", c->proves);
	}
	for (size_t i = 0; i < details.count; i++)
		put_diagnostic(reporter->out, details.lines[i].label, details.lines[i].text);
	details_free(&details);
}

static void add_case(struct reporter *reporter, const struct case_result *c)
{
	bool bad = case_is_failure(c, &reporter->options.policy) || c->status == STATUS_ERROR;
	char *name = safe_name(reporter, c->name);

	if (!reporter->untestable || c->status != STATUS_SKIP)
		put_details(reporter, c);
	/* Known and blocked cases proved nothing, and SKIP is the one directive that all read. */
	fprintf(reporter->out, "%s %zu %s%s\n", bad ? "not ok" : "ok", reporter->nr_done, name,
		bad || c->status == STATUS_PASS ? "" : " # SKIP");
	free(name);
}

static void put_hint(const struct reporter *reporter, const struct run_result *run)
{
	char *steps = NULL;

	for (size_t i = 0; i < run->nr_cases && !steps; i++)
		if (case_is_failure(&run->cases[i], &reporter->options.policy))
			steps = describe_next_steps(&run->cases[i],
						    reporter->options.rerun_command);
	if (steps)
		put_owned_diagnostic(reporter->out, "hint", steps);
}

static void end(struct reporter *reporter, const struct run_result *run)
{
	struct status_counts counts = run_result_count(run);

	for (size_t i = 0; i < run->nr_notices; i++)
		put_diagnostic(reporter->out, "notice", run->notices[i]);
	put_hint(reporter, run);
	put_owned_diagnostic(reporter->out, "totals", describe_counts(&counts));
	put_diagnostic(reporter->out, "verdict",
		       verdict_name(run_verdict(run, &reporter->options.policy)));
	if (!run->complete) {
		char *interruption = describe_interruption(run);

		defuse_results(interruption);
		fputs("Bail out! ", reporter->out);
		put_line_text(reporter->out, interruption);
		fputc('\n', reporter->out);
		free(interruption);
	}
}

const struct output_format ktap_format = {
	.name = "ktap",
	.begin = begin,
	.add_case = add_case,
	.end = end,
};
