// SPDX-License-Identifier: GPL-2.0-only
/* Parses lists of host CPUs, and binds a thread to CPUs and its memory to a NUMA node. */
#include "vpmu/cpus.h"

#include <ctype.h>
#include <numa.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "vpmu/util.h"

/* Linux's largest NR_CPUS. libnuma's own CPU masks would need /sys, which an initramfs may lack. */
#define MAX_CPUS 8192

struct cpu_mask {
	cpu_set_t bits[MAX_CPUS / CPU_SETSIZE];
};

#define MASK_SET(cpu, mask) CPU_SET_S(cpu, sizeof(*(mask)), (mask)->bits)
#define MASK_HAS(cpu, mask) CPU_ISSET_S(cpu, sizeof(*(mask)), (mask)->bits)

static struct cpu_mask allowed_mask(void)
{
	struct cpu_mask mask = { 0 };

	sched_getaffinity(0, sizeof(mask), mask.bits);
	return mask;
}

static struct cpu_list list_of(const struct cpu_mask *mask)
{
	size_t count = CPU_COUNT_S(sizeof(*mask), mask->bits);
	struct cpu_list list = { .cpus = xcalloc(count, sizeof(*list.cpus)) };

	for (int cpu = 0; list.count < count; cpu++)
		if (MASK_HAS(cpu, mask))
			list.cpus[list.count++] = cpu;
	return list;
}

struct cpu_list cpus_allowed(void)
{
	struct cpu_mask mask = allowed_mask();

	return list_of(&mask);
}

int cpu_node(int cpu)
{
	int node = numa_available() < 0 ? 0 : numa_node_of_cpu(cpu);

	return node < 0 ? 0 : node;
}

struct cpu_list cpus_one_per_node(void)
{
	struct cpu_list list = cpus_allowed();
	struct cpu_mask nodes_seen = { 0 };
	size_t kept = 0;

	for (size_t i = 0; i < list.count; i++) {
		int node = cpu_node(list.cpus[i]);

		if (!MASK_HAS(node, &nodes_seen))
			list.cpus[kept++] = list.cpus[i];
		MASK_SET(node, &nodes_seen);
	}
	list.count = kept;
	return list;
}

/* Parses "3" or "3-5" at *@text, and moves to the comma or the end that must follow. */
static bool parse_range(char **text, unsigned long *first, unsigned long *last)
{
	*text += strspn(*text, " ");
	if (!isdigit((unsigned char)**text))
		return false;
	*first = *last = strtoul(*text, text, 10);
	if (**text == '-' && isdigit((unsigned char)(*text)[1]))
		*last = strtoul(*text + 1, text, 10);
	*text += strspn(*text, " ");
	return *first <= *last && (**text == ',' || !**text);
}

char *cpus_parse(const char *text, struct cpu_list *list)
{
	struct cpu_mask allowed = allowed_mask(), chosen = { 0 };
	char *next = (char *)text;
	unsigned long first, last;

	if (!strcmp(text, "all") || !strcmp(text, "per-node")) {
		*list = strcmp(text, "all") != 0 ? cpus_one_per_node() : cpus_allowed();
		return NULL;
	}
	do {
		if (!parse_range(&next, &first, &last))
			return xasprintf("'%s' is not all, per-node or a list such as 0-3,8", text);
		for (unsigned long cpu = first; cpu <= last; cpu++) {
			if (cpu >= MAX_CPUS || !MASK_HAS(cpu, &allowed))
				return xasprintf(
					"CPU %lu does not exist, is offline, or is not allowed to this process",
					cpu);
			MASK_SET(cpu, &chosen);
		}
	} while (*next++);
	*list = list_of(&chosen);
	return NULL;
}

bool run_on_cpus(const struct cpu_list *list)
{
	struct cpu_mask mask = { 0 };

	for (size_t i = 0; i < list->count; i++)
		MASK_SET(list->cpus[i], &mask);
	return !sched_setaffinity(0, sizeof(mask), mask.bits);
}

bool run_on_cpu(int cpu)
{
	return run_on_cpus(&(struct cpu_list){ &cpu, 1 });
}

void prefer_memory_near(int cpu)
{
	if (numa_available() >= 0 && numa_bitmask_isbitset(numa_all_nodes_ptr, cpu_node(cpu)))
		numa_set_preferred(cpu_node(cpu));
}
