/* SPDX-License-Identifier: GPL-2.0-only */
/* Loads results in order, and the next few on other cores: parsing is most of a report's time. */
#ifndef VPMU_READ_AHEAD_H
#define VPMU_READ_AHEAD_H

#include "results/result.h"

/* result_load() or result_load_verdicts() */
typedef bool result_load_fn(const char *path, struct run_result *run, char **error);

struct read_ahead *read_ahead_start(char *const *paths, size_t count, result_load_fn *loader);
/* Loads the next path. Call it for every one of them, then free() @queue. */
bool read_ahead_next(struct read_ahead *queue, struct run_result *run, char **error);

#endif
