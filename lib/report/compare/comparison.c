// SPDX-License-Identifier: GPL-2.0-only
#include "report/compare/comparison.h"

#include <stdlib.h>
#include <string.h>

#include "report/describe.h"
#include "util/array.h"
#include "vpmu/util.h"

/* Joins the parts of a key. */
#define SEP "\x1f"

/* Adds to one of the current host's counts, and to the total. */
#define COUNT(pair, field, n)                                                  \
	do {                                                                   \
		(pair)->comparison->hosts[(pair)->number].counts.field += (n); \
		(pair)->comparison->counts.field += (n);                       \
	} while (0)

/* The two results of one host. */
struct pair {
	struct comparison *comparison;
	size_t number;
	const struct run_result *old, *new;
};

/* Takes over @text. */
static void add_gap(const struct pair *pair, enum verdict verdict, char *text)
{
	struct compared_host *host = &pair->comparison->hosts[pair->number];

	if (verdict > host->verdict) {
		host->verdict = verdict;
		free(host->gap);
		host->gap = xstrdup(text);
	}
	remarks_add(&pair->comparison->gaps, text, pair->number);
}

static void add_side(const struct pair *pair, enum side side, const struct run_result *run)
{
	struct side_totals *totals = &pair->comparison->sides[side];
	size_t nr_errors = run_result_count(run).of[STATUS_ERROR];
	const char *name = side_name(side);

	if (!totals->first)
		totals->first = xasprintf("%s%s%s", run->host.hostname ?: "an unnamed host",
					  run->started ? ", " : "", run->started ?: "");
	if (run->absent) {
		/* A host that an upgrade has lost got worse. With no OLD, nobody can say. */
		add_gap(pair, side == SIDE_NEW ? VERDICT_FAILED : VERDICT_INCONCLUSIVE,
			xasprintf("%s has no result: %s", name, run->absent));
		return;
	}
	totals->nr_results++;
	for (size_t i = 0; i < run->nr_cases; i++)
		status_counts_add(&totals->counts, &run->cases[i]);

	if (!run->complete) {
		char *how = describe_interruption(run);

		add_gap(pair, VERDICT_INCONCLUSIVE, xasprintf("%s was %s", name, how));
		free(how);
	} else if (side == SIDE_NEW && nr_errors) {
		add_gap(pair, VERDICT_INCONCLUSIVE,
			xasprintf("%s has %zu case%s in error", name, nr_errors,
				  plural(nr_errors)));
	} else if (run->untestable || why_untested(run)) {
		add_gap(pair, VERDICT_UNTESTED,
			xasprintf("%s tested nothing: %s", name,
				  run->untestable ?: why_untested(run)));
	}
}

/* Only a warning, since one may compare with an old result on purpose, before a roll-back. */
static void check_dates(const struct pair *pair)
{
	const char *old = pair->old->started, *new = pair->new->started;
	char *text;

	/* ISO 8601 in UTC sorts as text. */
	if (!old || !new || strcmp(old, new) <= 0)
		return;
	/* Each host of a fleet has dates of its own, and all should share one warning. */
	text = xasprintf("NEW ran before OLD%s. If the two are swapped, regressions show as fixed",
			 compares_folders(pair->comparison) ? "" :
							      TEXT(" (%s, against %s)", new, old));
	remarks_add(&pair->comparison->warnings, text, pair->number);
}

/* Frees @diff. */
static void add_differences(struct host_changes *changes, struct host_diff diff, size_t host)
{
	for (const struct host_difference *d = diff.items; d < diff.items + diff.count; d++) {
		size_t count = changes->seen.texts.count;
		char *key = xasprintf("%s" SEP "%s" SEP "%s", d->what, d->before, d->after);

		if (remarks_add(&changes->seen, key, host) < count)
			continue;
		changes->items = grow_array(changes->items, count, sizeof(*d));
		changes->items[count] =
			(struct host_difference){ xstrdup(d->what), xstrdup(d->before),
						  xstrdup(d->after) };
	}
	host_diff_free(&diff);
}

