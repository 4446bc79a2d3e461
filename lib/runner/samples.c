// SPDX-License-Identifier: GPL-2.0-only
#include "runner/samples.h"

#include <stdlib.h>

#include "util/array.h"

void samples_add(struct samples *samples, const struct case_result *run)
{
	for (size_t i = 0; i < run->nr_measurements; i++) {
		size_t known = samples->names.count;
		size_t number = name_set_add(&samples->names, run->measurements[i].name);
		struct series *series;

		if (number == known) {
			samples->series = grow_array(samples->series, known, sizeof(*series));
			samples->series[number] = (struct series){ 0 };
		}
		series = &samples->series[number];
		series->values = grow_array(series->values, series->count, sizeof(*series->values));
		series->values[series->count++] = run->measurements[i].value;
	}
}

void samples_summarize(struct samples *samples, struct case_result *result)
{
	for (size_t i = 0; i < result->nr_measurements; i++) {
		struct measurement *m = &result->measurements[i];
		struct series *series = &samples->series[name_set_add(&samples->names, m->name)];

		measurement_summarize(m, series->values, series->count);
	}
	for (size_t i = 0; i < samples->names.count; i++)
		free(samples->series[i].values);
	free(samples->series);
	name_set_free(&samples->names);
}
