// SPDX-License-Identifier: GPL-2.0-only
/* Puts a host's CPU, kernel and PMU, a case's outcome and a run's totals into words. */
#include "report/describe.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "results/judge.h"
#include "util/buffer.h"
#include "vpmu/util.h"

char *describe_cpu(const struct host_summary *host)
{
	const char *name = host->cpu_name ?: host->vendor;

	return xasprintf("%s (family 0x%x, model 0x%x, stepping %u)", name ?: "unknown",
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

static char *describe_counters(const struct pmu_summary *pmu, const char *suffix)
{
	const char *fixed = TEXT(", %u fixed of %u bits", pmu->fixed_counters, pmu->fixed_width);

	if (pmu->unknown || !pmu->version)
		return xasprintf("%s%s", pmu->unknown ? "unknown" : "none", suffix);
	return xasprintf("version %u, %u general counter%s of %u bits%s%s", pmu->version,
			 pmu->gp_counters, plural(pmu->gp_counters), pmu->gp_width,
			 pmu->fixed_counters ? fixed : "", suffix);
}

char *describe_pmu(const struct pmu_summary *pmu)
{
	return describe_counters(pmu, "");
}

char *describe_guest_pmu(const struct host_summary *host)
{
	return describe_counters(&host->virtual, host->mediated ? ", mediated" : "");
}

/* A result has a bias for instructions and one for branches. This prints a range that has both. */
static void put_bias(FILE *out, const struct host_summary *host, const char *name,
		     const char *before, const char *after)
{
	int64_t min = INT64_MAX, max = INT64_MIN;

	for (size_t i = 0; i < host->nr_biases; i++) {
		if (!strcmp(host->biases[i].name, name)) {
			min = MIN(min, host->biases[i].min);
			max = MAX(max, host->biases[i].max);
		}
	}
	if (min <= max)
		fprintf(out, "%s%" PRId64 "%s%s", before, min,
			min < max ? TEXT(" to %" PRId64, max) : "", after);
}

char *describe_biases(const struct host_summary *host)
{
	const char *source = host->bias_source ?: "";
	struct buffer buffer;
	FILE *out;

	if (!host->nr_biases)
		return NULL;
	if (!strcmp(source, "errata"))
		source = "from the suite's table of errata";
	else if (!strcmp(source, "mixed"))
		source = "the counts were measured on this host, and the delay is from the errata";
	else if (!strcmp(source, "measured"))
		source = "based on measurements on this host";
	out = buffer_open(&buffer);
	put_bias(out, host, "entry", "a count of instructions or branches may gain ",
		 " for each VM entry");
	put_bias(out, host, "exception", ", ", " for each exception");
	put_bias(out, host, "far_branch", " and ", " for each far branch");
	put_bias(out, host, "skid", "; a PMI may come ", " branches late");
	fprintf(out, " (%s%s%s)", source, host->bias_reason ? ": " : "", host->bias_reason ?: "");
	return buffer_close(&buffer);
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

char *describe_blame(const struct case_result *c)
{
	return c->blame && c->evidence ? xasprintf("%s: %s", c->blame, c->evidence) :
					 xstrdup(c->blame);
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

static void put_count(FILE *out, const char *before, size_t count, const char *after)
{
	if (count)
		fprintf(out, "%s%zu %s", before, count, after);
}

char *describe_counts(const struct status_counts *counts)
{
	struct buffer buffer;
	FILE *out = buffer_open(&buffer);

	fprintf(out, "%zu passed", counts->of[STATUS_PASS]);
	put_count(out, " (", counts->doubtful, counts->retried ? "in doubt" : "in doubt)");
	put_count(out, counts->doubtful ? ", " : " (", counts->retried, "after a failed try)");
	put_count(out, ", ", counts->of[STATUS_FAIL], "failed");
	put_count(out, ", ", counts->of[STATUS_TIMEOUT], "timed out");
	put_count(out, ", ", counts->of[STATUS_ERROR], "in error");
	put_count(out, ", ", counts->of[STATUS_KNOWN], "known");
	put_count(out, ", ", counts->of[STATUS_BLOCKED], "blocked");
	put_count(out, ", ", counts->of[STATUS_SKIP], "skipped");
	put_count(out, "; ", counts->flaky, "intermittent");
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
