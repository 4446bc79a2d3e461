// SPDX-License-Identifier: GPL-2.0-only
/* Makes and parses perf's names for CPU models, such as GenuineIntel-6-55-4. */
#include "events/read/cpu_id.h"

#include <cpuid.h>
#include <stdio.h>

#include "events/text.h"
#include "vpmu/cpuid.h"

#define VENDOR_LENGTH 12
#define MAX_FAMILY    (0xf + 0xff) /* the base family plus the extended family */
#define MAX_MODEL     0xff

struct cpu_id cpu_id_make(const char *vendor, unsigned int family, unsigned int model, int stepping)
{
	struct cpu_id id = { .family = family, .model = model };
	int length =
		snprintf(id.full, CPU_ID_SIZE, "%.*s-%u-%X", VENDOR_LENGTH, vendor, family, model);

	memcpy(id.without_stepping, id.full, CPU_ID_SIZE);
	if (stepping != NO_STEPPING)
		snprintf(id.full + length, CPU_ID_SIZE - length, "-%X", stepping);
	return id;
}

static bool parse_part(char **rest, int base, uint64_t max, uint64_t *value)
{
	return *rest && parse_table_number(strsep(rest, "-"), base, value) && *value <= max;
}

bool cpu_id_parse(const char *text, struct cpu_id *id)
{
	char *rest = pool_strdup(text), *vendor = strsep(&rest, "-");
	uint64_t family, model, stepping = NO_STEPPING;
	bool ok = *vendor && strlen(vendor) <= VENDOR_LENGTH &&
		  parse_part(&rest, 10, MAX_FAMILY, &family) &&
		  parse_part(&rest, 16, MAX_MODEL, &model) &&
		  (!rest || parse_part(&rest, 16, NR_STEPPINGS - 1, &stepping)) && !rest;

	if (ok)
		*id = cpu_id_make(vendor, family, model, (int)stepping);
	return ok;
}

const struct cpu_id *host_cpu_id(void)
{
	static struct cpu_id host;
	unsigned int vendor[4] = { 0 }, unused;
	struct pmu_leaves leaves = { 0 };

	__cpuid(LEAF_VENDOR, unused, vendor[0], vendor[2], vendor[1]);
	__cpuid(LEAF_FEATURES, leaves.features.eax, unused, unused, unused);
	host = cpu_id_make((const char *)vendor, cpuid_family(&leaves), cpuid_model(&leaves),
			   cpuid_stepping(&leaves));
	return &host;
}

enum vendor cpu_id_vendor(const char *text)
{
	if (strcasestr(text, "GenuineIntel"))
		return VENDOR_INTEL;
	if (strcasestr(text, "AuthenticAMD") || strcasestr(text, "HygonGenuine"))
		return VENDOR_AMD;
	return VENDOR_UNKNOWN;
}
