// SPDX-License-Identifier: GPL-2.0-only
#include "runner/odd_cpus.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/names.h"
#include "vpmu/util.h"

#define NAMES_WIDTH 120

/* Splits count.x.gp0.cpu3. Returns NULL for a case that was not tied to a CPU. */
static char *name_without_cpu(const char *name, int *cpu)
{
	const char *suffix = strrchr(name, '.');
	int length = 0;

	if (!suffix || sscanf(suffix, ".cpu%d%n", cpu, &length) != 1 || suffix[length])
		return NULL;
	return xasprintf("%.*s", (int)(suffix - name), name);
}

static void notice_cpu(struct run_result *run, int cpu, const struct name_set *odd)
{
	char *names;

	if (!odd->count)
		return;
	names = fold_names(odd->names, odd->count, NAMES_WIDTH);
	run_result_add_notice(
		run,
		xasprintf(
			"CPU %d differs from the rest. These fail there and pass on other CPUs: %s",
			cpu, names));
	free(names);
}

void notice_odd_cpus(struct run_result *run, const struct cpu_list *cpus)
{
	struct name_set passed = { 0 };
	struct name_set *odd;
	size_t number;
	int cpu;

	if (cpus->count < 2)
		return;
	odd = xcalloc(cpus->cpus[cpus->count - 1] + 1, sizeof(*odd));
	/* First gather what passes anywhere, then what fails although it does. */
	for (size_t i = 0; i < 2 * run->nr_cases; i++) {
		const struct case_result *c = &run->cases[i % run->nr_cases];
		char *name = name_without_cpu(c->name, &cpu);
		bool failed = c->status == STATUS_FAIL || c->status == STATUS_TIMEOUT;

		if (name && i < run->nr_cases && c->status == STATUS_PASS)
			name_set_add(&passed, name);
		if (name && i >= run->nr_cases && failed && name_set_find(&passed, name, &number))
			name_set_add(&odd[cpu], name);
		free(name);
	}
	for (size_t i = 0; i < cpus->count; i++) {
		notice_cpu(run, cpus->cpus[i], &odd[cpus->cpus[i]]);
		name_set_free(&odd[cpus->cpus[i]]);
	}
	name_set_free(&passed);
	free(odd);
}
