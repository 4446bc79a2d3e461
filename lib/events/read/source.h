/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds and loads the event tables at a path. The path holds either the table of one CPU model,
 * or a tree: the tables of many models, under a mapfile.csv. On an error, these call throw_at().
 */
#ifndef VPMU_EVENTS_READ_SOURCE_H
#define VPMU_EVENTS_READ_SOURCE_H

#include <regex.h>

#include "events/read/cpu_id.h"
#include "events/table.h"

/* A hybrid CPU with three kinds of core and two uncore files has five. */
#define MAX_MODEL_ROWS 16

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

/* Says where one model's table is. A model that a tree lacks is all zeroes. */
struct table_model {
	const char *name; /* within its tree, such as "skylake"; else the last part of its path */
	const char *path;
	const struct cpu_id *cpu; /* NULL unless a CPU id selected the model */
	enum vendor vendor;	  /* if VENDOR_UNKNOWN, the reader guesses */
	/* The model's rows in the mapfile, if any. perfmon has a row for each file. */
	const struct mapfile_row *rows[MAX_MODEL_ROWS];
	size_t nr_rows;
};

struct table_source {
	struct table_model *models;
	size_t nr_models;
	const char *mapfile;	  /* its path; NULL unless this is a tree */
	struct mapfile_row *rows; /* without the rows for metrics and other lists with no events */
	size_t nr_rows;
};

/* Fills @tree->rows from @tree->mapfile. */
void read_mapfile(struct table_source *tree);
/* Whether the pattern matches the whole of @cpu, with or without its stepping. */
bool mapfile_row_matches(const struct mapfile_row *row, const struct cpu_id *cpu);
/*
 * Returns every CPU id that has core events, with each stepping where a pattern names steppings.
 * It passes over a pattern that does not start with a literal vendor and family.
 */
struct cpu_id *mapfile_cpus(const struct table_source *tree, size_t *count);

/* @path may be a mapfile, its folder, or a folder above that in Linux. Otherwise returns NULL. */
const char *find_mapfile(const char *path);
/* Lists the models at @path. In a tree, that is the model of @cpu, or all if @cpu is NULL. */
struct table_source open_table_source(const char *path, const struct cpu_id *cpu);
/* Returns the one model at @path. In a tree, that is the model of @cpu, or else the host's. */
const struct table_model *find_table_model(const char *path, const struct cpu_id *cpu);
/* Returns NULL if @source has no such model. */
const struct table_model *model_named(const struct table_source *source, const char *name);
#define WITH_UNCORE true
#define CORE_ONLY   false
struct table_model model_for_cpu(const struct table_source *tree, const struct cpu_id *cpu,
				 bool with_uncore);
/* If @pmu is not NULL, the table keeps only that PMU of a hybrid CPU. */
struct event_table *load_event_table(const struct table_model *model, const char *pmu);

struct model_pairs {
	struct model_pair {
		struct table_model old, new; /* neither has the rows for uncore events */
	} * pairs;
	size_t count;
};

/* Pairs the models that some CPU id selects in both trees, and then the rest by name. */
struct model_pairs pair_models(const struct table_source *old, const struct table_source *new);
/* Whether @model has the folder or file of that name. */
bool model_has_table(const struct table_model *model, const char *name);

#endif
