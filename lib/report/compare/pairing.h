/* SPDX-License-Identifier: GPL-2.0-only */
/* Which result in one folder is of the same host as which in another. */
#ifndef VPMU_PAIRING_H
#define VPMU_PAIRING_H

#include "report/compare/comparison.h"

struct host_pair {
	char *name;
	const char *paths[NR_SIDES]; /* NULL where that folder has no result for it */
	bool shares_hostname; /* with another result in one folder, so its file's name counts */
};

/* One folder's results. A host name is NULL if the file gives none. */
struct named_results {
	char **paths, **hostnames;
	size_t count;
};

/* Every file is in exactly one pair. The caller frees each name, and the array. */
struct host_pair *pair_hosts(const struct named_results sides[NR_SIDES], size_t *nr_pairs);

/* "node1" for results/node1.json. */
char *file_stem(const char *path);
/* "node1-20261225-120000" for a file that "run --output" named, else "node1:before". */
char *qualified_host_name(const char *hostname, const char *path);

#endif
