/* SPDX-License-Identifier: GPL-2.0-only */
/* A result as JSON, one case a line, so that grep and diff work on it. */
#ifndef VPMU_JSON_OUTPUT_H
#define VPMU_JSON_OUTPUT_H

#include <jansson.h>
#include <stdio.h>

#include "results/result.h"

json_t *biases_json(const struct host_summary *host);
void result_write_json(const struct run_result *run, FILE *out);
/* One line, without its newline. */
void case_write_json(const struct case_result *c, FILE *out);

/* Unlike json_string(), this takes any bytes. NULL gives null. */
json_t *json_text(const char *text);

#endif
