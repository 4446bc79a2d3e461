/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes a result as JSON, with each case on one line so that grep and diff work on it. */
#ifndef VPMU_JSON_OUTPUT_H
#define VPMU_JSON_OUTPUT_H

#include <jansson.h>
#include <stdio.h>

#include "results/result.h"

void result_write_json(const struct run_result *run, FILE *out);
/* Returns @host->biases (what the CPU adds to counts, and its skid) as a result saves them. */
json_t *biases_json(const struct host_summary *host);
/* Like json_string(), but bytes that are not UTF-8 become U+FFFD, and NULL gives null. */
json_t *json_text(const char *text);

#endif
