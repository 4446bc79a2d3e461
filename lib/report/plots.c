// SPDX-License-Identifier: GPL-2.0-only
#include "report/plots.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "report/compare/change.h"
#include "report/compare/costs.h"
#include "util/array.h"

/* Far above what the suite has. They keep a damaged result from asking for an endless page. */
#define MAX_CHECKS 200
#define MAX_COSTS  200
/* More lines than this cannot be told apart, so the last takes all the other hosts. */
#define MAX_KINDS 12

/* Outside the bounds, a miss of 1 is this far from them, and each tenfold this much farther. */
#define PLACES_TO_A_MISS  4
#define PLACES_PER_DECADE 2
#define MAX_DECADES	  7

static unsigned int places_for_miss(double miss)
{
	return PLACES_TO_A_MISS +
	       lround(PLACES_PER_DECADE * fmin(log10(fmax(miss, 1)), MAX_DECADES));
}

/* Where one side is open: from 0 at the bound towards a half, so never near the side it lacks. */
static double share_of_open_range(double distance, double bound)
{
	return distance / (distance + fmax(fabs(bound), 1)) / 2;
}

unsigned int place_against_bounds(const struct measurement *m)
{
	double value = m->value, min = m->min, max = m->max, share = 0.5;

	if (m->value < m->min)
		return PLACE_OF_MINIMUM - places_for_miss(min - value);
	if (m->value > m->max)
		return PLACE_OF_MAXIMUM + places_for_miss(value - max);
	if (m->max == INT64_MAX)
		share = share_of_open_range(value - min, min);
	else if (m->min == INT64_MIN)
		share = 1 - share_of_open_range(max - value, max);
	else if (min < max)
		share = (value - min) / (max - min);
	return PLACE_OF_MINIMUM + lround(share * (PLACE_OF_MAXIMUM - PLACE_OF_MINIMUM));
}

/* "count.branches" for count.branches#2[3] */
static char *check_of(const char *name)
{
	return xasprintf("%.*s", (int)strcspn(name, "#["), name);
}

/* Adds the row if @create, and if there is room. Else NULL where there is none. */
static struct count_row *find_count_row(struct plots *plots, const char *name, bool create)
{
	char *check = check_of(name);
	size_t number;
	bool found = name_set_find(&plots->checks, check, &number);

	if (!found && create && plots->checks.count < MAX_CHECKS) {
		number = name_set_add(&plots->checks, check);
		plots->counts = grow_array(plots->counts, number, sizeof(*plots->counts));
		plots->counts[number] = (struct count_row){};
		found = true;
	}
	plots->nr_left_out += create && !found;
	free(check);
	return found ? &plots->counts[number] : NULL;
}

static void add_count(struct count_row *row, const struct case_result *c,
		      const struct measurement *m, size_t host)
{
	bool outside = m->value < m->min || m->value > m->max;
	enum rank rank = outside ? MAX(case_rank(c), RANK_PASS_IN_DOUBT) : RANK_PASS;
	struct count_dot *dot;

	if (!row)
		return;
	dot = &row->dots[place_against_bounds(m)];
	dot->count++;
	row->count++;
	row->nr_outside += outside;
	row->has_range |= m->min != m->max;
	row->worst = MAX(row->worst, rank);
	if (rank <= dot->rank)
		return;
	free(dot->case_name);
	free(dot->example.unit);
	*dot = (struct count_dot){ dot->count, rank, host, xstrdup(c->name), *m };
	dot->example.name = NULL;
	dot->example.unit = xstrdup(m->unit);
}

static char *kind_key(const struct host_summary *host)
{
	return xasprintf("%d %u %u %s %s", host->mediated, host->family, host->model,
			 host->vendor ?: "", host->kernel_release ?: "");
}

static bool find_kind(const struct plots *plots, const struct host_summary *host, size_t *number)
{
	char *key = kind_key(host);
	bool found = name_set_find(&plots->kind_keys, key, number);

	free(key);
	if (!found)
		*number = MIN(plots->kind_keys.count, MAX_KINDS - 1);
	return *number < plots->kind_keys.count;
}

static size_t add_kind(struct plots *plots, const struct host_summary *host)
{
	size_t number;

	if (find_kind(plots, host, &number))
		return number;
	name_set_take(&plots->kind_keys, kind_key(host));
	plots->kinds = grow_array(plots->kinds, number, sizeof(*plots->kinds));
	if (number == MAX_KINDS - 1)
		plots->kinds[number] = (struct host_kind){ .kernel = xstrdup("all other hosts") };
	else
		plots->kinds[number] = (struct host_kind){
			.kernel = xasprintf("%s%s", host->mediated ? "mediated, " : "",
					    host->kernel_release ?: "an unknown kernel"),
			.cpu = xasprintf("%s %x-%x", host->vendor ?: "CPU", host->family,
					 host->model),
			.cpu_name = xstrdup(host->cpu_name),
		};
	return number;
}

