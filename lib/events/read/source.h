/* SPDX-License-Identifier: GPL-2.0-only */
/* What a path holds: the table of one model, or a tree of them under a mapfile.csv. */
#ifndef VPMU_EVENTS_READ_SOURCE_H
#define VPMU_EVENTS_READ_SOURCE_H

#include "events/read/cpu_id.h"
#include "events/table.h"

struct table_model {
	char *name; /* within its tree, such as "skylake"; else the last part of its path */
	char *path;
	enum vendor vendor;	   /* VENDOR_UNKNOWN: the reader will guess */
	struct location mapped_at; /* its row of the mapfile, if it has one */
};

struct table_source {
	struct table_model *models;
	size_t nr_models;
	char *mapfile; /* NULL unless this is a tree */
};

/*
 * Lists the models at @path. Of a tree, these are the one for @cpu, or all if @cpu is NULL.
 * Release @source even after a failure.
 */
bool table_source_open(struct table_source *source, const char *path, const struct cpu_id *cpu,
		       char **error);
bool is_table_tree(const char *path);
void table_source_release(struct table_source *source);
const struct table_model *table_source_find(const struct table_source *source, const char *name);

struct event_table *table_model_load(const struct table_model *model, char **error);
/*
 * Loads a file, a model's folder, or the model of a tree that @cpu selects; only a tree needs @cpu.
 * On failure, returns NULL and sets *@error to "file:line: cause", which the caller frees.
 */
struct event_table *event_table_load(const char *path, const struct cpu_id *cpu, char **error);

#endif
