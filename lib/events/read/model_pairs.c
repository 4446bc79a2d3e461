// SPDX-License-Identifier: GPL-2.0-only
/* Finds which CPU model in one tree of event tables is which in another, whatever their names. */
#include "events/read/source.h"

bool model_has_table(const struct table_model *model, const char *name)
{
	for_each_item(row, model->rows, model->nr_rows)
		if (!strcmp((*row)->table, name))
			return true;
	return model->name && !strcmp(model->name, name);
}

static bool is_within(const struct table_model *part, const struct table_model *whole)
{
	for_each_item(row, part->rows, part->nr_rows)
		if (!model_has_table(whole, (*row)->table))
			return false;
	return part->nr_rows || !part->name || model_has_table(whole, part->name);
}

static bool is_covered(const struct model_pair *pair, const struct model_pair *by)
{
	return is_within(&pair->old, &by->old) && is_within(&pair->new, &by->new);
}

/*
 * Keeps only pairs that compare something that no other does. Many CPUs share a pair; one tree may
 * know a model under one more id; and a hybrid may be sold without one of its kinds of core.
 */
static void add_pair(struct model_pairs *list, struct table_model old, struct table_model new)
{
	struct model_pair pair = { old, new };
	size_t kept = 0;

	for_each_item(other, list->pairs, list->count)
		if (is_covered(&pair, other))
			return;
	for_each_item(other, list->pairs, list->count)
		if (!is_covered(other, &pair))
			list->pairs[kept++] = *other;
	list->count = kept;
	pool_append(list->pairs, list->count, pair);
}

struct model_pairs pair_models(const struct table_source *old, const struct table_source *new)
{
	static const struct table_model none;
	const struct table_source *trees[] = { new, old };
	struct model_pairs list = { 0 };

	for_each_item(tree, trees, COUNT_OF(trees)) {
		size_t count;
		const struct cpu_id *cpus = mapfile_cpus(*tree, &count);

		for_each_item(cpu, cpus, count)
			add_pair(&list, model_for_cpu(old, cpu, CORE_ONLY),
				 model_for_cpu(new, cpu, CORE_ONLY));
	}
	/* A model that no CPU id has paired goes with the model of the same name, if any. */
	for_each_item(tree, trees, COUNT_OF(trees)) {
		for_each_item(m, (*tree)->models, (*tree)->nr_models) {
			bool skip = m->nr_rows && m->rows[0]->kind == ROW_UNCORE;

			for_each_item(pair, list.pairs, list.count)
				skip = skip ||
				       model_has_table(*tree == new ? &pair->new : &pair->old,
						       m->name);
			if (!skip)
				add_pair(&list, *(model_named(old, m->name) ?: &none),
					 *(model_named(new, m->name) ?: &none));
		}
	}
	return list;
}
