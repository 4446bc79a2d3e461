// SPDX-License-Identifier: GPL-2.0-only
#include "output/describe.h"

#include <stdlib.h>
#include <string.h>

#include "util/buffer.h"
#include "util/escape.h"
#include "vpmu/util.h"

/* People paste this line, so a saved result may choose its arguments and nothing more. */
static const char *saved_command(const struct case_result *c)
{
	static const char program[] = "vpmu-check ";

	if (c->command && !strncmp(c->command, program, strlen(program)) &&
	    is_shell_words(c->command))
		return c->command;
	return "vpmu-check run";
}

static char *rerun_line(const struct case_result *c, const char *command)
{
	char *words = xstrdup(c->rerun ?: c->name), *rest = words;
	struct buffer buffer;

	fputs(command ?: saved_command(c), buffer_open(&buffer));
	for (const char *word; (word = strsep(&rest, c->rerun ? " " : ""));) {
		char *quoted = shell_word(word);

		if (*word)
			fprintf(buffer.file, " %s", quoted);
		free(quoted);
	}
	free(words);
	return buffer_close(&buffer);
}

void details_add(struct details *details, const char *label, char *text)
{
	if (!text || !*text) {
		free(text);
		return;
	}
	details->lines[details->count].label = label;
	details->lines[details->count++].text = text;
}

struct details describe_case(const struct case_result *c, const char *rerun_command)
{
	bool wrong = case_is_flaky(c) || (c->status != STATUS_PASS && c->status != STATUS_SKIP);
	struct details details = {};

	details_add(&details, "expected", xstrdup(c->expected));
	details_add(&details, "observed", xstrdup(c->observed));
	if (wrong)
		details_add(&details, "where", xstrdup(c->where));
	if (case_is_flaky(c))
		details_add(&details, "flaky",
			    xasprintf("passed %u of %u runs", c->passes, c->runs));
	details_add(&details, "reason", xstrdup(c->reason));
	details_add(&details, "note", xstrdup(c->note));
	if (wrong && (c->status == STATUS_FAIL || c->status == STATUS_TIMEOUT))
		details_add(&details, "like", xstrdup(c->like));
	if (wrong)
		details_add(&details, "rerun", rerun_line(c, rerun_command));
	return details;
}

void details_free(struct details *details)
{
	while (details->count)
		free(details->lines[--details->count].text);
}

char *describe_outcome(const struct case_result *c)
{
	bool reason_first = c->status == STATUS_KNOWN || c->status == STATUS_BLOCKED;

	if (c->expected && c->observed && !(reason_first && c->reason))
		return xasprintf("expected %s; observed %s", c->expected, c->observed);
	if (case_is_flaky(c) && !c->reason && !c->observed)
		return xasprintf("passed %u of %u runs", c->passes, c->runs);
	return xstrdup(c->reason ?: c->observed ?: status_name(c->status));
}

const char *case_label(const struct case_result *c)
{
	static const char *const labels[NR_STATUSES] = {
		[STATUS_PASS] = "PASS",	      [STATUS_FAIL] = "FAIL",
		[STATUS_SKIP] = "SKIP",	      [STATUS_KNOWN] = "KNOWN",
		[STATUS_BLOCKED] = "BLOCKED", [STATUS_ERROR] = "ERROR",
		[STATUS_TIMEOUT] = "TIMEOUT",
	};

	if (case_is_flaky(c) && (c->status == STATUS_PASS || c->status == STATUS_FAIL))
		return "FLAKY";
	return labels[c->status];
}

char *describe_cpu(const struct host_summary *host)
{
	return xasprintf("%s (family 0x%x, model 0x%x, stepping %u)",
			 host->cpu_name	      ?:
				 host->vendor ?:
						"unknown",
			 host->family, host->model, host->stepping);
}

char *describe_kernel(const struct host_summary *host)
{
	const char *release = host->kernel_release ?: "unknown";

	if (host->kernel_version && !strstr(release, host->kernel_version))
		return xasprintf("%s (%s)", release, host->kernel_version);
	return xstrdup(release);
}

char *describe_pmu(const struct pmu_summary *pmu)
{
	struct buffer buffer;

	if (!pmu->version)
		return xstrdup("none");
	fprintf(buffer_open(&buffer), "version %u, %u general counter%s of %u bits", pmu->version,
		pmu->gp_counters, plural(pmu->gp_counters), pmu->gp_width);
	if (pmu->fixed_counters)
		fprintf(buffer.file, ", %u fixed of %u bits", pmu->fixed_counters,
			pmu->fixed_width);
	return buffer_close(&buffer);
}

char *describe_counts(const struct status_counts *counts)
{
	static const struct {
		enum status status;
		const char *word;
	} parts[] = {
		{ STATUS_FAIL, "failed" },     { STATUS_TIMEOUT, "timed out" },
		{ STATUS_ERROR, "in error" },  { STATUS_KNOWN, "known" },
		{ STATUS_BLOCKED, "blocked" }, { STATUS_SKIP, "skipped" },
	};
	struct buffer buffer;

	fprintf(buffer_open(&buffer), "%zu passed", counts->of[STATUS_PASS]);
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (counts->of[parts[i].status])
			fprintf(buffer.file, ", %zu %s", counts->of[parts[i].status],
				parts[i].word);
	if (counts->flaky)
		fprintf(buffer.file, "; %zu flaky", counts->flaky);
	return buffer_close(&buffer);
}

char *describe_interruption(const struct run_result *run)
{
	if (run->absent)
		return xstrdup(run->absent);
	if (run->nr_planned > run->nr_cases)
		return xasprintf("interrupted after %zu of %zu cases", run->nr_cases,
				 run->nr_planned);
	return xasprintf("interrupted after %zu case%s", run->nr_cases, plural(run->nr_cases));
}
