/* SPDX-License-Identifier: GPL-2.0-only */
/* perf's name for a CPU model: Vendor-<decimal family>-<hex model>[-<hex stepping>]. */
#ifndef VPMU_EVENTS_READ_CPU_ID_H
#define VPMU_EVENTS_READ_CPU_ID_H

#include "vpmu/pmu.h"

#define CPU_ID_SIZE  48
#define NO_STEPPING  (-1)
#define NR_STEPPINGS 16

struct cpu_id {
	char full[CPU_ID_SIZE]; /* such as GenuineIntel-6-55-4 or GenuineIntel-6-55 */
	char without_stepping[CPU_ID_SIZE];
	unsigned int family, model;
};

/* @vendor is CPUID's 12 characters. */
struct cpu_id cpu_id_make(const char *vendor, unsigned int family, unsigned int model,
			  int stepping);
bool cpu_id_parse(const char *text, struct cpu_id *id);
const struct cpu_id *host_cpu_id(void);
/* @text is a CPU id, or a mapfile's pattern for CPU ids. */
enum vendor cpu_id_vendor(const char *text);

#endif
