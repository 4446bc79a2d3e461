/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the saved results that a command line names, and loads them in order on several cores. */
#ifndef VPMU_REPORT_RESULT_FILES_H
#define VPMU_REPORT_RESULT_FILES_H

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

/* Values for @measurements_every. */
#define READ_NO_MEASUREMENTS  0
#define READ_ALL_MEASUREMENTS 1

/*
 * Starts loading @paths. Measurements take most of the time that a result takes to load, so only
 * the first result and then one in each @measurements_every is sure to have them.
 */
struct read_ahead *read_ahead_start(char *const *paths, size_t count, size_t measurements_every);
/* Call this once for each path. For an unreadable file, the result's ->absent is the error. */
struct run_result read_ahead_next_quietly(struct read_ahead *queue);
/* Like read_ahead_next_quietly(), and it also prints that error. */
struct run_result read_ahead_next(struct read_ahead *queue);
/* Frees @queue, and returns how many files were unreadable. */
size_t read_ahead_finish(struct read_ahead *queue);

#endif
