// SPDX-License-Identifier: GPL-2.0-only
#include "events/read/source.h"

#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "events/read/files.h"
#include "events/read/mapfile.h"
#include "events/read/reader.h"
#include "events/text.h"
#include "util/array.h"

static char *folder_of(const char *path)
{
	char *copy = xstrdup(path), *folder = xstrdup(dirname(copy));

	free(copy);
	return folder;
}

static char *last_part(const char *path)
{
	char *copy = realpath(path, NULL) ?: xstrdup(path), *name = xstrdup(basename(copy));

	free(copy);
	return name;
}

static bool is_named(const char *path, const char *name)
{
	const char *slash = strrchr(path, '/');

	return !strcmp(slash ? slash + 1 : path, name);
}

static bool has_file(const char *folder, const char *name)
{
	char *path = join_path(folder, name);
	bool found = is_plain_file(path);

	free(path);
	return found;
}

/* Takes a mapfile, its folder, or one of the folders above that in the Linux source. */
static char *find_mapfile(const char *path)
{
	static const char *const places[] = {
		"mapfile.csv",
		"x86/mapfile.csv",
		"arch/x86/mapfile.csv",
		"pmu-events/arch/x86/mapfile.csv",
		"tools/perf/pmu-events/arch/x86/mapfile.csv",
	};

	if (!is_folder(path))
		return has_suffix(path, ".csv") ? xstrdup(path) : NULL;
	for (size_t i = 0; i < COUNT_OF(places); i++)
		if (has_file(path, places[i]))
			return join_path(path, places[i]);
	return NULL;
}

static void add_model(struct table_source *source, struct table_model model)
{
	source->models = grow_array(source->models, source->nr_models, sizeof(*source->models));
	source->models[source->nr_models++] = model;
}

const struct table_model *table_source_find(const struct table_source *source, const char *name)
{
	for (size_t i = 0; i < source->nr_models; i++)
		if (!strcmp(source->models[i].name, name))
			return &source->models[i];
	return NULL;
}

/* @row is NULL for a folder that the mapfile does not name. */
static void add_model_of_tree(struct table_source *source, const char *name,
			      const struct mapfile_row *row)
{
	struct table_model model = { .vendor = VENDOR_UNKNOWN };
	char *root;

	if (table_source_find(source, name))
		return;
	root = folder_of(source->mapfile);
	model.name = xstrdup(name);
	model.path = join_path(root, name);
	if (row) {
		model.vendor = row->vendor;
		model.mapped_at = (struct location){ source->mapfile, row->line };
	}
	add_model(source, model);
	free(root);
}

/* A patch may add a model's folder and forget its row; its events still want checking. */
static void add_unmapped_folders(struct table_source *source)
{
	char *root = folder_of(source->mapfile);
	struct dirent **names = NULL;
	int count = scandir(root, &names, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		char *path = join_path(root, names[i]->d_name);

		if (names[i]->d_name[0] != '.' && folder_has_json(path))
			add_model_of_tree(source, names[i]->d_name, NULL);
		free(path);
		free(names[i]);
	}
	free(names);
	free(root);
}

static bool select_model(struct table_source *source, const struct mapfile *map,
			 const struct cpu_id *cpu, char **error)
{
	const struct mapfile_row *row = mapfile_match(map, cpu);

	if (row) {
		add_model_of_tree(source, row->table, row);
		return true;
	}
	if (mapfile_needs_stepping(map, cpu))
		return fail_at(error, whole_file(source->mapfile),
			       "the table for %s depends on the stepping; add it, as in %s-4",
			       cpu->full, cpu->full);
	return fail_at(error, whole_file(source->mapfile),
		       "no table for %s; --cpu-id picks another CPU", cpu->full);
}

static bool open_tree(struct table_source *source, const struct cpu_id *cpu, char **error)
{
	struct mapfile map = { 0 };
	bool ok = mapfile_read(&map, source->mapfile, error);

	if (ok && cpu) {
		ok = select_model(source, &map, cpu, error);
	} else if (ok) {
		for (size_t i = 0; i < map.nr_rows; i++)
			add_model_of_tree(source, map.rows[i].table, &map.rows[i]);
		add_unmapped_folders(source);
	}
	mapfile_release(&map);
	return ok;
}

/* Either of OProfile's two files stands for their folder. */
static char *table_path(const char *path)
{
	char *copy;

	if (!is_folder(path) && (is_named(path, "events") || is_named(path, "unit_masks")))
		return folder_of(path);
	copy = xstrdup(path);
	for (size_t end = strlen(copy); end > 1 && copy[end - 1] == '/'; end--)
		copy[end - 1] = '\0';
	return copy;
}

bool table_source_open(struct table_source *source, const char *path, const struct cpu_id *cpu,
		       char **error)
{
	struct table_model model = { .vendor = cpu_id_vendor(cpu ? cpu->full : "") };

	*source = (struct table_source){ 0 };
	if (access(path, F_OK))
		return fail_at(error, whole_file(path), "%s", strerror(errno));
	source->mapfile = find_mapfile(path);
	if (source->mapfile)
		return open_tree(source, cpu, error);
	model.path = table_path(path);
	model.name = last_part(model.path);
	add_model(source, model);
	return true;
}

void table_source_release(struct table_source *source)
{
	for (size_t i = 0; i < source->nr_models; i++) {
		free(source->models[i].name);
		free(source->models[i].path);
	}
	free(source->models);
	free(source->mapfile);
	*source = (struct table_source){ 0 };
}

static bool read_model(struct event_table *table, const struct table_model *model, char **error)
{
	if (model->mapped_at.file && !is_folder(model->path) && !is_plain_file(model->path))
		return fail_at(error, model->mapped_at, "there is no table %s", model->path);
	if (has_file(model->path, "events") || has_file(model->path, "unit_masks"))
		return read_oprofile_table(table, error);
	return read_json_table(table, error);
}

struct event_table *table_model_load(const struct table_model *model, char **error)
{
	struct event_table *table = xcalloc(1, sizeof(*table));

	table->path = table_own_string(table, xstrdup(model->path));
	table->vendor = model->vendor;
	if (!read_model(table, model, error)) {
		event_table_free(table);
		return NULL;
	}
	for (size_t i = 0; i < table->nr_events; i++)
		table->events[i].vendor = table->vendor;
	return table;
}

bool is_table_tree(const char *path)
{
	char *mapfile = find_mapfile(path);
	bool found = mapfile;

	free(mapfile);
	return found;
}

struct event_table *event_table_load(const char *path, const struct cpu_id *cpu, char **error)
{
	struct event_table *table = NULL;
	struct table_source source;

	if (table_source_open(&source, path, cpu, error)) {
		assert(source.nr_models == 1);
		table = table_model_load(&source.models[0], error);
	}
	table_source_release(&source);
	return table;
}
