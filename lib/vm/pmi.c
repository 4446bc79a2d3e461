// SPDX-License-Identifier: GPL-2.0-only
#include "vm/internal.h"

#include <inttypes.h>

#include "pmu/msr_names.h"

#define SPURIOUS_VECTOR 0xff

uint64_t pmi_lvtpc(enum pmi_mode mode)
{
	return mode == PMI_AS_NMI ? APIC_DM_NMI : VECTOR_PMI;
}

void pmi_handler_writes(struct guest *g, uint32_t msr, uint64_t value)
{
	struct pmi_area *pmi = &g->area->pmi;
	char bits[TEXT_SIZE];

	TEST_ASSERT(pmi->nr_writes < MAX_HANDLER_WRITES, "the PMI handler has too much to do");
	pmi->writes[pmi->nr_writes++] = (struct msr_write){ msr, value };
	SCRIPT("pmi_handler_writes(%s, %s, %s)", name_in_reproducer(g), msr_symbol(msr).text,
	       msr_value_symbols(bits, msr, value));
}

void pmi_route_without_unmasking(struct guest *g, enum pmi_mode mode)
{
	g->area->pmi = (struct pmi_area){ 0 };
	g->pmis_seen = g->pmis_traced = 0;
	g->routes_pmis = true;
	g->pmi_mode = mode;
	SCRIPT("pmi_reset(%s)", name_in_reproducer(g));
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

uint64_t pmis_logged(const struct guest *g)
{
	return g->area->pmi.vectors + g->area->pmi.nmis;
}

struct quantity observe_pmis(struct guest *g)
{
	guest_run(g);
	return OBSERVED(pmis_logged(g), "PMIs", "pmis", "pmi_count(%s)", name_in_reproducer(g));
}

static const char *count_pmis(char *text, uint64_t count)
{
	if (count > 1)
		return format_text(text, "%" PRIu64 " PMIs", count);
	return count ? "one PMI" : "no PMI";
}

void expect_pmis(struct guest *g, uint64_t count, const char *when)
{
	struct quantity seen = observe_pmis(g), of_other_kind;
	bool as_nmi = g->pmi_mode == PMI_AS_NMI;
	char expected[TEXT_SIZE], observed[TEXT_SIZE];

	/* An overcount can bring an overflow forward, but cannot make two PMIs of one. */
	if (!EXPECT_COUNT(g->t, "pmi.count", IS_EXACTLY(seen, count),
			  TEXT("%s %s", count_pmis(expected, count), when),
			  count_pmis(observed, seen.n)) &&
	    count)
		test_failure_is_certain(g->t);
	if (!count)
		return;
	of_other_kind = OBSERVED(as_nmi ? g->area->pmi.vectors : g->area->pmi.nmis, NULL,
				 as_nmi ? "vectors" : "nmis", "%s->area->%s", name_in_reproducer(g),
				 as_nmi ? "vectors" : "nmis");
	EXPECT_THAT(g->t, "pmi.delivery", IS_EXACTLY(of_other_kind, 0),
		    as_nmi ? "an NMI, as LVTPC asks" : "the vector that LVTPC names",
		    as_nmi ? "a vector" : "an NMI");
}

struct pmi_place pmi_place(const struct guest *g, uint64_t number)
{
	unsigned int index = guest_step_at(g, g->area->pmi_step[number]);
	uint64_t iterations = index ? g->steps[index]->step.iterations : 0;

	/* One that came before the list's first step is at the very end of the list before. */
	return (struct pmi_place){ g->steps_before + index,
				   index ? iterations - g->area->pmi_iterations_left[number] : 1 };
}

struct quantity observe_pmi_position(const struct step *step)
{
	const struct queued_step *s = live_step_find(step);
	const struct pmi_place *first;
	uint64_t position;

	if (!s)
		return QUANTITY(-1);
	guest_run(s->guest);
	first = &s->guest->first_pmi;
	if (!s->guest->pmis_seen || first->step < s->number)
		position = -1;
	else
		position = first->step == s->number ? first->iterations_done : s->step.iterations;
	return OBSERVED(position, "iterations", "position", "pmi_position(%s, %s)",
			name_in_reproducer(s->guest), s->name_in_reproducer);
}
