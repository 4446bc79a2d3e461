// SPDX-License-Identifier: GPL-2.0-only
#include "report/html/cell.h"

#include <stdlib.h>

#include "util/array.h"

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

void grid_fill(struct grid *grid, const struct html_page *page)
{
	const struct fleet *fleet = page->fleet;

	for (size_t host = 0; host < fleet->nr_hosts; host++) {
		for (size_t i = 0; i < fleet->hosts[host].nr_marks; i++) {
			struct cell *cell = cell_at(grid, host, i);

			if (cell)
				cell->marks[fleet->hosts[host].marks[i]]++;
		}
	}
	for (size_t block = 0; block < page->nr_blocks; block++)
		for (size_t i = 0; i < page->blocks[block].count; i++)
			link_finding(grid, fleet, &page->blocks[block].first[i], block);
}

void grid_free(struct grid *grid)
{
	for (size_t i = 0; i < grid->nr_layers * grid->size; i++)
		free(grid->cells[i].blocks);
	free(grid->cells);
	free(grid->layer_of_host);
	free(grid->cell_of_case);
}

enum mark cell_worst(const struct cell *cell)
{
	enum mark worst = NR_MARKS - 1;

	while (worst > MARK_ABSENT && !cell->marks[worst])
		worst--;
	return worst;
}

/* Colour is never the only sign: each cell has a word or a symbol too. */
static void put_cell_text(FILE *out, const struct cell *cell, enum mark worst, size_t share)
{
	if (worst == MARK_PASS)
		fputs("&#10003;", out);
	else if (worst == MARK_SKIP)
		fputs("skip", out);
	else
		fprintf(out, "%zu %s", cell->marks[worst] / share, mark_name(worst));
}

void put_cell(FILE *out, const struct cell *cell, size_t share)
{
	enum mark worst = cell_worst(cell);

	if (worst == MARK_ABSENT) {
		fputs("<td></td>", out);
		return;
	}
	fprintf(out, "<td class=\"%s\" title=\"", mark_name(worst));
	for (enum mark mark = worst; mark > MARK_ABSENT; mark--)
		if (cell->marks[mark])
			fprintf(out, "%s%zu %s", mark == worst ? "" : ", ",
				cell->marks[mark] / share, mark_name(mark));
	fputs("\">", out);
	if (cell->nr_blocks) {
		fprintf(out, "<a href=\"#f%zu\" data-findings=\"", cell->blocks[0]);
		for (size_t i = 0; i < cell->nr_blocks; i++)
			fprintf(out, "%s%zu", i ? " " : "", cell->blocks[i]);
		fputs("\">", out);
	}
	put_cell_text(out, cell, worst, share);
	fputs(cell->nr_blocks ? "</a></td>" : "</td>", out);
}
