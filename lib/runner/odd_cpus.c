// SPDX-License-Identifier: GPL-2.0-only
/* After "run --cpus", names each CPU on which a case fails that passes on another CPU. */
#include <string.h>

#include "runner/runner.h"
#include "util/names.h"
#include "util/pool.h"

#define NAMES_WIDTH 120 /* characters */

/* A case's name ends in ".cpuN" if it was tied to a CPU. @passed has names without that ending. */
static void notice_cpu(struct run_result *run, int cpu, const struct name_set *passed)
{
	struct name_set odd = { 0 };
	size_t number;

	for_each_item(c, run->cases, run->nr_cases) {
		const char *name;

		if ((c->status != STATUS_FAIL && c->status != STATUS_TIMEOUT) ||
		    strcmp(glob_cpu_part(c->name) ?: "", TEXT(".cpu%d", cpu)) != 0)
			continue;
		name = pool_text(glob_without_cpu(c->name));
		if (name_set_find(passed, name, &number))
			name_set_add(&odd, name);
	}
	if (odd.count)
		run_result_add_notice(
			run,
			xasprintf(
				"CPU %d differs from the rest. These fail there and pass on other CPUs: %s",
				cpu, pool_text(fold_names(odd.names, odd.count, NAMES_WIDTH))));
	name_set_free(&odd);
}

void notice_cpus_that_differ(struct run_result *run, const struct cpu_list *cpus)
{
	struct name_set passed = { 0 };

	for (size_t i = 0; cpus->count > 1 && i < run->nr_cases; i++)
		if (run->cases[i].status == STATUS_PASS)
			name_set_take(&passed, glob_without_cpu(run->cases[i].name));
	for (size_t i = 0; passed.count && i < cpus->count; i++)
		notice_cpu(run, cpus->cpus[i], &passed);
	name_set_free(&passed);
}
