/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the saved results that a command line names, and loads them in order on several cores. */
#ifndef VPMU_REPORT_RESULT_FILES_H
#define VPMU_REPORT_RESULT_FILES_H

#include <pthread.h>

#include "report/list.h"
#include "results/result.h"

bool is_result_folder(const char *path);
/* Adds @path, or a folder's *.json files. Complains and returns false if a folder gives none. */
bool result_files_add(struct list *paths, const char *path);

/*
 * Names a result after its file: "node1:before" for the host node1's before.json. It leaves out
 * @hostname if that is NULL, or if the file's name starts with it, as "run --output" has it.
 */
char *qualified_host_name(const char *hostname, const char *path);

#define MAX_LOADS 6 /* how many results load at once */

/* Set the first three members and zero the rest. */
struct read_ahead {
	struct list paths;
	/*
	 * Load the cases' measured values, which is slow, only from every Nth file; 0 means from
	 * none. A sample of the hosts is enough for HTML's plots.
	 */
	size_t measurements_every;
	bool is_quiet; /* do not print why a file is unreadable */
	size_t nr_started, nr_taken, nr_unreadable;
	struct load {
		const char *path;
		pthread_t thread;
		bool with_measurements, has_thread;
		struct run_result run;
		char *error;
	} loads[MAX_LOADS];
};

/* Call this once for each path. For an unreadable file, the result's ->absent is the error. */
struct run_result read_ahead_next(struct read_ahead *queue);

#endif