static void add_costs(const struct pair *pair, const struct case_result *old,
		      const struct case_result *new)
{
	struct cost_changes *costs = &pair->comparison->costs;

	for (size_t i = 0; i < new->nr_measurements; i++) {
		size_t count = costs->seen.texts.count, number;
		struct grown_cost cost;

		if (!find_grown_cost(old, &new->measurements[i], &cost))
			continue;
		COUNT(pair, costlier, 1);
		number = remarks_add(&costs->seen,
				     xasprintf("%s" SEP "%s", cost.name, cost.new.name),
				     pair->number);
		if (number == count) {
			costs->items = grow_array(costs->items, count, sizeof(cost));
			costs->items[number] = cost;
		} else if (cost_grew_more(&cost, &costs->items[number])) {
			grown_cost_free(&costs->items[number]);
			costs->items[number] = cost;
		} else {
			grown_cost_free(&cost);
		}
	}
}

static void add_change(const struct pair *pair, enum change_kind kind, bool fails, const char *name,
		       const struct case_result *old, const struct case_result *new)
{
	struct changes *changes = &pair->comparison->changes[kind];
	const char *check = new ? new->check : NULL;
	char *text = describe_change(old, new);
	char *key = xasprintf("%s" SEP "%s" SEP "%s" SEP "%d", name, text, check ?: "", fails);
	size_t count = changes->seen.texts.count;

	if (remarks_add(&changes->seen, key, pair->number) < count) {
		free(text);
		return;
	}
	changes->items = grow_array(changes->items, count, sizeof(*changes->items));
	changes->items[count] = (struct change){
		.name = xstrdup(name),
		.text = text,
		.old = old ? status_name(old->status) : NULL,
		.new = new ? status_name(new->status) : NULL,
		.source = xstrdup(new ? new->source : NULL),
		.check = xstrdup(check),
		.fails = fails,
	};
}

/* Adds the change as accepted, if it is. */
static bool try_to_accept(const struct pair *pair, const struct case_result *old,
			  const struct case_result *new)
{
	const struct acceptance *acceptance = pair->comparison->acceptance;
	struct case_result copy = case_result_copy(new);
	bool accepted;

	/* A list describes only plain failures, and NEW's run may have had a list of its own. */
	if (copy.status == STATUS_KNOWN && !acceptance->any_known)
		copy.status = STATUS_FAIL;
	known_issues_apply(&acceptance->listed, &pair->new->host, &copy);
	accepted = copy.status == STATUS_KNOWN && !copy.crashed;
	if (accepted)
		add_change(pair, CHANGE_ACCEPTED, false, new->name, old, &copy);
	case_result_free(&copy);
	return accepted;
}

/* @old may be NULL. */
static void add_case(const struct pair *pair, const struct case_result *old,
		     const struct case_result *new)
{
	enum change_kind kind = classify_change(old, new);
	bool lost = case_judged_kvm(old) && !case_judged_kvm(new);
	bool worse = case_got_worse(old, new);

	if (case_judged_kvm(new))
		name_set_add(&pair->comparison->judged, new->name);
	if (kind == CHANGE_NONE) {
		COUNT(pair, unchanged, 1);
		COUNT(pair, still_wrong, case_is_wrong(new));
		COUNT(pair, still_not_run, !case_judged_kvm(new) && new->status != STATUS_SKIP);
		return;
	}
	if (worse && try_to_accept(pair, old, new)) {
		COUNT(pair, accepted, 1);
		return;
	}
	if (worse) {
		COUNT(pair, regressions, 1);
		COUNT(pair, acceptable, new->status == STATUS_KNOWN);
		findings_add(&pair->comparison->regressions, new, pair->number);
	}
	COUNT(pair, lost, lost);
	add_change(pair, kind, worse || lost, new->name, old, new);
}

static void add_missing_case(const struct pair *pair, const struct case_result *old)
{
	bool lost = case_judged_kvm(old);

	COUNT(pair, lost, lost);
	add_change(pair, CHANGE_MISSING, lost, old->name, old, NULL);
}

