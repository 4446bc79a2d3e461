/* SPDX-License-Identifier: GPL-2.0-only */
/* mapfile.csv, which maps patterns for CPU ids to the tables of a tree. */
#ifndef VPMU_EVENTS_READ_MAPFILE_H
#define VPMU_EVENTS_READ_MAPFILE_H

#include <regex.h>

#include "events/location.h"
#include "events/read/cpu_id.h"

#define MAX_MAPFILE_ROWS  1024
#define MAX_PATTERN_BYTES 128

struct mapfile_row {
	regex_t pattern;
	enum vendor vendor;
	char *table; /* relative to the mapfile's folder */
	unsigned int line;
};

/* Starts zeroed, and holds only the rows for core events. */
struct mapfile {
	struct mapfile_row *rows;
	size_t nr_rows;
};

bool mapfile_read(struct mapfile *map, const char *path, char **error);
/* The first row that matches the whole of @cpu, with or without its stepping; or NULL. */
const struct mapfile_row *mapfile_match(const struct mapfile *map, const struct cpu_id *cpu);
/* Would some row match, had @cpu a stepping? */
bool mapfile_needs_stepping(const struct mapfile *map, const struct cpu_id *cpu);
void mapfile_release(struct mapfile *map);

#endif
