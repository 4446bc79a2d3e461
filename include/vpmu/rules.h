/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Citations for a test's .rule, which says where the behaviour that it checks is specified.
 * Sections go by their titles, since their numbers change with each edition.
 */
#ifndef VPMU_RULES_H
#define VPMU_RULES_H

#define RULE_SDM(section)   "Intel SDM volume 3, " section
#define RULE_AMD(section)   "AMD APM volume 2, " section
#define RULE_BOTH(sdm, apm) RULE_SDM(sdm) "; " RULE_AMD(apm)
#define RULE_API(section)   "Documentation/virt/kvm/api.rst, " section
#define RULE_KVM(policy)    "KVM's own policy: " policy

#define SDM_VERSION_1 "Architectural Performance Monitoring Version 1 Facilities"
#define SDM_VERSION_2 "Architectural Performance Monitoring Version 2"
#define SDM_EVENTS    "Pre-defined Architectural Performance Events"
#define APM_COUNTERS  "Performance Counter MSRs"
#define APM_SELECTORS "Core Performance Event-Select Registers"
#define APM_GLOBAL    "Core Performance Counter Status Registers"

/* What the two manuals say of the same field or register. */
#define RULE_SELECTOR(sdm, apm) RULE_BOTH(SDM_VERSION_1 ", " sdm, APM_SELECTORS ", " apm)
#define RULE_GLOBAL(sdm, apm)	RULE_BOTH(SDM_VERSION_2 ", " sdm, APM_GLOBAL ", " apm)
#define RULE_INSTRUCTION(name)	"Intel SDM volume 2, " name "; AMD APM volume 3, " name

#define COUNTER_RULE	   RULE_BOTH(SDM_VERSION_1 ", IA32_PMCx", APM_COUNTERS ", PerfCtr")
#define FIXED_COUNTER_RULE RULE_SDM(SDM_VERSION_2 ", fixed-function performance counters")
#define FILTER_RULE	   RULE_API("KVM_SET_PMU_EVENT_FILTER")
#define ISOLATION_RULE	   RULE_KVM("a guest's counters count only while that guest runs")

#endif
