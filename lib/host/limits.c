// SPDX-License-Identifier: GPL-2.0-only
/* Explains an errno that may come from a resource limit, and names the limit to raise. */
#include "host/probe.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/exit_status.h"

static const struct limit {
	int error, resource;
	unsigned int unit; /* ulimit prints the limit divided by this */
	const char *what, *flag, *other_limit;
} limits[] = {
	{ EAGAIN, RLIMIT_NPROC, 1, "processes and threads", "-u", "the cgroup's pids.max" },
	{ ENOMEM, RLIMIT_AS, 1024, "memory", "-v", "the cgroup's memory.max" },
	{ EMFILE, RLIMIT_NOFILE, 1, "open files", "-n", "fs.nr_open" },
};

static const struct limit *find_limit(int error)
{
	for (size_t i = 0; i < COUNT_OF(limits); i++)
		if (limits[i].error == error)
			return &limits[i];
	return NULL;
}

bool error_is_a_limit(int error)
{
	return find_limit(error);
}

const char *describe_limit(char *text, int error)
{
	const struct limit *limit = find_limit(error);
	struct rlimit set;

	if (!limit || getrlimit(limit->resource, &set))
		return format_text(text, "%s", strerror(error));
	return format_text(text, "%s; raise the limit on %s ('ulimit %s' is %s), or %s",
			   strerror(error), limit->what, limit->flag,
			   set.rlim_cur == RLIM_INFINITY ? "unlimited" :
							   TEXT("%lu", set.rlim_cur / limit->unit),
			   limit->other_limit);
}

void exit_for_lack_of_resource(const char *what, int error)
{
	char text[TEXT_SIZE];

	fprintf(stderr, "%s: %s", what, describe_limit(text, error));
	_exit(EXIT_SUITE_ERROR);
}
