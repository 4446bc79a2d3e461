// SPDX-License-Identifier: GPL-2.0-only
#include "vm/internal.h"

#include <inttypes.h>

#define SPURIOUS_VECTOR 0xff

uint64_t pmi_lvtpc(enum pmi_mode mode)
{
	return mode == PMI_AS_NMI ? APIC_DM_NMI : VECTOR_PMI;
}

void pmi_handler_writes(struct guest *g, uint32_t msr, uint64_t value)
{
	struct pmi_area *pmi = &g->area->pmi;

	TEST_ASSERT(pmi->nr_writes < MAX_HANDLER_WRITES, "the PMI handler has too much to do");
	pmi->writes[pmi->nr_writes++] = (struct msr_write){ msr, value };
}

void pmi_route_without_unmasking(struct guest *g, enum pmi_mode mode)
{
	g->area->pmi = (struct pmi_area){ 0 };
	g->pmis_seen = 0;
	g->pmi_mode = mode;
	if (mode == PMI_AS_VECTOR)
		pmi_handler_writes(g, X2APIC_EOI, 0);
	guest_wrmsr(g, X2APIC_SPIV, APIC_SPIV_APIC_ENABLED | SPURIOUS_VECTOR);
	guest_wrmsr(g, X2APIC_LVTPC, pmi_lvtpc(mode));
}

void pmi_route(struct guest *g, enum pmi_mode mode)
{
	pmi_route_without_unmasking(g, mode);
	pmi_handler_writes(g, X2APIC_LVTPC, pmi_lvtpc(mode));
}

uint64_t pmi_count(struct guest *g)
{
	guest_run(g);
	return g->area->pmi.vectors + g->area->pmi.nmis;
}

static const char *count_pmis(char *text, uint64_t count)
{
	if (count > 1)
		return format_text(text, "%" PRIu64 " PMIs", count);
	return count ? "one PMI" : "no PMI";
}

void expect_pmis(struct guest *g, uint64_t count, const char *when)
{
	uint64_t seen = pmi_count(g);
	bool as_nmi = g->pmi_mode == PMI_AS_NMI;
	char expected[TEXT_SIZE], observed[TEXT_SIZE];

	if (!test_check(g->t, seen == count))
		(seen < count ? test_fail_short :
				test_fail)(g->t, TEXT("%s %s", count_pmis(expected, count), when),
					   count_pmis(observed, seen));
	EXPECT(g->t, !(as_nmi ? g->area->pmi.vectors : g->area->pmi.nmis),
	       as_nmi ? "an NMI, as LVTPC asks" : "the vector that LVTPC names",
	       as_nmi ? "a vector" : "an NMI");
}

int64_t pmi_position(struct guest *g, const struct step *step)
{
	uint64_t address = machine_area_address(g->vcpu.machine, g->slot) +
			   ((const char *)step - (const char *)g->area);
	const struct pmi_area *pmi = &g->area->pmi;

	guest_run(g);
	if (pmi->step != address)
		return pmi->step < address ? -1 : (int64_t)step->iterations;
	return (int64_t)(step->iterations - pmi->iterations_left);
}
