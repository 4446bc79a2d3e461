// SPDX-License-Identifier: GPL-2.0-only
#include "report/reporter.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "report/format.h"
#include "report/junit.h"
#include "results/json_output.h"
#include "vpmu/util.h"

static void end_json(struct reporter *reporter, const struct run_result *run)
{
	result_write_json(run, reporter->out);
}

static void end_junit(struct reporter *reporter, const struct run_result *run)
{
	junit_begin(reporter->out);
	junit_add_run(reporter->out, run->host.hostname ?: "host", run, &reporter->options);
	junit_end(reporter->out);
}

static const struct output_format json_format = { .name = "json", .end = end_json };
static const struct output_format junit_format = { .name = "junit", .end = end_junit };

static const struct output_format *const formats[] = {
	[FORMAT_TEXT] = &text_format,
	[FORMAT_KTAP] = &ktap_format,
	[FORMAT_JSON] = &json_format,
	[FORMAT_JUNIT] = &junit_format,
};

struct reporter *reporter_create(const struct reporter_options *options, FILE *out)
{
	struct reporter *reporter = xcalloc(1, sizeof(*reporter));

	reporter->options = *options;
	reporter->out = out;
	reporter->console = console_open(out);
	return reporter;
}

void reporter_free(struct reporter *reporter)
{
	if (reporter)
		name_set_free(&reporter->names);
	free(reporter);
}

static int flush(struct reporter *reporter)
{
	if ((fflush(reporter->out) || ferror(reporter->out)) && !reporter->error)
		reporter->error = -(errno ?: EIO);
	return reporter->error;
}

int reporter_begin(struct reporter *reporter, const struct run_result *run, size_t nr_planned)
{
	const struct output_format *format = formats[reporter->options.format];

	reporter->nr_planned = nr_planned;
	reporter->untestable = run->untestable;
	if (format->begin)
		format->begin(reporter, run);
	return flush(reporter);
}

int reporter_case(struct reporter *reporter, const struct case_result *c)
{
	const struct output_format *format = formats[reporter->options.format];

	reporter->nr_done++;
	reporter->nr_failed += case_is_failure(c, &reporter->options.policy);
	if (format->add_case)
		format->add_case(reporter, c);
	return flush(reporter);
}

int reporter_end(struct reporter *reporter, const struct run_result *run)
{
	struct run_result with_plan = *run;

	with_plan.nr_planned = reporter->nr_planned;
	formats[reporter->options.format]->end(reporter, &with_plan);
	return flush(reporter);
}

int reporter_replay(const struct reporter_options *options, const struct run_result *run, FILE *out)
{
	struct reporter *reporter = reporter_create(options, out);
	bool cut_short = !run->complete && run->nr_planned > run->nr_cases;
	int error = reporter_begin(reporter, run, cut_short ? run->nr_planned : run->nr_cases);

	for (size_t i = 0; i < run->nr_cases && !error; i++)
		error = reporter_case(reporter, &run->cases[i]);
	if (!error)
		error = reporter_end(reporter, run);
	reporter_free(reporter);
	return error;
}
