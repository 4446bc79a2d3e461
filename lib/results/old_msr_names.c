// SPDX-License-Identifier: GPL-2.0-only
/*
 * Early releases of vpmu-check named MSRs in words, as in "selector 4 (MSR 0xc0010208)". Users'
 * known issues may have globs on such messages, so this rewrites a message in the old way.
 */
#include <regex.h>
#include <stdlib.h>

#include "results/known.h"
#include "util/buffer.h"
#include "vpmu/util.h"

#define LVTPC_ADDRESS 0x834 /* in x2APIC mode */

/* This records what those releases printed, so it never gains a register. */
static const struct old_name {
	uint32_t first, count, stride;
	const char *name;
} old_names[] = {
	{ 0x186, 10, 1, "selector" },
	{ 0xc0010200, 16, 2, "selector" },
	{ 0xc0010000, 4, 1, "legacy selector" },
	{ 0xc1, 10, 1, "counter" },
	{ 0x4c1, 10, 1, "full-width counter" },
	{ 0x309, 7, 1, "fixed counter" },
	{ 0xc0010201, 16, 2, "counter" },
	{ 0xc0010004, 4, 1, "legacy counter" },
	{ 0x38d, 1, 1, "the fixed control" },
	{ 0x38e, 1, 1, "the global status" },
	{ 0x38f, 1, 1, "the global control" },
	{ 0x390, 1, 1, "the status clear register" },
	{ 0x391, 1, 1, "the status set register" },
	{ 0x392, 1, 1, "the in-use register" },
	{ 0xc0000300, 1, 1, "the global status" },
	{ 0xc0000301, 1, 1, "the global control" },
	{ 0xc0000302, 1, 1, "the status clear register" },
	{ 0xc0000303, 1, 1, "the status set register" },
	{ 0x345, 1, 1, "PERF_CAPABILITIES" },
	{ 0x3f1, 1, 1, "PEBS_ENABLE" },
	{ 0x3f2, 1, 1, "PEBS_DATA_CFG" },
	{ 0x600, 1, 1, "DS_AREA" },
};

static void put_old_name(FILE *out, uint32_t msr)
{
	if (msr == LVTPC_ADDRESS) {
		fputs("the APIC's LVTPC", out);
		return;
	}
	for (const struct old_name *old = old_names; old < old_names + COUNT_OF(old_names); old++) {
		uint32_t offset = msr - old->first;

		if (offset >= old->count * old->stride || offset % old->stride)
			continue;
		fputs(old->name, out);
		if (old->count > 1)
			fprintf(out, " %u", offset / old->stride);
		fprintf(out, " (MSR %#x)", msr);
		return;
	}
	fprintf(out, "MSR %#x", msr);
}

char *with_old_msr_names(const char *text)
{
	/* This matches "MSR_F15H_PERF_CTL4 (0xc0010208)" and "MSR_P6_EVNTSEL0+3 (0x189)". */
	static const char pattern[] =
		"\\<[A-Z][A-Z0-9]*_[A-Z0-9_]+(\\+[0-9]+)? \\((0x[0-9a-f]{1,8})\\)";
	regmatch_t groups[3], *whole = &groups[0], *address = &groups[2];
	struct buffer buffer;
	FILE *out;
	regex_t new_name;

	if (regcomp(&new_name, pattern, REG_EXTENDED))
		return xstrdup(text);
	out = buffer_open(&buffer);
	for (; !regexec(&new_name, text, COUNT_OF(groups), groups, 0); text += whole->rm_eo) {
		fwrite(text, 1, whole->rm_so, out);
		put_old_name(out, strtoul(text + address->rm_so, NULL, 16));
	}
	fputs(text, out);
	regfree(&new_name);
	return buffer_close(&buffer);
}
