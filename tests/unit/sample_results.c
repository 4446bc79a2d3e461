// SPDX-License-Identifier: GPL-2.0-only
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

char *sample_output(const struct run_result *run, const struct reporter_options *options)
{
	struct buffer buffer;

	assert_int_equal(reporter_replay(options, run, buffer_open(&buffer)), 0);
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
