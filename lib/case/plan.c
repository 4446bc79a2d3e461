// SPDX-License-Identifier: GPL-2.0-only
#include "case/plan.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "host/diagnosis.h"

extern const struct test_entry *const __start_vpmu_tests[], *const __stop_vpmu_tests[];

struct planner {
	struct plan *plan;
	const struct test *test;
	const struct pmu *hardware;
	const struct selection *selection;
};

/* These name the cases where the host has no PMU, and those that only other hosts have. */
static const struct pmu typical_intel = { .vendor = VENDOR_INTEL,
					  .version = 5,
					  .nr_gp = 8,
					  .gp_width = 48,
					  .nr_fixed = 4,
					  .fixed_width = 48,
					  .nr_events = EVENT_SLOTS + 1,
					  .pdcm = true };

static const struct pmu typical_amd = { .vendor = VENDOR_AMD,
					.version = 2,
					.nr_gp = AMD64_NUM_COUNTERS_CORE,
					.gp_width = AMD_COUNTER_WIDTH,
					.nr_events = EVENT_BRANCH_MISSES + 1,
					.hidden_events = BIT64(EVENT_REF_CYCLES),
					.core_msrs = true };

static const struct pmu largest_intel = { .vendor = VENDOR_INTEL,
					  .version = 6,
					  .nr_gp = 10,
					  .gp_width = 48,
					  .nr_fixed = 7,
					  .fixed_width = 48,
					  .nr_events = NR_EVENTS,
					  .tsx = true,
					  .pdcm = true };

static int compare_tests(const void *a, const void *b)
{
	return strcmp((*(const struct test *const *)a)->name,
		      (*(const struct test *const *)b)->name);
}

const struct test **all_tests(size_t *count)
{
	const size_t size = sizeof(const struct test *);
	const struct test **tests;

	*count = __stop_vpmu_tests - __start_vpmu_tests;
	tests = xcalloc(*count, size);
	for (size_t i = 0; i < *count; i++)
		tests[i] = __start_vpmu_tests[i]->test;
	qsort(tests, *count, size, compare_tests);
	return tests;
}

struct source_line test_source(const struct test *test)
{
	for (const struct test_entry *const *e = __start_vpmu_tests; e < __stop_vpmu_tests; e++)
		if ((*e)->test == test)
			return (*e)->source;
	return (struct source_line){ 0 };
}

bool glob_selects(const char *glob, const char *name)
{
	char prefix[TEXT_SIZE];

	for (size_t length = 0; length < sizeof(prefix); length++) {
		prefix[length] = '\0';
		if ((name[length] == '.' || !name[length]) && !fnmatch(glob, prefix, 0))
			return true;
		if (!name[length])
			break;
		prefix[length] = name[length];
	}
	return false;
}

const char *glob_cpu_part(const char *glob)
{
	const char *last = strrchr(glob, '.');

	return last && !fnmatch(".cpu[0-9*?[]*", last, 0) ? last : NULL;
}

char *glob_without_cpu(const char *glob)
{
	const char *cpu = glob_cpu_part(glob);

	return cpu ? xasprintf("%.*s", (int)(cpu - glob), glob) : xstrdup(glob);
}

static bool is_selected(const struct selection *selection, const char *name)
{
	for (size_t i = 0; i < selection->nr_globs; i++)
		if (glob_selects(selection->globs[i], name))
			return true;
	return !selection->nr_globs;
}

static bool is_named(const struct selection *selection, const struct test *test, const char *name)
{
	for (size_t i = 0; i < selection->nr_globs; i++)
		if (!strncmp(selection->globs[i], test->name, strlen(test->name)) &&
		    glob_selects(selection->globs[i], name))
			return true;
	return false;
}

void plan_add(struct plan *plan, const struct planned_case *c)
{
	if (plan->count == plan->room) {
		plan->room = plan->room * 2 + 64;
		plan->cases = xreallocarray(plan->cases, plan->room, sizeof(*plan->cases));
	}
	plan->cases[plan->count++] = *c;
}

static void consider(struct planner *planner, const struct case_args *args, const char *stem,
		     struct counter c)
{
	char *name = xasprintf("%s%s%s", stem, *c.name ? "." : "", c.name);

