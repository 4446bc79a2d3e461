/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads facts about this machine from CPUID, /dev/kvm, /sys and /proc. */
#ifndef VPMU_HOST_PROBE_H
#define VPMU_HOST_PROBE_H

#include "results/result.h"
#include "vpmu/host.h"
#include "vpmu/util.h"

#define LEAF_CORE_TYPE	      0x1au
#define LEAF_ARCH_LBR	      0x1cu
#define LEAF_ARCH_PERFMON_EXT 0x23u
#define LEAF_AMD_FEATURES     0x80000008u

#define PERF_PMUS "/sys/bus/event_source/devices"

/* Returns subleaf 0 of a leaf on the current CPU, or all zeros if there is no such leaf. */
struct cpuid_leaf host_cpuid(uint32_t function);

/* Fills @host->kvm, with no VM. If KVM is a backport, sets @host->kernel to KVM's own version. */
void host_read_kvm(struct host *host);
/* Creates a VM and a vCPU, and returns whether perf refuses the counters to a mediated vPMU. */
bool kvm_finds_pmu_taken(void);
/* Gathers what a result records about its host. */
void host_summarize(const struct host *host, struct host_summary *summary);

/* A file's first line, which lasts until the end of the enclosing block, or NULL if unreadable. */
#define FIRST_LINE(path) read_first_line((char[TEXT_SIZE]){ 0 }, path)
const char *read_first_line(char *buffer, const char *path);
/* Returns 0 if the file cannot be read. */
unsigned long read_number(const char *path);

#endif
