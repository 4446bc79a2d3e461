/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Saves and loads results. A function that fails returns false or NULL, and sets *error to a
 * message that names the file and the cause, which the caller frees.
 */
#ifndef VPMU_STORE_H
#define VPMU_STORE_H

#include "results/result.h"

/* Creates @dir and its parents if they are missing, and checks that a file can be written there. */
bool result_dir_prepare(const char *dir, char **error);
/* Returns whether result_dir_prepare() would succeed, and leaves no new directory. */
bool result_dir_check(const char *dir, char **error);

/*
 * Saves @run as HOST-TIME.json in @dir, whole or not at all, and never over another file.
 * Returns the path, which the caller frees. If @run is NULL, it only tries whether it could.
 */
char *result_save(const struct run_result *run, const char *dir, char **error);

/* Fills @run, or leaves it empty on an error. The path "-" is standard input. */
bool result_load(const char *path, struct run_result *run, char **error);
/*
 * Like result_load() in a quarter of the time, but may leave out each case's ->measurements and
 * ->allowances (the reasons for which its bounds were widened).
 */
bool result_load_without_measurements(const char *path, struct run_result *run, char **error);

#endif
