// SPDX-License-Identifier: GPL-2.0-only
/* Turns the globs on the command line into a plan: the list of cases to run. */
#include "cli/selection.h"

#include <stdlib.h>

const char *advice_on_glob(const char *glob, const char *usual)
{
	return glob_cpu_part(glob) ? "leave out its \".cpuN\", and give --cpus N" : usual;
}

static bool select_or_complain(const struct arguments *args, struct plan *plan,
			       const struct host *host, const struct selection *selection)
{
	const char *unmatched = plan_select(plan, host, selection);

	if (unmatched)
		usage_error(args, "no test matches '%s'; %s", unmatched,
			    advice_on_glob(unmatched, "'vpmu-check list --tests' names them all"));
	return !unmatched;
}

/* A glob that matches only on other hosts is no typo: one command line serves a whole fleet. */
static bool matches_on_some_host(const struct arguments *args, const struct host *host,
				 const char *glob)
{
	char *stem = glob_without_cpu(glob);
	struct plan matches;
	bool found = select_or_complain(args, &matches, host,
					&(struct selection){ &stem, 1, .thorough = true });

	free(stem);
	return found;
}

bool select_cases(const struct arguments *args, struct plan *plan, const struct host *host)
{
	const struct name_set *excluded = &args->exclude;
	bool ok = select_or_complain(
		args, plan, host,
		&(struct selection){ args->operands, args->nr_operands, args->thorough });

	if (args->cpus.count)
		plan_spread(plan, &args->cpus);
	for (size_t i = 0; ok && i < excluded->count; i++)
		ok = matches_on_some_host(args, host, excluded->names[i]);
	plan_exclude(plan,
		     &(struct selection){ excluded->names, excluded->count, .thorough = true });
	if (ok && excluded->count && !plan->count) {
		usage_error(args, "--exclude leaves no case to run");
		ok = false;
	}
	return ok;
}
