// SPDX-License-Identifier: GPL-2.0-only
#include "runner/reproduce/program.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "case/script.h"
#include "case/trace.h"
#include "runner/reproduce/source_text.h"
#include "util/buffer.h"
#include "util/escape.h"
#include "util/version.h"

#define LABEL_WIDTH 11
/* Where an interrupt on the host can change the verdict of one try, either way. */
#define TRIES_IF_DISTURBED 5

/* Wrapped, and with nothing that could end the comment or start another. */
static void put_field(FILE *out, const char *label, const char *text)
{
	char *words = printable(text), *rest = words;
	int column = fprintf(out, " * %-*s", LABEL_WIDTH - 1, label);

	for (char *c = words; *c; c++)
		if ((c[0] == '*' && c[1] == '/') || (c[0] == '/' && c[1] == '*') ||
		    (c[0] == '?' && c[1] == '?'))
			c[1] = ' ';
	while (rest) {
		const char *word = strsep(&rest, " \n");

		if (column + 1 + strlen(word) > SOURCE_WIDTH)
			column = fprintf(out, "\n * %*s", LABEL_WIDTH - 1, "") - 1;
		column += fprintf(out, " %s", word);
	}
	fputc('\n', out);
	free(words);
}

static void put_heading(FILE *out, const struct planned_case *c, const struct host *host,
			const struct case_result *result)
{
	struct utsname system;

	uname(&system);
	fputs("// SPDX-License-Identifier: GPL-2.0-only\n/*\n", out);
	put_field(out, "Case:", TEXT("%s, of vpmu-check %s", c->name, suite_version));
	put_field(out, "Claim:", c->test->proves);
	put_field(out, "Rule:", c->test->rule);
	if (c->test->aimed_at)
		put_field(out, "Aimed at:", c->test->aimed_at);
	put_field(out, "Recorded:",
		  TEXT("on %s, with Linux %s%s, where the case %s", host->cpu_name, system.release,
		       host->mediated ? " and the mediated vPMU" : "",
		       result->status == STATUS_PASS ? "passed" : "failed"));
	if (result->status != STATUS_PASS) {
		put_field(out, "Expected:", result->expected);
		put_field(out, "Observed:", result->observed);
	}
	fputs(" *\n"
	      " *   cc -static -pthread reproducer.c -o reproducer && ./reproducer\n"
	      " *\n"
	      " * It exits with 1 where the bug is, 0 where it is not, and 4 where KVM's PMU does not fit.\n"
	      " * Its bounds allow for the errata of the CPU that it was recorded on, and no other's.\n"
	      " *\n"
	      " * Read test(), at the end, first. The rest is a minimal VMM, and the guest's code.\n"
	      " */\n",
	      out);
}

static unsigned int counters_up_to_last(uint32_t mask)
{
	return mask ? 32 - __builtin_clz(mask) : 0;
}

static bool forces_emulation(void)
{
	for (size_t i = 0; i < script.nr_ops; i++)
		if (strstr(script.ops[i]->text, FORCE_EMULATION))
			return true;
	return false;
}

static void put_main(FILE *out, const struct planned_case *c, const struct pmu *pmu)
{
	/* A case about one counter does not mind how many others a host has. */
	uint64_t counters = c->counter.bit < NR_COUNTER_BITS ? script.counters_touched :
							       script.counters_described;

	fputs("int main(void)\n{\n\topen_kvm();\n", out);
	if (planned_case_needs(c) & NEEDS_NO_PMU)
		fprintf(out, "\trequire_no_pmu(/* Intel */ %d);\n", pmu_is_intel(pmu));
	else if (pmu_is_intel(pmu))
		fprintf(out,
			"\trequire_intel_pmu(/* version */ %u, /* GP */ %u, /* fixed */ %u, /* bits */ %u);\n",
			pmu->version, counters_up_to_last(counters),
			counters_up_to_last(counters >> INTEL_PMC_IDX_FIXED), pmu->gp_width);
	else
		fprintf(out,
			"\trequire_amd_pmu(/* PerfMonV2 */ %d, /* PerfCtrExtCore */ %d, /* counters */ %u);\n",
			pmu->version >= 2, pmu->core_msrs, counters_up_to_last(counters));
	if (c->cpu != ANY_CPU)
		fprintf(out, "\trun_on_cpu(%d);\n", c->cpu);
	if (script.capabilities)
		fprintf(out, "\trequire_perf_capabilities(%#lx);\n", script.capabilities);
	if (forces_emulation())
		fputs("\trequire_forced_emulation();\n", out);
	fprintf(out, "\treturn verdict(test, /* tries */ %d);\n}\n",
		script.may_be_disturbed ? TRIES_IF_DISTURBED : 1);
}

static char *program_text(const struct planned_case *c, const struct host *host,
			  const struct case_result *result)
{
	struct buffer own, whole;
	FILE *out = buffer_open(&own);

	put_guest_code(out);
	fputs("\nstatic void test(void)\n{\n", out);
	put_statements(out);
	fputs("}\n\n", out);
	put_main(out, c, &host->kvm.pmu);
	buffer_close(&own);

	out = buffer_open(&whole);
	put_heading(out, c, host, result);
	put_runtime(out, own.text);
	fputs(own.text, out);
	free(own.text);
	return buffer_close(&whole);
}

void write_reproducer(const struct planned_case *c, const struct host *host,
		      struct case_result *result)
{
	char *program;

	if (result->status != STATUS_PASS && result->status != STATUS_FAIL)
		return;
	if (*script.refusal) {
		result->reason = xstrdup(script.refusal);
		return;
	}
	program = program_text(c, host, result);
	if (strlen(program) < TRACE_SIZE) {
		result->trace = program;
		return;
	}
	result->reason = xasprintf("the program would be larger than %d MiB", TRACE_SIZE >> 20);
	free(program);
}
