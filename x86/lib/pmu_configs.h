/* SPDX-License-Identifier: GPL-2.0-only */
/* The PMUs that a VMM can describe, and whether a guest has exactly the one described. */
#ifndef VPMU_PMU_CONFIGS_H
#define VPMU_PMU_CONFIGS_H

#include "vpmu/guest.h"

/* The highest version of Intel's that a shape describes. */
#define LAST_VERSION 5

/* For a .plan: a few PMUs with fewer counters or features; or those, the full one and none. */
void plan_smaller_pmu_configs(struct planner *planner, const struct pmu *hardware, bool thorough);
void plan_main_pmu_configs(struct planner *planner, const struct pmu *hardware, bool thorough);

/* The hardware's PMU, as the start of a shape for a plan. */
struct pmu pmu_config_of_hardware(const struct pmu *hardware);
/* One counter fewer of each kind; or, where AMD has no such PMU, the legacy four. */
struct pmu pmu_config_reduced(const struct pmu *pmu);
/* Plans one case for @pmu_config, which needs whatever KVM must have to honour it. */
void plan_pmu_config(struct planner *planner, const struct pmu *pmu_config, const char *name);

/* Queues a check of every register that a PMU of this vendor can have. */
void expect_exactly_its_registers(struct guest *g);
/* Each PMU register that KVM lists can be read by the VMM, and written back. */
void expect_listed_msrs_saved(struct guest *g);
/* What an access to a register that the guest lacks must do. */
struct outcome absent_msr(const struct guest *g, uint32_t msr);
/* Queues a write and a read that expect just that. */
void expect_absent(struct guest *g, uint32_t msr, uint64_t value, const char *why);

/* The valid bits of the global status: its counters', and Intel's two that are always defined. */
uint64_t status_bits(const struct pmu *pmu);
/* Bits of it that exist or not depending on what else KVM offers. */
uint64_t optional_status_bits(const struct pmu *pmu);

/* What a guest's write to a read-only register must do. */
struct outcome read_only_outcome(const struct guest *g);

/* Include this after vpmu.h, so that a failure has the test's line. */
#ifdef AT_THIS_LINE
#define expect_exactly_its_registers(...) AT_THIS_LINE(expect_exactly_its_registers(__VA_ARGS__))
#define expect_listed_msrs_saved(...)	  AT_THIS_LINE(expect_listed_msrs_saved(__VA_ARGS__))
#define expect_absent(...)		  AT_THIS_LINE(expect_absent(__VA_ARGS__))
#endif

#endif
