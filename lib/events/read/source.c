// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the CPU models whose event tables are at a path. The path is one model's file or folder, or
 * a tree: the tables of many models, with a mapfile.csv that says which CPUs each is for.
 */
#include "events/read/source.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "events/read/reader.h"

/* Other architectures' tables have the same formats, and would be read as Intel's. */
static void check_path_is_x86(const char *path)
{
	static const char *const others[] = { "alpha", "arm",	"arm64",   "avr32", "ia64",
					      "mips",  "nds32", "powerpc", "ppc",   "ppc64",
					      "riscv", "s390",	"tile" };
	const char *whole = pool_printf("%s/", pool_text(realpath(path, NULL)) ?: path);

	/* Linux's folders are under pmu-events/arch, and OProfile's under events. */
	for_each_item(arch, others, COUNT_OF(others))
		if (strstr(whole, TEXT("/pmu-events/arch/%s/", *arch)) ||
		    strstr(whole, TEXT("/events/%s/", *arch)))
			throw_at(whole_file(path), NOT_X86 "it is among those of %s", *arch);
}

const char *find_mapfile(const char *path)
{
	static const char *const places[] = {
		"mapfile.csv",
		"x86/mapfile.csv",
		"arch/x86/mapfile.csv",
		"pmu-events/arch/x86/mapfile.csv",
		"tools/perf/pmu-events/arch/x86/mapfile.csv",
	};

	if (!is_folder(path))
		return has_suffix(path, ".csv") ? pool_strdup(path) : NULL;
	for_each_item(place, places, COUNT_OF(places))
		if (is_plain_file(join_path(path, *place)))
			return join_path(path, *place);
	return NULL;
}

const struct table_model *model_named(const struct table_source *source, const char *name)
{
	for_each_item(model, source->models, source->nr_models)
		if (!strcmp(model->name, name))
			return model;
	return NULL;
}

/* @row is NULL for a table that the mapfile does not name. */
static void add_table_once(struct table_source *tree, const char *name,
			   const struct mapfile_row *row)
{
	struct table_model model = {
		.name = name,
		.path = join_path(folder_of(tree->mapfile), name),
		.vendor = row ? cpu_id_vendor(row->pattern) : VENDOR_UNKNOWN,
		.rows = { row },
		.nr_rows = row ? 1 : 0,
	};

	if (!model_named(tree, name))
		pool_append(tree->models, tree->nr_models, model);
}

/* Adds the files FOLDER/events/@glob of perfmon's layout. */
static void add_perfmon_files(struct table_source *tree, const char *root, const char *glob)
{
	for (const char **folder = list_folder(root, "*"); *folder; folder++) {
		const char *events = join_path(*folder, "events");

		for (const char **file = list_folder(join_path(root, events), glob); *file; file++)
			add_table_once(tree, join_path(events, *file), NULL);
	}
}

static void add_every_table(struct table_source *tree)
{
	const char *root = folder_of(tree->mapfile);

	for_each_item(row, tree->rows, tree->nr_rows)
		add_table_once(tree, row->table, row);
	/* A patch may add a table and forget its row. Its events still need checking. */
	for (const char **folder = list_folder(root, "*"); *folder; folder++)
		if (*list_folder(join_path(root, *folder), "*.json"))
			add_table_once(tree, *folder, NULL);
	add_perfmon_files(tree, root, "*core.json");
	add_perfmon_files(tree, root, "*_uncore_experimental.json");
}

/*
 * As in perf, the first row that matches wins for each PMU. A "core" row is for all of a CPU's
 * cores, so it and the "hybridcore" rows also exclude each other.
 */
static bool earlier_row_wins(const struct table_model *model, const struct mapfile_row *row)
{
	for_each_item(earlier, model->rows, model->nr_rows)
		if (!strcmp((*earlier)->pmu, row->pmu) ||
		    ((*earlier)->kind == ROW_CORE && row->kind == ROW_CORE &&
		     is_hybrid_pmu((*earlier)->pmu) != is_hybrid_pmu(row->pmu)))
			return true;
	return false;
}

struct table_model model_for_cpu(const struct table_source *tree, const struct cpu_id *cpu,
				 bool with_uncore)
{
	struct table_model model = { .cpu = cpu };
	const struct mapfile_row *core = NULL;

	for_each_item(row, tree->rows, tree->nr_rows) {
		if (model.nr_rows == MAX_MODEL_ROWS || earlier_row_wins(&model, row) ||
		    (row->kind == ROW_UNCORE && !with_uncore) || !mapfile_row_matches(row, cpu))
			continue;
		model.rows[model.nr_rows++] = row;
		if (row->kind == ROW_CORE) {
			/* A model with a file for each kind of core is named after their folder. */
			model.name = core ? folder_of(core->table) : row->table;
			core = core ?: row;
		}
	}
	if (!core)
		return (struct table_model){ 0 };
	model.path = join_path(folder_of(tree->mapfile), model.name);
	model.vendor = cpu_id_vendor(core->pattern);
	return model;
}

static struct table_model select_model(const struct table_source *tree, const struct cpu_id *cpu)
{
	struct table_model model = model_for_cpu(tree, cpu, WITH_UNCORE);
	struct cpu_id longer;

	if (model.name)
		return model;
	for (unsigned int stepping = 0; stepping < NR_STEPPINGS; stepping++)
		if (cpu_id_parse(TEXT("%s-%X", cpu->full, stepping), &longer) &&
		    model_for_cpu(tree, &longer, CORE_ONLY).name)
			throw_at(whole_file(tree->mapfile),
				 "the table for %s depends on the stepping; add it, as in %s-4",
				 cpu->full, cpu->full);
	throw_at(whole_file(tree->mapfile), "no table for %s; --cpu-id picks another CPU",
		 cpu->full);
}

static struct table_model single_model(const char *given, const struct cpu_id *cpu)
{
	struct table_model model = { .cpu = cpu, .vendor = cpu_id_vendor(cpu ? cpu->full : "") };
	char *path = pool_strdup(given);
	/* Either of OProfile's two files stands for their folder. */
	bool is_oprofile =
		!strcmp(basename(path), "events") || !strcmp(basename(path), "unit_masks");

	for (size_t end = strlen(path); end > 1 && path[end - 1] == '/'; end--)
		path[end - 1] = '\0';
	model.path = is_oprofile && !is_folder(path) ? folder_of(path) : path;
	model.name = real_basename(model.path);
	return model;
}

struct table_source open_table_source(const char *path, const struct cpu_id *cpu)
{
	struct table_source source = { .mapfile = find_mapfile(path) };

	if (access(path, F_OK))
		throw_at(whole_file(path), "%s", strerror(errno));
	check_path_is_x86(path);
	if (source.mapfile)
		read_mapfile(&source);
	if (source.mapfile && !cpu)
		add_every_table(&source);
	else
		pool_append(source.models, source.nr_models,
			    source.mapfile ? select_model(&source, cpu) : single_model(path, cpu));
	return source;
}

const struct table_model *find_table_model(const char *path, const struct cpu_id *cpu)
{
	/* A single table may be another vendor's, so the host's CPU says nothing about it. */
	if (!cpu && find_mapfile(path))
		cpu = host_cpu_id();
	return open_table_source(path, cpu).models;
}
