// SPDX-License-Identifier: GPL-2.0-only
/* Reads a leaf of CPUID, or a one-line file in /sys or /proc. */
#include "host/probe.h"

#include <cpuid.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct cpuid_leaf host_cpuid(uint32_t function)
{
	struct cpuid_leaf leaf = { 0 };

	__get_cpuid_count(function, 0, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
	return leaf;
}

const char *read_first_line(char *buffer, const char *path)
{
	FILE *file = fopen(path, "re");
	char *line = file ? fgets(buffer, TEXT_SIZE, file) : NULL;

	if (file)
		fclose(file);
	return strsep(&line, "\n");
}

unsigned long read_number(const char *path)
{
	return strtoul(FIRST_LINE(path) ?: "", NULL, 10);
}
