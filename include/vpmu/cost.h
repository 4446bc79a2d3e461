/* SPDX-License-Identifier: GPL-2.0-only */
/* What a guest's steps cost the host: exits, perf events, instructions and time. */
#ifndef VPMU_COST_H
#define VPMU_COST_H

#include "vpmu/guest.h"

/* So many that the exit to the VMM, and an NMI or two, are lost in the division. */
#define COST_REPEATS 8

/* A reproducer then insists on the same kind of vPMU. */
bool test_is_mediated(struct test_run *t);

/* What the mediated vPMU lets a guest with this PMU reach with no exit. */
bool passes_global_registers(struct test_run *t, const struct pmu *pmu);
bool passes_rdpmc(struct test_run *t, const struct pmu *pmu);

/* Expects @exits for each time that the guest does as @request says. */
void expect_exits(struct guest *g, struct request request, unsigned int exits, const char *why);

/* Queues a reading of the guest's TSC. */
const struct step *guest_timestamp(struct guest *g);
int64_t nanoseconds_between(const struct step *from, const struct step *to);

/* Include this after vpmu.h, so that a failure has the test's line. */
#ifdef AT_THIS_LINE
#define expect_exits(...)    AT_THIS_LINE(expect_exits(__VA_ARGS__))
#define guest_timestamp(...) AT_THIS_LINE(guest_timestamp(__VA_ARGS__))
#endif

#endif
