/* SPDX-License-Identifier: GPL-2.0-only */
/* The host's CPUs and NUMA nodes, as far as this process may use them. */
#ifndef VPMU_CPUS_H
#define VPMU_CPUS_H

#include <stdbool.h>
#include <stddef.h>

struct cpu_list {
	int *cpus; /* ascending; the caller frees it */
	size_t count;
};

struct cpu_list cpus_allowed(void);
/* The first allowed CPU of each node. */
struct cpu_list cpus_one_per_node(void);
/* Parses "all", "per-node" or a list such as "0-3,8". Returns NULL, or an error to free. */
char *cpus_parse(const char *text, struct cpu_list *list);

int cpu_node(int cpu);
/* These act on the calling thread, and on the threads that it starts later. */
bool run_on_cpus(const struct cpu_list *list);
bool run_on_cpu(int cpu);
void prefer_memory_near(int cpu);

#endif
