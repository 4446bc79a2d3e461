/* SPDX-License-Identifier: GPL-2.0-only */
/* The cases of a run, named before anything runs. */
#ifndef VPMU_PLAN_H
#define VPMU_PLAN_H

#include "vpmu/cpus.h"
#include "vpmu/test.h"

#define ANY_CPU (-1)

struct planned_case {
	const struct test *test;
	char *name;		/* without the CPU */
	struct counter counter; /* its bit is NR_COUNTER_BITS if there is none */
	struct case_args args;
	int cpu;
	bool is_named; /* a glob asks for its test by name, and not only for its area */
	bool foreign;  /* asked for by name, but for another kind of host */
};

/* The cases of one test on one CPU are next to each other. */
struct plan {
	struct planned_case *cases;
	size_t count, room;
};

struct selection {
	char *const *globs; /* none selects everything */
	size_t nr_globs;
	bool thorough;
};

static inline unsigned int planned_case_needs(const struct planned_case *c)
{
	return c->test->needs | c->args.needs;
}

static inline bool planned_case_uses_filters(const struct planned_case *c)
{
	return planned_case_needs(c) & (NEEDS_FILTER | NEEDS_MASKED_FILTER);
}

/* Every test in the binary, by name. The caller frees the array. */
const struct test **all_tests(size_t *count);
/* Where @test is described; nowhere, for one that is not in that list. */
struct source_line test_source(const struct test *test);

/* A glob also selects what lies under it: "count" is "count.*". */
bool glob_selects(const char *glob, const char *name);
/* Where @glob ends in the ".cpuN" that plan_spread() gives a name, or NULL. */
const char *glob_cpu_part(const char *glob);
char *glob_without_cpu(const char *glob);

/* The host's PMU or, to name cases where it has none, a typical one. */
const struct pmu *plan_hardware(const struct host *host);
/* Returns the first glob that matches nothing on any host, or NULL. */
const char *plan_select(struct plan *plan, const struct host *host,
			const struct selection *selection);
/* The same among @tests, which need not be in the binary's list, and for this host alone. */
const char *plan_select_among(struct plan *plan, const struct test *const *tests, size_t count,
			      const struct pmu *hardware, const struct selection *selection);
/* Drops the cases that the globs of @excluded select. One may name a CPU. */
void plan_exclude(struct plan *plan, const struct selection *excluded);
/* Repeats each per-CPU test on each of @cpus. */
void plan_spread(struct plan *plan, const struct cpu_list *cpus);

/* How many cases from @first on are of the same test, on the same CPU. */
size_t plan_test_length(const struct plan *plan, size_t first);

/* Takes over @c->name. */
void plan_add(struct plan *plan, const struct planned_case *c);
/* With the CPU, if it has one. The caller frees it. */
char *planned_case_name(const struct planned_case *c);
void plan_free(struct plan *plan);

#endif
