// SPDX-License-Identifier: GPL-2.0-only
/* Made-up results, and assertions on text, for the unit tests. */
#include "sample_results.h"

#include <string.h>

#include "util/buffer.h"
#include "vpmu/util.h"

struct run_result sample_run(void)
{
	return (struct run_result){
		.complete = true,
		.host.hostname = xstrdup("node1"),
		.host.vendor = xstrdup("intel"),
		.host.kernel_version = xstrdup("6.1.95"),
	};
}

struct case_result *sample_add_case(struct run_result *run, const struct case_result *c)
{
	struct case_result copy = case_result_copy(c);

	return run_result_add_case(run, &copy);
}

void sample_add_evidence(struct run_result *run)
{
	struct measurement measurements[] = {
		{ "count.branches", "branches", 16, 15, 15, 0, 0, 0, 0 },
		{ "pmi.skid", "branches", -3, INT64_MIN, 40, 5, -4, 2, 9 },
		{ "wide", NULL, INT64_MAX - 1, INT64_MIN + 1, INT64_MAX, 0, 0, 0, 0 },
	};
	struct named_value values[] = { { "observed", 16 }, { "bits", (UINT64_C(1) << 53) + 1 } };
	struct named_value allowance = { "amd-vmrun", 2 };
	struct case_result discarded = { .check = "pmi.count",
					 .source = "x86/b.c:7",
					 .expected = "one PMI",
					 .observed = "two PMIs",
					 .reason = "an extra VM exit" };

	ADD_CASE(run, .name = "evidence.failed", .status = STATUS_FAIL, .expected = "15 branches",
		 .observed = "16", .source = "x86/a.c:118", .check = "count.branches#2",
		 .values = values, .nr_values = COUNT_OF(values), .measurements = measurements,
		 .nr_measurements = 1, .tries = 1, .trace = "KVM_RUN\n  wrmsr <0x38f> \"1\"\n");
	ADD_CASE(run, .name = "evidence.measured", .measurements = measurements + 1,
		 .nr_measurements = 2, .allowances = &allowance, .nr_allowances = 1, .tries = 1);
	ADD_CASE(run, .name = "evidence.retried", .tries = 2, .discarded = &discarded,
		 .nr_discarded = 1);
	ADD_CASE(run, .name = "evidence.doubtful", .tries = 4, .doubt = "an SMI in every try");
}

int replay_into(const struct reporter_options *options, const struct run_result *run, FILE *out)
{
	FILE *saved = stdout;
	int error;

	stdout = out;
	console_init();
	error = reporter_replay(options, run);
	stdout = saved;
	return error;
}

char *sample_output(const struct run_result *run, const struct reporter_options *options)
{
	struct buffer buffer;

	assert_int_equal(replay_into(options, run, buffer_open(&buffer)), 0);
	return buffer_close(&buffer);
}

size_t count_occurrences(const char *text, const char *part)
{
	size_t count = 0;

	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

void assert_has_text(const char *text, const char *part)
{
	if (!text || !strstr(text, part))
		fail_msg("no \"%s\" in:\n%s", part, text ?: "(null)");
}

void assert_lacks_text(const char *text, const char *part)
{
	if (strstr(text, part))
		fail_msg("\"%s\" in:\n%s", part, text);
}
