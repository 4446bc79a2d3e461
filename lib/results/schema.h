/* SPDX-License-Identifier: GPL-2.0-only */
/* The tables of fields that describe a result's structs and their JSON. */
#ifndef VPMU_SCHEMA_H
#define VPMU_SCHEMA_H

#include "results/fields.h"

#define RESULT_FORMAT_VERSION 1

/* run_fields leaves out the run's cases, which are read and written one at a time. */
extern const struct field run_fields[], case_fields[], measurement_fields[];
/* The few members of a struct case_result that are kept for a failure that was excused. */
extern const struct field discarded_fields[];

#endif
