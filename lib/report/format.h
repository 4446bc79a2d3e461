/* SPDX-License-Identifier: GPL-2.0-only */
/* What reporter.c asks of each output format. Any step may be NULL. */
#ifndef VPMU_FORMAT_H
#define VPMU_FORMAT_H

#include "report/console.h"
#include "report/reporter.h"
#include "util/names.h"

struct reporter {
	struct reporter_options options;
	FILE *out;
	int error;
	size_t nr_planned, nr_done, nr_failed; /* the last two count the case being reported */
	bool untestable;

	struct console console;	  /* text */
	double progress_drawn_at; /* text */
	struct name_set names;	  /* KTAP */
};

struct output_format {
	const char *name;
	void (*begin)(struct reporter *reporter, const struct run_result *run);
	void (*add_case)(struct reporter *reporter, const struct case_result *c);
	void (*end)(struct reporter *reporter, const struct run_result *run);
};

extern const struct output_format text_format, ktap_format;

#endif
