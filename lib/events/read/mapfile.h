/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the mapfile.csv of perf or Intel's perfmon, which names the event tables of each CPU. */
#ifndef VPMU_EVENTS_READ_MAPFILE_H
#define VPMU_EVENTS_READ_MAPFILE_H

#include <regex.h>

#include "events/problems.h"
#include "events/read/cpu_id.h"

#define MAX_MAPFILE_ROWS  1024
#define MAX_MAPFILE_CPUS  8192
#define MAX_PATTERN_BYTES 128

enum row_kind {
	ROW_CORE,
	ROW_UNCORE,
	ROW_UNKNOWN, /* the EventType column has a value that is new */
};

struct mapfile_row {
	const char *pattern; /* a regular expression for CPU ids */
	regex_t *regex;
	size_t literal_length; /* every match starts with this many characters of @pattern */
	enum row_kind kind;
	/*
	 * The PMU whose events the row gives: "cpu", or the like of "cpu_atom" on a hybrid CPU.
	 * Except in a ROW_CORE, it is the EventType column, such as "uncore".
	 */
	const char *pmu;
	const char *table; /* a folder or a file, relative to the mapfile's folder */
	struct location where;
};

struct mapfile {
	const char *path;
	struct mapfile_row *rows; /* without the rows for metrics and other lists with no events */
	size_t nr_rows;
};

/* Calls throw_at() on any error. */
struct mapfile read_mapfile(const char *path);
/* Whether the pattern matches the whole of @cpu, with or without its stepping. */
bool mapfile_row_matches(const struct mapfile_row *row, const struct cpu_id *cpu);
/*
 * Returns every CPU id that has core events, with each stepping where a pattern names steppings.
 * It passes over a pattern that does not start with a literal vendor and family.
 */
struct cpu_id *mapfile_cpus(const struct mapfile *map, size_t *count);

#endif
