// SPDX-License-Identifier: GPL-2.0-only
#include "results/schema.h"

#include "results/result.h"
#include "vpmu/util.h"

#define FIELD(type, member)                            \
	{                                              \
#member, offsetof(struct type, member) \
	}

const struct field run_texts[] = {
	FIELD(run_result, suite_version), FIELD(run_result, started), FIELD(run_result, untestable),
	FIELD(run_result, remedy),	  FIELD(run_result, absent),
};
const size_t nr_run_texts = COUNT_OF(run_texts);

const struct field host_texts[] = {
	FIELD(host_summary, hostname),
	FIELD(host_summary, vendor),
	FIELD(host_summary, cpu_name),
	FIELD(host_summary, microcode),
	FIELD(host_summary, kernel_release),
	FIELD(host_summary, kernel_build),
	FIELD(host_summary, kernel_version),
	FIELD(host_summary, kvm_version),
	FIELD(host_summary, kvm_version_below),
	FIELD(host_summary, perf_capabilities),
	FIELD(host_summary, cpu_perf_capabilities),
	{ "habits_source", offsetof(struct host_summary, bias_source) },
	{ "habits_reason", offsetof(struct host_summary, bias_reason) },
};
const size_t nr_host_texts = COUNT_OF(host_texts);

const struct field host_numbers[] = {
	FIELD(host_summary, family), FIELD(host_summary, model), FIELD(host_summary, stepping),
	FIELD(host_summary, cpus),   FIELD(host_summary, nodes),
};
const size_t nr_host_numbers = COUNT_OF(host_numbers);

const struct field pmu_numbers[] = {
	FIELD(pmu_summary, version),	 FIELD(pmu_summary, gp_counters),
	FIELD(pmu_summary, gp_width),	 FIELD(pmu_summary, fixed_counters),
	FIELD(pmu_summary, fixed_width),
};
const size_t nr_pmu_numbers = COUNT_OF(pmu_numbers);

const struct field case_texts[] = {
	FIELD(case_result, name),     FIELD(case_result, event),
	FIELD(case_result, counter),  FIELD(case_result, proves),
	FIELD(case_result, expected), FIELD(case_result, observed),
	FIELD(case_result, where),    { "like", offsetof(struct case_result, similar_fixes) },
	FIELD(case_result, reason),   FIELD(case_result, note),
	FIELD(case_result, rerun),    FIELD(case_result, command),
	FIELD(case_result, source),   FIELD(case_result, check),
	FIELD(case_result, title),    FIELD(case_result, doubt),
	FIELD(case_result, blame),    FIELD(case_result, evidence),
	FIELD(case_result, cause),    FIELD(case_result, noise),
	FIELD(case_result, severity), FIELD(case_result, affects),
	FIELD(case_result, advice),
};
const size_t nr_case_texts = COUNT_OF(case_texts);

const struct field case_lines[] = { FIELD(case_result, kernel_log), FIELD(case_result, trace) };
const size_t nr_case_lines = COUNT_OF(case_lines);

const struct field value_texts[] = { FIELD(named_value, name) };
const size_t nr_value_texts = COUNT_OF(value_texts);

const struct field measurement_texts[] = { FIELD(measurement, name), FIELD(measurement, unit) };
const size_t nr_measurement_texts = COUNT_OF(measurement_texts);

const struct field discarded_texts[] = {
	FIELD(case_result, check),    FIELD(case_result, source), FIELD(case_result, expected),
	FIELD(case_result, observed), FIELD(case_result, reason),
};
const size_t nr_discarded_texts = COUNT_OF(discarded_texts);
