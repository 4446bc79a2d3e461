// SPDX-License-Identifier: GPL-2.0-only
#include "report/evidence.h"

#include <inttypes.h>

#include "util/buffer.h"

/* No count in a case comes near this, so a larger value is a register's bits. */
#define MAX_DECIMAL UINT32_MAX

char *describe_values(const struct case_result *c)
{
	struct buffer buffer;
	FILE *out = buffer_open(&buffer);

	for (size_t i = 0; i < c->nr_values; i++) {
		const struct named_value *v = &c->values[i];

		fprintf(out, "%s%s ", i ? ", " : "", v->name);
		fprintf(out, v->value > MAX_DECIMAL ? "%#" PRIx64 : "%" PRIu64, v->value);
	}
	return buffer_close(&buffer);
}

void put_unit_and_bounds(FILE *out, const struct measurement *m)
{
	if (m->unit && *m->unit)
		fprintf(out, " %s", m->unit);
	if (m->min == m->max)
		fprintf(out, " (must be %" PRId64 ")", m->min);
	else if (m->min != INT64_MIN && m->max != INT64_MAX)
		fprintf(out, " (must be %" PRId64 " to %" PRId64 ")", m->min, m->max);
	else if (m->min != INT64_MIN)
		fprintf(out, " (must be at least %" PRId64 ")", m->min);
	else if (m->max != INT64_MAX)
		fprintf(out, " (must be at most %" PRId64 ")", m->max);
}

void put_measurement_text(FILE *out, const struct measurement *m)
{
	fprintf(out, "%s: %" PRId64, m->name, m->value);
	put_unit_and_bounds(out, m);
	if (m->samples > 1)
		fprintf(out,
			"; in %u runs least %" PRId64 ", median %" PRId64 ", greatest %" PRId64,
			m->samples, m->least, m->median, m->greatest);
}

char *describe_measurements(const struct case_result *c)
{
	struct buffer buffer;
	FILE *out = buffer_open(&buffer);

	for (size_t i = 0; i < c->nr_measurements; i++) {
		fputs(i ? "\n" : "", out);
		put_measurement_text(out, &c->measurements[i]);
	}
	return buffer_close(&buffer);
}

char *describe_allowances(const struct case_result *c)
{
	struct buffer buffer;
	FILE *out = buffer_open(&buffer);

	for (size_t i = 0; i < c->nr_allowances; i++)
		fprintf(out, "%s%s: up to %" PRIu64, i ? "\n" : "", c->allowances[i].name,
			c->allowances[i].value);
	return buffer_close(&buffer);
}

char *describe_discarded(const struct case_result *c)
{
	struct buffer buffer;
	FILE *out = buffer_open(&buffer);

	for (size_t i = 0; i < c->nr_discarded; i++) {
		const struct case_result *failure = &c->discarded[i];

		fprintf(out, "%s%s", i ? "\n" : "", failure->check ?: "a failure");
		if (failure->source)
			fprintf(out, " at %s", failure->source);
		if (failure->expected && failure->observed)
			fprintf(out, ": expected %s; observed %s", failure->expected,
				failure->observed);
		if (failure->reason)
			fprintf(out, "; set aside: %s", failure->reason);
	}
	return buffer_close(&buffer);
}
