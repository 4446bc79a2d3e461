// SPDX-License-Identifier: GPL-2.0-only
#include "vpmu/shapes.h"

#define REDUCED_WIDTH 40

struct pmu shape_base(const struct pmu *hardware)
{
	struct pmu shape = *hardware;

	shape.capabilities = shape.pdcm ? PERF_CAP_FW_WRITES : 0;
	shape.fixed_bitmap = 0;
	return shape;
}

struct pmu shape_reduced(const struct pmu *pmu)
{
	struct pmu shape = *pmu;

	if (!pmu_is_intel(pmu) && pmu->version < 2)
		return pmu_amd_legacy(pmu);
	shape.nr_gp--;
	shape.nr_fixed -= !!shape.nr_fixed;
	shape.fixed_bitmap = 0;
	return shape;
}

void plan_shape(struct planner *planner, const struct pmu *shape, const char *name)
{
	struct case_args args = { .shape = *shape };

	if (shape->disabled)
		args.needs = NEEDS_PMU_DISABLE;
	else if (!pmu_is_intel(shape))
		args.needs = (shape->version >= 2 ? NEEDS_GLOBAL_CTRL : 0) |
			     (shape->core_msrs ? NEEDS_CORE_MSRS : 0);
	plan_variant(planner, &args, "%s", name);
}

static void plan_intel_shapes(struct planner *planner, const struct pmu *base)
{
	struct pmu shape = *base;

	shape.version = 2;
	shape.nr_gp = 2;
	shape.nr_fixed = 1;
	shape.gp_width = REDUCED_WIDTH;
	shape.fixed_width = REDUCED_WIDTH + 1;
	plan_shape(planner, &shape, "reduced");
	shape.version = 1;
	shape.pdcm = false;
	shape.capabilities = 0;
	plan_shape(planner, &shape, "v1");
}

static void plan_amd_shapes(struct planner *planner, const struct pmu *base)
{
	struct pmu legacy = pmu_amd_legacy(base), core = pmu_amd_core(base);
	struct pmu reduced = pmu_amd_v2(base, AMD64_NUM_COUNTERS);

	if (base->version >= 2) {
		plan_shape(planner, &reduced, "reduced");
		plan_shape(planner, &core, "core");
	}
	plan_shape(planner, &legacy, "legacy");
}

void plan_smaller_shapes(struct planner *planner, const struct pmu *hardware, bool thorough)
{
	struct pmu base = shape_base(hardware);

	(void)thorough;
	(pmu_is_intel(hardware) ? plan_intel_shapes : plan_amd_shapes)(planner, &base);
}

void plan_main_shapes(struct planner *planner, const struct pmu *hardware, bool thorough)
{
	struct pmu shape = shape_base(hardware);

	plan_shape(planner, &shape, "full");
	plan_smaller_shapes(planner, hardware, thorough);
	shape.pdcm = false;
	shape.disabled = true;
	plan_shape(planner, &shape, "disabled");
	if (pmu_is_intel(hardware)) {
		shape.disabled = false;
		shape.version = 0;
		plan_shape(planner, &shape, "v0");
	}
}
