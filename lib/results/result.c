// SPDX-License-Identifier: GPL-2.0-only
#include "results/result.h"

#include <stdlib.h>
#include <string.h>

#include "results/schema.h"
#include "util/array.h"
#include "vpmu/util.h"

static const char *const status_names[NR_STATUSES] = {
	[STATUS_PASS] = "pass",	      [STATUS_FAIL] = "fail",	    [STATUS_SKIP] = "skip",
	[STATUS_KNOWN] = "known",     [STATUS_BLOCKED] = "blocked", [STATUS_ERROR] = "error",
	[STATUS_TIMEOUT] = "timeout",
};

const char *status_name(enum status status)
{
	return status_names[status];
}

bool status_parse(const char *name, enum status *status)
{
	for (enum status s = 0; s < NR_STATUSES; s++) {
		if (!strcmp(name, status_names[s])) {
			*status = s;
			return true;
		}
	}
	return false;
}

bool case_is_flaky(const struct case_result *c)
{
	return c->passes > 0 && c->passes < c->runs;
}

struct status_counts run_result_count(const struct run_result *run)
{
	struct status_counts counts = { .total = run->nr_cases };

	for (size_t i = 0; i < run->nr_cases; i++) {
		counts.of[run->cases[i].status]++;
		counts.flaky += case_is_flaky(&run->cases[i]);
	}
	return counts;
}

struct case_result case_result_copy(const struct case_result *c)
{
	struct case_result copy = *c;

	for (size_t i = 0; i < nr_case_texts; i++)
		*text_slot(&copy, &case_texts[i]) = xstrdup(text_of(c, &case_texts[i]));
	return copy;
}

void case_result_free(struct case_result *c)
{
	for (size_t i = 0; i < nr_case_texts; i++)
		free(*text_slot(c, &case_texts[i]));
	*c = (struct case_result){};
}

void host_summary_add_setting(struct host_summary *host, const char *name, const char *value)
{
	host->settings = grow_array(host->settings, host->nr_settings, sizeof(*host->settings));
	host->settings[host->nr_settings++] =
		(struct host_setting){ .name = xstrdup(name), .value = xstrdup(value) };
}

void host_summary_free(struct host_summary *host)
{
	free(host->hostname);
	free(host->vendor);
	free(host->cpu_name);
	free(host->microcode);
	free(host->kernel_release);
	free(host->kernel_build);
	free(host->kernel_version);
	for (size_t i = 0; i < host->nr_settings; i++) {
		free(host->settings[i].name);
		free(host->settings[i].value);
	}
	free(host->settings);
	free(host->hardware.events);
	free(host->virtual.events);
	*host = (struct host_summary){};
}

struct case_result *run_result_add_case(struct run_result *run, const struct case_result *c)
{
	run->cases = grow_array(run->cases, run->nr_cases, sizeof(*run->cases));
	run->cases[run->nr_cases] = *c;
	return &run->cases[run->nr_cases++];
}

void run_result_add_notice(struct run_result *run, char *notice)
{
	run->notices = grow_array(run->notices, run->nr_notices, sizeof(*run->notices));
	run->notices[run->nr_notices++] = notice;
}

void run_result_free(struct run_result *run)
{
	free(run->suite_version);
	free(run->started);
	free(run->untestable);
	free(run->remedy);
	free(run->absent);
	for (size_t i = 0; i < run->nr_notices; i++)
		free(run->notices[i]);
	free(run->notices);
	host_summary_free(&run->host);
	for (size_t i = 0; i < run->nr_cases; i++)
		case_result_free(&run->cases[i]);
	free(run->cases);
	*run = (struct run_result){};
}
