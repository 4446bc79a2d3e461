/* SPDX-License-Identifier: GPL-2.0-only */
/* A document as one HTML page that needs no other file, and that reads well without its script. */
#ifndef VPMU_REPORT_HTML_H
#define VPMU_REPORT_HTML_H

#include "report/fleet/fleet.h"
#include "util/escape.h"

/* A larger fleet is sampled, since measurements are slow to load. */
#define MAX_HOSTS_PLOTTED 100

/* What a fleet's page plots. It is gathered one result at a time, and starts zeroed. */
struct plots {
	size_t nr_hosts;    /* that gave measurements */
	size_t nr_left_out; /* measurements for which there was no room */
	struct list platforms, checks, costs;
};

/*
 * Adds the measurements of @run, which is @host's result. A sample could miss a rare kernel or CPU,
 * so if @path is not NULL, this may load the measurements that @run lacks from that file.
 */
void plots_add(struct plots *plots, const struct fleet_host *host, const struct run_result *run,
	       const char *path);

/* @fleet and @plots are NULL unless @doc is a fleet's. */
void html_print(const struct document *doc, const struct fleet *fleet, const struct plots *plots);

/* The rest is only for the files of this folder. */

/* Like printf(), but it escapes the strings that it inserts. */
#define html(...) markup(stdout, __VA_ARGS__)

/* The hosts that have one kernel, one CPU model and one kind of vPMU. */
struct platform {
	const char *kernel, *cpu, *cpu_name;
	int64_t *skids;	      /* by how many branches each PMI came late */
	int64_t skid_allowed; /* the most that any case allowed */
	size_t nr_skids;
};

/* A position in a plot is a whole percentage of its width, from 0 to 100. */
#define NR_POSITIONS 101

void html_badge(enum rank tone, const char *label);
void html_verdict(enum verdict verdict);
/* Prints each row as a term and its definition, for the inside of a <dl>. */
void html_rows(const struct list *rows);
/* Prints the failures and errors. */
void html_failures(const struct document *doc);
/* Prints all other findings, in a collapsible box for each status. */
void html_other_findings(const struct document *doc);
void html_groups(const struct fleet *fleet);
void html_plots(const struct fleet *fleet, const struct plots *plots);
void html_platform(const struct platform *platform);
/* Prints an SVG circle that grows with @count. @tooltip may be NULL. */
void html_dot(const char *class, size_t position, size_t count, const char *tooltip);

/* counts.c plots values against their bounds. */
void plot_counts_of_case(struct plots *plots, const struct fleet_host *host,
			 const struct case_result *c);
void html_counts(struct list checks);
void html_ranges(const struct fleet *fleet);
/* If the check that failed in @c found a value out of bounds, draws the value and both bounds. */
void html_failed_value(const struct case_result *c);

/* costs.c plots KVM's overhead. */
void plot_cost(struct plots *plots, const struct fleet_host *host, const struct platform *platform,
	       const char *case_name, const struct measurement *m);
void html_costs(const struct plots *plots);

#endif
