// SPDX-License-Identifier: GPL-2.0-only
#include "report/fleet.h"

#include <stdlib.h>
#include <string.h>

#include "report/compare/pairing.h"
#include "report/compare/wording.h"
#include "report/describe.h"
#include "report/groups.h"
#include "util/array.h"
#include "util/buffer.h"

const char *remark_label(enum remark_kind kind)
{
	static const char *const labels[NR_REMARK_KINDS] = {
		[REMARK_ABSENT] = "NO RESULT",
		[REMARK_INCOMPLETE] = "INCOMPLETE",
		[REMARK_UNTESTABLE] = "NOT TESTED",
		[REMARK_NOTICE] = "NOTICE",
	};

	return labels[kind];
}

static size_t case_number(struct fleet *fleet, const struct case_result *c)
{
	size_t nr_seen = fleet->case_names.count,
	       number = name_set_add(&fleet->case_names, c->name);

	if (number == nr_seen) {
		char *area = xasprintf("%.*s", (int)strcspn(c->name, "."), c->name);

		fleet->cases = grow_array(fleet->cases, nr_seen, sizeof(*fleet->cases));
		fleet->cases[number] = (struct fleet_case){
			.area = name_set_take(&fleet->areas, area),
			.event = NO_NUMBER,
			.counter = NO_NUMBER,
		};
	}
	if (fleet->cases[number].event == NO_NUMBER && c->event && c->counter) {
		fleet->cases[number].event = name_set_add(&fleet->events, c->event);
		fleet->cases[number].counter = name_set_add(&fleet->counters, c->counter);
	}
	return number;
}

static void add_cases(struct fleet *fleet, const struct run_result *run, size_t host_number)
{
	struct fleet_host *host = &fleet->hosts[host_number];

	host->ranks = xcalloc(fleet->case_names.count + run->nr_cases, sizeof(*host->ranks));
	for (const struct case_result *c = run->cases; c < run->cases + run->nr_cases; c++) {
		size_t number = case_number(fleet, c);

		host->ranks[number] = case_rank(c);
		case_ranges_add(&fleet->cases[number].ranges, c);
		status_counts_add(&fleet->counts, c);
		if (case_is_finding(c, fleet->verbose) && !is_ruled_out(run, c))
			findings_add(&fleet->findings, c, host_number);
	}
	host->nr_ranks = fleet->case_names.count;
}

static void add_remarks(struct remarks *remarks, const struct run_result *run, size_t host)
{
	if (run->absent || !run->complete)
		remarks_add(&remarks[run->absent ? REMARK_ABSENT : REMARK_INCOMPLETE],
			    describe_interruption(run), host);
	if (run->untestable)
		remarks_add(&remarks[REMARK_UNTESTABLE],
			    xasprintf("%s\n%s", run->untestable, run->remedy ?: ""), host);
	for (size_t i = 0; i < run->nr_notices; i++)
		remarks_add(&remarks[REMARK_NOTICE], xstrdup(run->notices[i]), host);
}

static bool take_name(struct fleet *fleet, const char *name)
{
	size_t nr_taken = fleet->names_taken.count;

	return name_set_add(&fleet->names_taken, name) == nr_taken;
}

static char *unique_name(struct fleet *fleet, const struct fleet_host *host, const char *path)
{
	const char *choices[] = { host->facts.hostname, host->qualified_name, path };

	for (size_t i = 0; i < COUNT_OF(choices); i++)
		if (choices[i] && *choices[i] && take_name(fleet, choices[i]))
			return xstrdup(choices[i]);
	return xasprintf("%s#%zu", path, fleet->nr_hosts);
}

const char *fleet_add(struct fleet *fleet, struct run_result *run, const char *path)
{
	size_t number = fleet->nr_hosts++;

	fleet->hosts = grow_array(fleet->hosts, number, sizeof(*fleet->hosts));
	fleet->host_names = grow_array(fleet->host_names, number, sizeof(*fleet->host_names));
	fleet->hosts[number] = (struct fleet_host){
		.facts = run->host,
		.qualified_name = qualified_host_name(run->host.hostname, path),
		.verdict = run_verdict(run, &fleet->policy),
		.counts = run_result_count(run),
		.absent = run->absent,
		.complete = run->complete,
		.untestable = run->untestable,
	};
	run->host = (struct host_summary){};
	fleet->host_names[number] = unique_name(fleet, &fleet->hosts[number], path);
	add_cases(fleet, run, number);
	add_remarks(fleet->remarks, run, number);
	return fleet->host_names[number];
}

/* The first result of a host name kept it; if others followed, it needs its file's name too. */
static void qualify_shared_names(struct fleet *fleet)
{
	struct name_set shared = {};
	size_t unused;

	for (size_t i = fleet->nr_hosts; i--;) {
		const struct fleet_host *host = &fleet->hosts[i];

		if (strcmp(fleet->host_names[i], host->facts.hostname ?: "") != 0) {
			name_set_add(&shared, host->facts.hostname ?: "");
		} else if (name_set_find(&shared, host->facts.hostname, &unused) &&
			   take_name(fleet, host->qualified_name)) {
			free(fleet->host_names[i]);
			fleet->host_names[i] = xstrdup(host->qualified_name);
		}
	}
	name_set_free(&shared);
}

void fleet_finish(struct fleet *fleet)
{
	qualify_shared_names(fleet);
	findings_fold(&fleet->findings);
	form_groups(fleet);
}

enum verdict fleet_verdict(const struct fleet *fleet)
{
	enum verdict worst = VERDICT_PASSED;

	for (size_t i = 0; i < fleet->nr_hosts; i++)
		if (fleet->hosts[i].verdict > worst)
			worst = fleet->hosts[i].verdict;
	return worst;
}

char *describe_host_verdicts(const struct fleet *fleet, const struct host_list *list)
{
	enum {
		ABSENT = VERDICT_FAILED + 1
	};
	size_t counts[ABSENT + 1] = {};
	struct buffer buffer;
	FILE *out = buffer_open(&buffer);

	for (size_t i = 0; i < (list ? list->count : fleet->nr_hosts); i++) {
		const struct fleet_host *host = &fleet->hosts[list ? list->numbers[i] : i];

		counts[host->absent ? ABSENT : host->verdict]++;
	}
	for (size_t i = 0; i < COUNT_OF(counts); i++)
		if (counts[i])
			fprintf(out, "%s%zu %s", ftell(out) ? ", " : "", counts[i],
				i == ABSENT ? "gave no result" : verdict_word(i));
	return buffer_close(&buffer);
}

void fleet_free(struct fleet *fleet)
{
	for (size_t i = 0; i < fleet->nr_hosts; i++) {
		host_summary_free(&fleet->hosts[i].facts);
		free(fleet->hosts[i].qualified_name);
		free(fleet->hosts[i].ranks);
		free(fleet->host_names[i]);
	}
	free(fleet->hosts);
	free(fleet->host_names);
	for (size_t i = 0; i < fleet->case_names.count; i++)
		case_ranges_free(&fleet->cases[i].ranges);
	free(fleet->cases);
	name_set_free(&fleet->names_taken);
	name_set_free(&fleet->case_names);
	name_set_free(&fleet->areas);
	name_set_free(&fleet->events);
	name_set_free(&fleet->counters);
	findings_free(&fleet->findings);
	for (enum remark_kind kind = 0; kind < NR_REMARK_KINDS; kind++)
		remarks_free(&fleet->remarks[kind]);
	free_groups(fleet);
}
