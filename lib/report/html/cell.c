// SPDX-License-Identifier: GPL-2.0-only
#include "report/html/cell.h"

#include <stdlib.h>
#include <sys/param.h>

#include "util/array.h"

/* A pass shows green only while at most one case in this many was skipped. */
#define CASES_PER_SKIP 4

static size_t *no_numbers(size_t count)
{
	size_t *numbers = xcalloc(count, sizeof(*numbers));

	for (size_t i = 0; i < count; i++)
		numbers[i] = NO_NUMBER;
	return numbers;
}

struct grid grid_create(const struct fleet *fleet, size_t nr_layers, size_t size)
{
	return (struct grid){
		.cells = xcalloc(nr_layers * size, sizeof(struct cell)),
		.nr_layers = nr_layers,
		.size = size,
		.layer_of_host = no_numbers(fleet->nr_hosts),
		.cell_of_case = no_numbers(fleet->case_names.count),
	};
}

static struct cell *cell_at(const struct grid *grid, size_t host, size_t case_number)
{
	size_t layer = grid->layer_of_host[host], cell = grid->cell_of_case[case_number];

	if (layer == NO_NUMBER || cell == NO_NUMBER)
		return NULL;
	return &grid->cells[layer * grid->size + cell];
}

static void link_finding(struct grid *grid, const struct fleet *fleet,
			 const struct finding *finding, size_t block)
{
	for (size_t i = 0, case_number; i < finding->nr_cases; i++) {
		if (!name_set_find(&fleet->case_names, finding->cases[i], &case_number))
			continue;
		for (size_t j = 0; j < finding->nr_hosts; j++) {
			struct cell *cell = cell_at(grid, finding->hosts[j], case_number);

			if (!cell ||
			    (cell->nr_blocks && cell->blocks[cell->nr_blocks - 1] == block))
				continue;
			cell->blocks = grow_array(cell->blocks, cell->nr_blocks, sizeof(block));
			cell->blocks[cell->nr_blocks++] = block;
		}
	}
}

static void count_marks(struct grid *grid, const struct fleet *fleet)
{
	size_t nr_cases = fleet->case_names.count;
	uint8_t *worst = xcalloc(grid->nr_layers, nr_cases);

	for (size_t host = 0; host < fleet->nr_hosts; host++) {
		size_t layer = grid->layer_of_host[host];

		for (size_t i = 0; layer != NO_NUMBER && i < fleet->hosts[host].nr_ranks; i++)
			worst[layer * nr_cases + i] =
				MAX(worst[layer * nr_cases + i], fleet->hosts[host].ranks[i]);
	}
	for (size_t layer = 0; layer < grid->nr_layers; layer++)
		for (size_t i = 0; i < nr_cases; i++)
			if (grid->cell_of_case[i] != NO_NUMBER)
				grid->cells[layer * grid->size + grid->cell_of_case[i]]
					.ranks[worst[layer * nr_cases + i]]++;
	free(worst);
}

void grid_fill(struct grid *grid, const struct html_page *page)
{
	const struct html_block *blocks = page->findings.blocks;

	count_marks(grid, page->fleet);
	for (size_t block = 0; block < page->findings.nr_blocks; block++)
		for (size_t i = 0; i < blocks[block].count; i++)
			link_finding(grid, page->fleet, &blocks[block].first[i], block);
}

void grid_free(struct grid *grid)
{
	for (size_t i = 0; i < grid->nr_layers * grid->size; i++)
		free(grid->cells[i].blocks);
	free(grid->cells);
	free(grid->layer_of_host);
	free(grid->cell_of_case);
}

enum rank cell_rank(const struct cell *cell)
{
	size_t nr_skips = cell->ranks[RANK_SKIP];
	enum rank worst = NR_RANKS - 1;

	while (worst > RANK_ABSENT && !cell->ranks[worst])
		worst--;
	if (worst == RANK_PASS && CASES_PER_SKIP * nr_skips > cell->ranks[RANK_PASS] + nr_skips)
		return RANK_SKIP;
	return worst;
}

void cell_add_marks(struct cell *sum, const struct cell *cell)
{
	for (enum rank rank = 0; rank < NR_RANKS; rank++)
		sum->ranks[rank] += cell->ranks[rank];
}

/* Colour is never the only sign, and a bare tick means that every case ran and surely passed. */
static void put_cell_text(FILE *out, const struct cell *cell, enum rank rank)
{
	size_t nr_passes = cell->ranks[RANK_PASS], nr_skips = cell->ranks[RANK_SKIP];

	if (rank > RANK_PASS)
		fprintf(out, "%zu %s", cell->ranks[rank],
			rank == RANK_PASS_IN_DOUBT ? "in doubt" : rank_name(rank));
	else if (nr_passes && nr_skips)
		fprintf(out, "%zu/%zu ran", nr_passes, nr_passes + nr_skips);
	else if (rank != RANK_ABSENT)
		fputs(nr_passes ? "&#10003;" : "skip", out);
}

void put_cell(FILE *out, const char *tag, const char *label, const struct cell *cell)
{
	const char *separator = "";

	fprintf(out, "<%s class=\"%s\" title=\"", tag, rank_name(cell_rank(cell)));
	for (enum rank rank = NR_RANKS - 1; rank > RANK_ABSENT; rank--) {
		if (cell->ranks[rank]) {
			fprintf(out, "%s%zu %s", separator, cell->ranks[rank], rank_name(rank));
			separator = ", ";
		}
	}
	fputs("\">", out);
	if (cell->nr_blocks) {
		fprintf(out, "<a href=\"#f%zu\" data-findings=\"", cell->blocks[0]);
		for (size_t i = 0; i < cell->nr_blocks; i++)
			fprintf(out, "%s%zu", i ? " " : "", cell->blocks[i]);
		fputs("\">", out);
	}
	if (label)
		html_element(out, "<small>", label,
			     cell_rank(cell) == RANK_ABSENT ? "</small> not run" : "</small> ");
	put_cell_text(out, cell, cell_rank(cell));
	fprintf(out, "%s</%s>", cell->nr_blocks ? "</a>" : "", tag);
}
