/* SPDX-License-Identifier: GPL-2.0-only */
/* One cell of a grid: what some cases did on some hosts, and the findings that say more. */
#ifndef VPMU_HTML_CELL_H
#define VPMU_HTML_CELL_H

#include "report/html/page.h"

struct cell {
	size_t marks[NR_MARKS];
	size_t *blocks;
	size_t nr_blocks;
};

/* Each host belongs to one layer of @size cells, and each case to one cell of a layer. */
struct grid {
	struct cell *cells;
	size_t nr_layers, size;
	size_t *layer_of_host, *cell_of_case; /* NO_NUMBER leaves one out */
};

/* With every host and case left out. */
struct grid grid_create(const struct fleet *fleet, size_t nr_layers, size_t size);
void grid_fill(struct grid *grid, const struct html_page *page);
void grid_free(struct grid *grid);

enum mark cell_worst(const struct cell *cell);
/* A <td>. @share divides its counts: the number of hosts, if they all came out alike. */
void put_cell(FILE *out, const struct cell *cell, size_t share);

#endif