static void add_cases(const struct pair *pair)
{
	const struct run_result *old = pair->old, *new = pair->new;
	bool *paired = xcalloc(old->nr_cases, sizeof(*paired));
	struct name_set old_names = {};

	for (size_t i = 0; i < old->nr_cases; i++)
		name_set_add(&old_names, old->cases[i].name);
	for (const struct case_result *c = new->cases; c < new->cases + new->nr_cases; c++) {
		size_t number;

		if (!name_set_find(&old_names, c->name, &number)) {
			add_case(pair, NULL, c);
			continue;
		}
		paired[number] = true;
		add_case(pair, &old->cases[number], c);
		add_costs(pair, &old->cases[number], c);
	}
	for (size_t i = 0; i < old->nr_cases; i++)
		if (!paired[i])
			add_missing_case(pair, &old->cases[i]);
	name_set_free(&old_names);
	free(paired);
}

/* With no OLD every case would be new. Only those that fail NEW's own run are worth showing. */
static void add_failures(const struct pair *pair)
{
	for (size_t i = 0; i < pair->new->nr_cases; i++)
		if (case_is_failure(&pair->new->cases[i], &(struct verdict_policy){}))
			add_case(pair, NULL, &pair->new->cases[i]);
}

void comparison_add(struct comparison *comparison, const char *host_name,
		    const struct run_result *old, const struct run_result *new)
{
	size_t number = comparison->nr_hosts++;
	struct pair pair = { comparison, number, old, new };
	struct compared_host *host;

	comparison->host_names = grow_array(comparison->host_names, number, sizeof(char *));
	comparison->host_names[number] = xstrdup(host_name);
	comparison->hosts = grow_array(comparison->hosts, number, sizeof(*host));
	host = &comparison->hosts[number];
	*host = (struct compared_host){};

	add_side(&pair, SIDE_OLD, old);
	add_side(&pair, SIDE_NEW, new);
	if (!old->absent && !new->absent) {
		check_dates(&pair);
		add_differences(&comparison->differences, diff_hosts(&old->host, &new->host),
				number);
		add_differences(&comparison->guest_losses,
				diff_guest_losses(&old->host, &new->host), number);
		add_cases(&pair);
	} else if (old->absent) {
		add_failures(&pair);
	}
	if (host->counts.regressions || host->counts.lost)
		host->verdict = VERDICT_FAILED;
}

void comparison_finish(struct comparison *comparison)
{
	findings_fold(&comparison->regressions);
}

enum verdict comparison_verdict(const struct comparison *comparison)
{
	enum verdict worst = VERDICT_PASSED;

	for (size_t i = 0; i < comparison->nr_hosts; i++)
		if (comparison->hosts[i].verdict > worst)
			worst = comparison->hosts[i].verdict;
	return worst;
}

static void host_changes_free(struct host_changes *changes)
{
	host_diff_free(&(struct host_diff){ changes->items, changes->seen.texts.count });
	remarks_free(&changes->seen);
}

static void changes_free(struct changes *changes)
{
	for (size_t i = 0; i < changes->seen.texts.count; i++) {
		free(changes->items[i].name);
		free(changes->items[i].text);
		free(changes->items[i].source);
		free(changes->items[i].check);
	}
	free(changes->items);
	remarks_free(&changes->seen);
}

void comparison_free(struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->nr_hosts; i++) {
		free(comparison->hosts[i].gap);
		free(comparison->host_names[i]);
	}
	free(comparison->hosts);
	free(comparison->host_names);
	for (enum side side = 0; side < NR_SIDES; side++)
		free(comparison->sides[side].first);
	remarks_free(&comparison->gaps);
	remarks_free(&comparison->warnings);
	host_changes_free(&comparison->differences);
	host_changes_free(&comparison->guest_losses);
	for (enum change_kind kind = 0; kind < NR_CHANGE_KINDS; kind++)
		changes_free(&comparison->changes[kind]);
	findings_free(&comparison->regressions);
	for (size_t i = 0; i < comparison->costs.seen.texts.count; i++)
		grown_cost_free(&comparison->costs.items[i]);
	free(comparison->costs.items);
	remarks_free(&comparison->costs.seen);
	name_set_free(&comparison->judged);
}