/* A PMI's upper bound is its period plus the skid that an erratum allows, which gives the period.
 */
static void add_skid(struct host_kind *kind, const struct case_result *c,
		     const struct measurement *m)
{
	if (strncmp(m->name, "pmi.position", strlen("pmi.position")) != 0 || m->min >= m->max)
		return;
	for (size_t i = 0; i < c->nr_allowances; i++) {
		int64_t allowed = c->allowances[i].value, period, skid;

		if (!strstr(c->allowances[i].name, "skid") ||
		    __builtin_sub_overflow(m->max, allowed, &period) ||
		    __builtin_sub_overflow(m->value, period, &skid))
			continue;
		kind->skids = grow_array(kind->skids, kind->nr_skids, sizeof(*kind->skids));
		/* The steps around the loop count too, so a prompt PMI seems a little early. */
		kind->skids[kind->nr_skids++] = MAX(skid, 0);
		kind->skid_allowed = MAX(kind->skid_allowed, allowed);
		return;
	}
}

static void add_cost(struct plots *plots, const struct case_result *c, const struct measurement *m,
		     struct cost_point point)
{
	char *key = xasprintf("%s %s %s", c->name, m->name, m->unit ?: "");
	size_t number;
	bool found = name_set_find(&plots->cost_keys, key, &number);

	if (!found && plots->cost_keys.count < MAX_COSTS) {
		number = name_set_add(&plots->cost_keys, key);
		plots->costs = grow_array(plots->costs, number, sizeof(*plots->costs));
		plots->costs[number] = (struct cost_row){ .case_name = xstrdup(c->name),
							  .name = xstrdup(m->name),
							  .unit = xstrdup(m->unit) };
		found = true;
	}
	if (found) {
		struct cost_row *row = &plots->costs[number];

		row->points = grow_array(row->points, row->nr_points, sizeof(point));
		row->points[row->nr_points++] = point;
	}
	plots->nr_left_out += !found;
	free(key);
}

static bool has_measurements(const struct run_result *run)
{
	for (size_t i = 0; i < run->nr_cases; i++)
		if (run->cases[i].nr_measurements)
			return true;
	return false;
}

bool plots_lack_kind(const struct plots *plots, const struct run_result *run)
{
	size_t unused;

	return !run->absent && !run->untestable && !has_measurements(run) &&
	       !find_kind(plots, &run->host, &unused);
}

static void add_case(struct plots *plots, const struct case_result *c, size_t host, size_t kind)
{
	struct measurement missed;

	for (size_t i = 0; i < c->nr_measurements; i++) {
		const struct measurement *m = &c->measurements[i];

		if (is_cost(m))
			add_cost(plots, c, m, (struct cost_point){ host, kind, cost_median(m) });
		if (m->min != INT64_MIN || m->max != INT64_MAX)
			add_count(find_count_row(plots, m->name, true), c, m, host);
		add_skid(&plots->kinds[kind], c, m);
	}
	/* A host that was read without its measurements still has the count that failed. */
	if (!c->nr_measurements && c->check && case_missed_bounds(c, &missed))
		add_count(find_count_row(plots, c->check, false), c, &missed, host);
}

void plots_add(struct plots *plots, const struct run_result *run, size_t host)
{
	size_t kind;

	if (run->absent || run->untestable)
		return;
	kind = add_kind(plots, &run->host);
	plots->nr_hosts += has_measurements(run);
	for (size_t i = 0; i < run->nr_cases; i++)
		add_case(plots, &run->cases[i], host, kind);
}

void plots_free(struct plots *plots)
{
	for (size_t i = 0; i < plots->checks.count; i++) {
		for (size_t place = 0; place < NR_PLACES; place++) {
			free(plots->counts[i].dots[place].case_name);
			free(plots->counts[i].dots[place].example.unit);
		}
	}
	for (size_t i = 0; i < plots->kind_keys.count; i++) {
		free(plots->kinds[i].kernel);
		free(plots->kinds[i].cpu);
		free(plots->kinds[i].cpu_name);
		free(plots->kinds[i].skids);
	}
	for (size_t i = 0; i < plots->cost_keys.count; i++) {
		free(plots->costs[i].case_name);
		free(plots->costs[i].name);
		free(plots->costs[i].unit);
		free(plots->costs[i].points);
	}
	free(plots->counts);
	free(plots->kinds);
	free(plots->costs);
	name_set_free(&plots->checks);
	name_set_free(&plots->kind_keys);
	name_set_free(&plots->cost_keys);
}
