// SPDX-License-Identifier: GPL-2.0-only
#include "report/measurements.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "report/evidence.h"
#include "util/array.h"
#include "util/buffer.h"

static void add_measurement(struct case_ranges *ranges, struct measurement m)
{
	struct case_result *widest = &ranges->widest;
	struct measurement *range;
	size_t i = 0;

	if (!m.samples)
		m.least = m.greatest = m.value;
	while (i < widest->nr_measurements && strcmp(widest->measurements[i].name, m.name) != 0)
		i++;
	if (i == widest->nr_measurements) {
		m.name = xstrdup(m.name);
		m.unit = xstrdup(m.unit);
		widest->measurements = grow_array(widest->measurements, i, sizeof(m));
		widest->measurements[widest->nr_measurements++] = m;
		ranges->nr_hosts = grow_array(ranges->nr_hosts, i, sizeof(*ranges->nr_hosts));
		ranges->nr_hosts[i] = 0;
	}
	range = &widest->measurements[i];
	range->least = MIN(range->least, m.least);
	range->greatest = MAX(range->greatest, m.greatest);
	range->min = MIN(range->min, m.min);
	range->max = MAX(range->max, m.max);
	ranges->nr_hosts[i]++;
}

static void add_allowance(struct case_result *widest, const struct named_value *allowance)
{
	size_t i = 0;

	while (i < widest->nr_allowances &&
	       strcmp(widest->allowances[i].name, allowance->name) != 0)
		i++;
	if (i == widest->nr_allowances) {
		widest->allowances = grow_array(widest->allowances, i, sizeof(*allowance));
		widest->allowances[widest->nr_allowances++] =
			(struct named_value){ .name = xstrdup(allowance->name) };
	}
	widest->allowances[i].value = MAX(widest->allowances[i].value, allowance->value);
}

void case_ranges_add(struct case_ranges *ranges, const struct case_result *c)
{
	for (size_t i = 0; i < c->nr_measurements; i++)
		add_measurement(ranges, c->measurements[i]);
	for (size_t i = 0; i < c->nr_allowances; i++)
		add_allowance(&ranges->widest, &c->allowances[i]);
}

void put_range(FILE *out, const struct case_ranges *ranges, size_t number)
{
	const struct measurement *range = &ranges->widest.measurements[number];
	size_t nr_hosts = ranges->nr_hosts[number];

	if (nr_hosts == 1) {
		put_measurement_text(out, range);
		return;
	}
	fprintf(out, "%s: %" PRId64, range->name, range->least);
	if (range->greatest != range->least)
		fprintf(out, " to %" PRId64, range->greatest);
	put_unit_and_bounds(out, range);
	fprintf(out, " on %zu hosts", nr_hosts);
}

struct details describe_ranges(const struct case_ranges *ranges)
{
	struct details details = {};
	struct buffer buffer;
	FILE *out = buffer_open(&buffer);

	for (size_t i = 0; i < ranges->widest.nr_measurements; i++) {
		fputs(i ? "\n" : "", out);
		put_range(out, ranges, i);
	}
	details_add(&details, "measured", buffer_close(&buffer));
	details_add(&details, "allowed", describe_allowances(&ranges->widest));
	return details;
}

void case_ranges_free(struct case_ranges *ranges)
{
	case_result_free(&ranges->widest);
	free(ranges->nr_hosts);
}
