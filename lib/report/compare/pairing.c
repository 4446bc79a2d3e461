// SPDX-License-Identifier: GPL-2.0-only
#include "report/compare/pairing.h"

#include <stdlib.h>
#include <string.h>

#include "vpmu/util.h"

char *file_stem(const char *path)
{
	char *stem = xstrdup(basename(path)), *dot = strrchr(stem, '.');

	if (dot && dot != stem && !strcmp(dot, ".json"))
		*dot = '\0';
	return stem;
}

char *qualified_host_name(const char *hostname, const char *path)
{
	char *stem = file_stem(path), *name;

	if (!hostname || !strncmp(stem, hostname, strlen(hostname)))
		return stem;
	name = xasprintf("%s:%s", hostname, stem);
	free(stem);
	return name;
}

/* scripts/fleet names each file after its host, so even a damaged one finds its pair. */
static char *hostname_of(const struct named_results *results, size_t i)
{
	const char *hostname = results->hostnames[i];

	return hostname && *hostname ? xstrdup(hostname) : file_stem(results->paths[i]);
}

static void find_shared_hostnames(const struct named_results *results, struct name_set *shared)
{
	struct name_set seen = {};

	for (size_t i = 0; i < results->count; i++) {
		size_t nr_seen = seen.count, number = name_set_take(&seen, hostname_of(results, i));

		if (number < nr_seen)
			name_set_add(shared, seen.names[number]);
	}
	name_set_free(&seen);
}

struct host_pair *pair_hosts(const struct named_results sides[NR_SIDES], size_t *nr_pairs)
{
	struct host_pair *pairs =
		xcalloc(sides[SIDE_OLD].count + sides[SIDE_NEW].count, sizeof(*pairs));
	struct name_set shared = {}, keys = {};

	for (enum side side = 0; side < NR_SIDES; side++)
		find_shared_hostnames(&sides[side], &shared);
	for (enum side side = 0; side < NR_SIDES; side++) {
		for (size_t i = 0, unused; i < sides[side].count; i++) {
			const char *path = sides[side].paths[i];
			char *hostname = hostname_of(&sides[side], i);
			bool is_shared = name_set_find(&shared, hostname, &unused);
			/* No file's name has a slash, so two hosts cannot come to one key. */
			char *key = xasprintf("%s/%s", hostname, is_shared ? basename(path) : "");
			struct host_pair *pair = &pairs[name_set_take(&keys, key)];

			if (!pair->name)
				pair->name = is_shared ? qualified_host_name(hostname, path) :
							 xstrdup(hostname);
			pair->paths[side] = path;
			pair->shares_hostname = is_shared;
			free(hostname);
		}
	}
	*nr_pairs = keys.count;
	name_set_free(&shared);
	name_set_free(&keys);
	return pairs;
}