	if (is_selected(planner->selection, name))
		plan_add(planner->plan,
			 &(struct planned_case){
				 .test = planner->test,
				 .name = name,
				 .counter = c,
				 .args = *args,
				 .cpu = ANY_CPU,
				 .is_named = is_named(planner->selection, planner->test, name) });
	else
		free(name);
}

static uint64_t counters_in_scope(enum counter_scope scope, const struct pmu *pmu)
{
	switch (scope) {
	case EACH_GP_COUNTER:
		return pmu_gp_mask(pmu);
	case EACH_FIXED_COUNTER:
		return pmu_fixed_mask(pmu);
	case EACH_INSTRUCTION_COUNTER:
		return pmu_gp_mask(pmu) | (pmu_fixed_mask(pmu) & BIT64(INTEL_PMC_IDX_FIXED));
	default:
		return pmu_counter_mask(pmu);
	}
}

static void plan_counters(struct planner *planner, const struct case_args *args, const char *stem)
{
	enum counter_scope scope = args->counters ?: planner->test->counters;

	if (scope == NO_COUNTER) {
		consider(planner, args, stem, next_counter(0, 0));
		return;
	}
	for_each_counter(c, counters_in_scope(scope, planner->hardware))
		consider(planner, args, stem, c);
}

void plan_variant(struct planner *planner, const struct case_args *args, const char *format, ...)
{
	va_list list;
	char *variant;

	va_start(list, format);
	variant = xvasprintf(format, list);
	va_end(list);
	plan_counters(planner, args, TEXT("%s.%s", planner->test->name, variant));
	free(variant);
}

void plan_variant_on(struct planner *planner, const struct case_args *args, struct counter c,
		     const char *variant)
{
	const char *test = planner->test->name;

	consider(planner, args, variant ? TEXT("%s.%s", test, variant) : test, c);
}

static bool is_for(enum vendor vendor, const struct pmu *hardware)
{
	return vendor == VENDOR_ANY || vendor == hardware->vendor;
}

static void plan_test(struct planner *planner)
{
	const struct test *test = planner->test;
	const struct variants *variants = &test->variants;

	if (!is_for(test->vendor, planner->hardware))
		return;
	if (test->plan)
		test->plan(planner, planner->hardware, planner->selection->thorough);
	else if (!variants->count)
		plan_counters(planner, &(struct case_args){ 0 }, test->name);
	for (size_t i = 0; i < variants->count; i++) {
		const struct variant *row =
			(const void *)((const char *)variants->rows + i * variants->row_size);
		struct case_args args = { .row = row,
					  .needs = row->needs,
					  .counters = row->counters };

		if (is_for(row->vendor, planner->hardware))
			plan_variant(planner, &args, "%s", row->name);
	}
}

static void plan_for(struct plan *plan, const struct pmu *hardware,
		     const struct selection *selection)
{
	size_t count;
	const struct test **tests = all_tests(&count);

	for (size_t i = 0; i < count; i++)
		plan_test(&(struct planner){ plan, tests[i], hardware, selection });
	free(tests);
}

static bool plan_matches(const struct plan *plan, const char *glob)
{
	for (size_t i = 0; i < plan->count; i++)
		if (glob_selects(glob, plan->cases[i].name))
			return true;
	return false;
}

/* Adds what @glob selects on @hardware. */
static void plan_more(struct plan *plan, const struct pmu *hardware, char *glob, bool foreign)
{
	struct plan more = { 0 };

	plan_for(&more, hardware, &(struct selection){ &glob, 1, true });
	for (size_t i = 0; i < more.count; i++) {
		more.cases[i].foreign = foreign;
		if (plan_matches(plan, more.cases[i].name))
			free(more.cases[i].name);
		else
			plan_add(plan, &more.cases[i]);
	}
	free(more.cases);
}

const struct pmu *plan_hardware(const struct host *host)
{
	if (host->hardware.version)
		return &host->hardware;
	return host->cpu.vendor == VENDOR_AMD ? &typical_amd : &typical_intel;
}

