/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * PMU configurations: the version, counters and widths that a VMM gives a guest through CPUID and
 * PERF_CAPABILITIES. Each plan_*() function adds cases to a test, one for each configuration. The
 * case then finds its configuration in t->args.pmu_config.
 */
#ifndef VPMU_X86_PMU_CONFIGS_H
#define VPMU_X86_PMU_CONFIGS_H

#include "vpmu/test.h"

/* The highest version of Intel's architectural PMU that a test puts into a guest's CPUID. */
#define LAST_INTEL_VERSION 5

/* The host's PMU without LBRs or PEBS. The other configurations are derived from this one. */
struct pmu pmu_config_of_hardware(const struct pmu *hardware);
/* @pmu less one GP and one fixed counter. AMD before PerfMonV2 gets the four legacy counters. */
struct pmu pmu_config_reduced(const struct pmu *pmu);

/* Adds the case @name, which runs only if KVM has the features that @pmu_config needs. */
void plan_pmu_config(struct planner *planner, const struct pmu *pmu_config, const char *name);
/* Adds "reduced" and "v1" on Intel, and "reduced", "core" and "legacy" on AMD. */
void plan_smaller_pmu_configs(struct planner *planner, const struct pmu *hardware, bool thorough);
/* Adds "full", the smaller configurations, "disabled" (KVM_PMU_CAP_DISABLE) and Intel's "v0". */
void plan_full_smaller_and_no_pmu(struct planner *planner, const struct pmu *hardware,
				  bool thorough);

#endif
