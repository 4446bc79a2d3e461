// SPDX-License-Identifier: GPL-2.0-only
#include "report/describe.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "report/evidence.h"
#include "results/judge.h"
#include "util/buffer.h"
#include "util/escape.h"
#include "vpmu/util.h"

#define RUN_COMMAND "vpmu-check run"

/* People paste this line, so a saved result may choose its arguments and nothing more. */
static const char *saved_command(const struct case_result *c)
{
	static const char program[] = "vpmu-check ";

	if (c->command && !strncmp(c->command, program, strlen(program)) &&
	    is_shell_words(c->command))
		return c->command;
	return RUN_COMMAND;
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

char *describe_next_steps(const struct case_result *c, const char *rerun_command)
{
	char *trace, *reproduce, *text;

	/* Other subcommands make up their own cases, which "run" and "reproduce" do not know. */
	if (strcmp(rerun_command ?: saved_command(c), RUN_COMMAND) != 0 ||
	    c->status == STATUS_BLOCKED)
		return NULL;
	trace = rerun_line(c, RUN_COMMAND " --trace");
	if (c->noise) {
		text = xasprintf("%s   # all that the VMM and the guest did in a try that failed",
				 trace);
		free(trace);
		return text;
	}
	reproduce = rerun_line(c, "vpmu-check reproduce");
	text = xasprintf("%s   # all that the VMM and the guest did\n"
			 "%s   # a C program that shows the failure",
			 trace, reproduce);
	free(trace);
	free(reproduce);
	return text;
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

void details_add_tries(struct details *details, const struct case_result *c)
{
	if (case_is_flaky(c))
		details_add(details, "rate",
			    xasprintf("intermittent: it failed %u of %u runs", c->runs - c->passes,
				      c->runs));
	details_add(details, "noise", xstrdup(c->noise));
	if (c->tries > 1 && c->tries > c->runs)
		details_add(details, "tries", xasprintf("%u", c->tries));
	if (c->nr_discarded)
		details_add(details, "discarded", describe_discarded(c));
	details_add(details, "in doubt", xstrdup(c->doubt));
}

static char *without_last_newline(const char *text)
{
	size_t length = strlen(text);

	return xasprintf("%.*s", (int)(length - (length && text[length - 1] == '\n')), text);
}

static bool went_wrong(const struct case_result *c)
{
	return case_is_flaky(c) || (c->status != STATUS_PASS && c->status != STATUS_SKIP);
}

bool shows_trace(const struct case_result *c, bool verbose)
{
	return c->trace && (verbose || went_wrong(c));
}

struct details describe_case(const struct case_result *c, const char *rerun_command, bool verbose)
{
	bool wrong = went_wrong(c);
	struct details details = {};

	details_add(&details, "expected", xstrdup(c->expected));
	details_add(&details, "observed", xstrdup(c->observed));
	if (wrong) {
		details_add(&details, "blame", describe_blame(c));
		details_add(&details, "cause", xstrdup(c->cause));
		details_add(&details, "where", xstrdup(c->where));
		details_add(&details, "source", xstrdup(c->source));
		details_add(&details, "check", xstrdup(c->check));
	}
	if (wrong && verbose)
		details_add(&details, "values", describe_values(c));
	if (verbose) {
		details_add(&details, "measured", describe_measurements(c));
		details_add(&details, "allowed", describe_allowances(c));
	}
	if (wrong || verbose || c->doubt)
		details_add_tries(&details, c);
	details_add(&details, "issue", xstrdup(c->title));
	details_add(&details, "reason", xstrdup(c->reason));
	details_add(&details, "severity", xstrdup(c->severity));
	details_add(&details, "affects", xstrdup(c->affects));
	details_add(&details, "advice", xstrdup(c->advice));
	details_add(&details, "note", xstrdup(c->note));
	if (c->status == STATUS_FAIL || c->status == STATUS_TIMEOUT)
		details_add(&details, "like", xstrdup(c->similar_fixes));
	if (wrong)
		details_add(&details, "rerun", rerun_line(c, rerun_command));
	if (c->kernel_log)
		details_add(&details, "log", without_last_newline(c->kernel_log));
	if (shows_trace(c, verbose))
		details_add(&details, "trace", without_last_newline(c->trace));
	return details;
}

void details_free(struct details *details)
{
	while (details->count)
		free(details->lines[--details->count].text);
}

char *describe_outcome(const struct case_result *c)
{
	bool reason_first = c->status != STATUS_FAIL && c->status != STATUS_TIMEOUT;

	if (case_passed(c) && c->doubt)
		return xstrdup(c->doubt);
	if (case_passed(c) && c->nr_discarded)
		return xasprintf("passed after a try had failed: %s",
				 c->discarded->reason ?: "no reason was given");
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

	return case_rank(c) == RANK_FLAKY ? "FLAKY" : labels[c->status];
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

	if (host->kvm_version && host->kvm_version_below)
		return xasprintf("%s (with a KVM from %s on, and before %s)", release,
				 host->kvm_version, host->kvm_version_below);
	if (host->kvm_version)
		return xasprintf("%s (with a KVM from %s on)", release, host->kvm_version);
	if (host->kernel_version && !strstr(release, host->kernel_version))
		return xasprintf("%s (%s)", release, host->kernel_version);
	return xstrdup(release);
}

char *describe_pmu(const struct pmu_summary *pmu)
{
	struct buffer buffer;

	if (pmu->unknown)
		return xstrdup("unknown");
	if (!pmu->version)
		return xstrdup("none");
	fprintf(buffer_open(&buffer), "version %u, %u general counter%s of %u bits", pmu->version,
		pmu->gp_counters, plural(pmu->gp_counters), pmu->gp_width);
	if (pmu->fixed_counters)
		fprintf(buffer.file, ", %u fixed of %u bits", pmu->fixed_counters,
			pmu->fixed_width);
	return buffer_close(&buffer);
}

char *describe_guest_pmu(const struct host_summary *host)
{
	char *pmu = describe_pmu(&host->virtual);
	char *text = xasprintf("%s%s", pmu, host->mediated ? ", mediated" : "");

	free(pmu);
	return text;
}

/* Its widest range, over instructions and branches. */
static void put_bias(FILE *out, const struct host_summary *host, const char *name,
		     const char *words)
{
	int64_t min = INT64_MAX, max = INT64_MIN;

	for (const struct measurement *m = host->biases; m < host->biases + host->nr_biases; m++) {
		if (strcmp(m->name, name) != 0)
			continue;
		min = MIN(min, m->min);
		max = MAX(max, m->max);
	}
	if (min < max)
		fprintf(out, "%s%" PRId64 " to %" PRId64, words, min, max);
	else if (min == max)
		fprintf(out, "%s%" PRId64, words, max);
}

char *describe_biases(const struct host_summary *host)
{
	const char *source = host->bias_source ?: "";
	struct buffer buffer;
	FILE *out;

	if (!host->nr_biases)
		return NULL;
	out = buffer_open(&buffer);
	put_bias(out, host, "entry", "an entry adds ");
	put_bias(out, host, "exception", ", an exception ");
	put_bias(out, host, "far_branch", ", a far branch ");
	put_bias(out, host, "skid", "; skid ");
	fprintf(out, " (%s%s%s)",
		!strcmp(source, "errata") ? "from the errata table" :
		!strcmp(source, "mixed")  ? "measured, but skid is from the errata table" :
					    source,
		host->bias_reason ? ": " : "", host->bias_reason ?: "");
	return buffer_close(&buffer);
}

char *describe_blame(const struct case_result *c)
{
	if (!c->blame || !c->evidence)
		return xstrdup(c->blame);
	return xasprintf("%s: %s", c->blame, c->evidence);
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
	if (counts->doubtful && counts->retried)
		fprintf(buffer.file, " (%zu in doubt, %zu after a failed try)", counts->doubtful,
			counts->retried);
	else if (counts->doubtful || counts->retried)
		fprintf(buffer.file, " (%zu %s)", counts->doubtful ?: counts->retried,
			counts->doubtful ? "in doubt" : "after a failed try");
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (counts->of[parts[i].status])
			fprintf(buffer.file, ", %zu %s", counts->of[parts[i].status],
				parts[i].word);
	if (counts->flaky)
		fprintf(buffer.file, "; %zu intermittent", counts->flaky);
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