static void drop_cases(struct plan *plan, bool (*drops)(const struct planned_case *, const void *),
		       const void *context)
{
	size_t kept = 0;

	for (size_t i = 0; i < plan->count; i++)
		if (drops(&plan->cases[i], context))
			free(plan->cases[i].name);
		else
			plan->cases[kept++] = plan->cases[i];
	plan->count = kept;
}

static bool needs_no_pmu(const struct planned_case *c, const void *context)
{
	(void)context;
	return planned_case_needs(c) & NEEDS_NO_PMU;
}

static bool is_excluded(const struct planned_case *c, const void *context)
{
	const struct selection *excluded = context;
	bool matches = false;

	for (size_t i = 0; i < excluded->nr_globs && !matches; i++) {
		const char *cpu = glob_cpu_part(excluded->globs[i]);
		char *stem = glob_without_cpu(excluded->globs[i]);

		matches = glob_selects(stem, c->name) &&
			  (!cpu || (c->cpu != ANY_CPU && !fnmatch(cpu, TEXT(".cpu%d", c->cpu), 0)));
		free(stem);
	}
	return matches;
}

void plan_exclude(struct plan *plan, const struct selection *excluded)
{
	drop_cases(plan, is_excluded, excluded);
}

const char *plan_select(struct plan *plan, const struct host *host,
			const struct selection *selection)
{
	const struct pmu *hardware = plan_hardware(host);
	/* Where else a name may come from: a thorough run here, then other hosts. */
	const struct pmu *fallbacks[] = { hardware, &typical_intel, &typical_amd, &largest_intel };

	*plan = (struct plan){ 0 };
	plan_for(plan, hardware, selection);
	if (!host_find_obstacle(host))
		drop_cases(plan, needs_no_pmu, NULL);
	for (size_t i = 0; i < selection->nr_globs; i++) {
		char *glob = selection->globs[i];

		for (size_t f = 0; !plan_matches(plan, glob); f++) {
			if (f == COUNT_OF(fallbacks))
				return glob;
			plan_more(plan, fallbacks[f], glob, f > 0);
		}
	}
	return NULL;
}

const char *plan_select_among(struct plan *plan, const struct test *const *tests, size_t count,
			      const struct pmu *hardware, const struct selection *selection)
{
	*plan = (struct plan){ 0 };
	for (size_t i = 0; i < count; i++)
		plan_test(&(struct planner){ plan, tests[i], hardware, selection });
	for (size_t i = 0; i < selection->nr_globs; i++)
		if (!plan_matches(plan, selection->globs[i]))
			return selection->globs[i];
	return NULL;
}

static void add_copies(struct plan *plan, const struct planned_case *cases, size_t count, int cpu)
{
	for (size_t i = 0; i < count; i++) {
		struct planned_case copy = cases[i];

		copy.name = xstrdup(copy.name);
		copy.cpu = cpu;
		plan_add(plan, &copy);
	}
}

size_t plan_test_length(const struct plan *plan, size_t first)
{
	const struct planned_case *cases = plan->cases + first;
	size_t count = 1;

	while (first + count < plan->count && cases[count].test == cases->test &&
	       cases[count].cpu == cases->cpu)
		count++;
	return count;
}

void plan_spread(struct plan *plan, const struct cpu_list *cpus)
{
	struct plan spread = { 0 };

	for (size_t first = 0, count; first < plan->count; first += count) {
		bool per_cpu = plan->cases[first].test->per_cpu;

		count = plan_test_length(plan, first);
		for (size_t i = 0; i < (per_cpu ? cpus->count : 1); i++)
			add_copies(&spread, plan->cases + first, count,
				   per_cpu ? cpus->cpus[i] : ANY_CPU);
	}
	plan_free(plan);
	*plan = spread;
}

char *planned_case_name(const struct planned_case *c)
{
	return c->cpu == ANY_CPU ? xstrdup(c->name) : xasprintf("%s.cpu%d", c->name, c->cpu);
}

void plan_free(struct plan *plan)
{
	for (size_t i = 0; i < plan->count; i++)
		free(plan->cases[i].name);
	free(plan->cases);
	*plan = (struct plan){ 0 };
}
