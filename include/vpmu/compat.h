/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The names that version 0.1 offered, for tests that were written against it. "make lint" defines
 * VPMU_NO_COMPAT, so that nothing of the project's own uses them.
 */
#if !defined(VPMU_COMPAT_H) && !defined(VPMU_NO_COMPAT)
#define VPMU_COMPAT_H

#define INTEL_COUNTER0		      MSR_IA32_PERFCTR0
#define INTEL_SELECTOR0		      MSR_P6_EVNTSEL0
#define INTEL_MISC_ENABLE	      MSR_IA32_MISC_ENABLE
#define INTEL_LBR_TOS		      MSR_LBR_TOS
#define INTEL_FIXED_COUNTER0	      MSR_CORE_PERF_FIXED_CTR0
#define INTEL_PERF_CAPABILITIES	      MSR_IA32_PERF_CAPABILITIES
#define INTEL_FIXED_CTRL	      MSR_CORE_PERF_FIXED_CTR_CTRL
#define INTEL_GLOBAL_STATUS	      MSR_CORE_PERF_GLOBAL_STATUS
#define INTEL_GLOBAL_CTRL	      MSR_CORE_PERF_GLOBAL_CTRL
#define INTEL_GLOBAL_CLEAR	      MSR_CORE_PERF_GLOBAL_OVF_CTRL
#define INTEL_GLOBAL_SET	      MSR_CORE_PERF_GLOBAL_STATUS_SET
#define INTEL_GLOBAL_IN_USE	      MSR_CORE_PERF_GLOBAL_INUSE
#define INTEL_PEBS_ENABLE	      MSR_IA32_PEBS_ENABLE
#define INTEL_PEBS_DATA_CFG	      MSR_PEBS_DATA_CFG
#define INTEL_FULL_WIDTH_COUNTER0     MSR_IA32_PMC0
#define INTEL_DS_AREA		      MSR_IA32_DS_AREA
#define AMD_GLOBAL_STATUS	      MSR_AMD64_PERF_CNTR_GLOBAL_STATUS
#define AMD_GLOBAL_CTRL		      MSR_AMD64_PERF_CNTR_GLOBAL_CTL
#define AMD_GLOBAL_CLEAR	      MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR
#define AMD_GLOBAL_SET		      MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_SET
#define AMD_LEGACY_SELECTOR0	      MSR_K7_EVNTSEL0
#define AMD_LEGACY_COUNTER0	      MSR_K7_PERFCTR0
#define AMD_CORE_SELECTOR0	      MSR_F15H_PERF_CTL0
#define AMD_CORE_COUNTER0	      MSR_F15H_PERF_CTR0
#define AMD_LEGACY_COUNTERS	      AMD64_NUM_COUNTERS
#define AMD_CORE_COUNTERS	      AMD64_NUM_COUNTERS_CORE
#define SELECT_EVENT		      ARCH_PERFMON_EVENTSEL_EVENT
#define SELECT_UMASK_SHIFT	      EVENTSEL_UMASK_SHIFT
#define SELECT_UMASK		      ARCH_PERFMON_EVENTSEL_UMASK
#define SELECT_USER		      ARCH_PERFMON_EVENTSEL_USR
#define SELECT_KERNEL		      ARCH_PERFMON_EVENTSEL_OS
#define SELECT_EDGE		      ARCH_PERFMON_EVENTSEL_EDGE
#define SELECT_PIN_CONTROL	      ARCH_PERFMON_EVENTSEL_PIN_CONTROL
#define SELECT_INTERRUPT	      ARCH_PERFMON_EVENTSEL_INT
#define SELECT_ANY_THREAD	      ARCH_PERFMON_EVENTSEL_ANY
#define SELECT_ENABLE		      ARCH_PERFMON_EVENTSEL_ENABLE
#define SELECT_INVERT		      ARCH_PERFMON_EVENTSEL_INV
#define SELECT_CMASK		      EVENTSEL_CMASK
#define SELECT_INTEL_IN_TX	      HSW_IN_TX
#define SELECT_INTEL_IN_TX_CHECKPOINT HSW_IN_TX_CHECKPOINTED
#define SELECT_AMD_EVENT_HIGH	      AMD64_EVENTSEL_EVENT_HIGH
#define SELECT_AMD_GUEST_ONLY	      AMD64_EVENTSEL_GUESTONLY
#define SELECT_AMD_HOST_ONLY	      AMD64_EVENTSEL_HOSTONLY
#define FIXED_KERNEL		      INTEL_FIXED_0_KERNEL
#define FIXED_USER		      INTEL_FIXED_0_USER
#define FIXED_ANY_THREAD	      INTEL_FIXED_0_ANYTHREAD
#define FIXED_INTERRUPT		      INTEL_FIXED_0_ENABLE_PMI
#define FIXED_ALL		      INTEL_FIXED_BITS_MASK
#define FIXED_FIELD		      intel_fixed_bits_by_idx
#define GLOBAL_FIXED_SHIFT	      INTEL_PMC_IDX_FIXED
#define STATUS_TRACE_PMI	      GLOBAL_STATUS_TRACE_TOPAPMI
#define STATUS_BUFFER_OVERFLOW	      GLOBAL_STATUS_BUFFER_OVF
#define STATUS_CONDITION_CHANGED      GLOBAL_STATUS_COND_CHG
#define CAPABILITY_LBR_FORMAT	      PERF_CAP_LBR_FMT
#define CAPABILITY_PEBS_TRAP	      PERF_CAP_PEBS_TRAP
#define CAPABILITY_PEBS_REGS	      PERF_CAP_ARCH_REG
#define CAPABILITY_PEBS_FORMAT	      PERF_CAP_PEBS_FORMAT
#define CAPABILITY_FULL_WIDTH	      PERF_CAP_FW_WRITES
#define CAPABILITY_PEBS_BASELINE      PERF_CAP_PEBS_BASELINE
#define MISC_ENABLE_PMU_AVAILABLE     MSR_IA32_MISC_ENABLE_EMON
#define MISC_ENABLE_BTS_UNAVAILABLE   MSR_IA32_MISC_ENABLE_BTS_UNAVAIL
#define MISC_ENABLE_PEBS_UNAVAILABLE  MSR_IA32_MISC_ENABLE_PEBS_UNAVAIL
#define RDPMC_VMWARE_FIRST	      VMWARE_BACKDOOR_PMC_HOST_TSC
#define RDPMC_VMWARE_COUNT	      NR_VMWARE_BACKDOOR_PMCS
#define RDPMC_METRICS		      INTEL_RDPMC_METRICS
#define RDPMC_FIXED		      INTEL_RDPMC_FIXED
#define RDPMC_FAST		      INTEL_RDPMC_FAST
#define X2APIC_SPURIOUS		      X2APIC_SPIV
#define SPURIOUS_ENABLE		      APIC_SPIV_APIC_ENABLED
#define LVT_AS_NMI		      APIC_DM_NMI
#define LVT_MASKED		      APIC_LVT_MASKED
#define VECTOR_DEBUG		      DB_VECTOR
#define VECTOR_NMI		      NMI_VECTOR
#define VECTOR_GP		      GP_VECTOR
#define FLAGS_TRAP		      X86_EFLAGS_TF
#define EXTENDED_ECX_CORE_COUNTERS    EXTENDED_ECX_PERFCTR_CORE
#define EXTENDED_ECX_NB_COUNTERS      EXTENDED_ECX_PERFCTR_NB
#define EXTENDED_ECX_LLC_COUNTERS     EXTENDED_ECX_PERFCTR_LLC
#define FILTER_ALLOW		      KVM_PMU_EVENT_ALLOW
#define FILTER_DENY		      KVM_PMU_EVENT_DENY
#define FILTER_FLAG_MASKED	      KVM_PMU_EVENT_FLAG_MASKED_EVENTS
#define FILTER_MAX_EVENTS	      KVM_PMU_EVENT_FILTER_MAX_EVENTS
#define MASKED_EXCLUDE		      KVM_PMU_MASKED_ENTRY_EXCLUDE
#define MASKED_MASK_SHIFT	      KVM_PMU_MASKED_ENTRY_UMASK_MASK_SHIFT
#define LEAF_IBS		      IBS_CPUID_FEATURES
#define IBS_EAX_VALID		      IBS_CAPS_AVAIL
#define IBS_EAX_OP_SAMPLING	      IBS_CAPS_OPSAM
#define IBS_EAX_WRITABLE_COUNT	      IBS_CAPS_RDWROPCNT
#define IBS_EAX_COUNTS_OPS	      IBS_CAPS_OPCNT
#define IBS_FIRST_MSR		      MSR_AMD64_IBSFETCHCTL
#define IBS_FETCH_PHYSICAL	      MSR_AMD64_IBSFETCHPHYSAD
#define IBS_OP_CTL		      MSR_AMD64_IBSOPCTL
#define IBS_OP_RIP		      MSR_AMD64_IBSOPRIP
#define IBS_OP_DATA		      MSR_AMD64_IBSOPDATA
#define IBS_OP_DATA3		      MSR_AMD64_IBSOPDATA3
#define IBS_DC_LINEAR		      MSR_AMD64_IBSDCLINAD
#define IBS_DC_PHYSICAL		      MSR_AMD64_IBSDCPHYSAD
#define IBS_CTL			      MSR_AMD64_IBSCTL
#define IBS_LAST_MSR		      MSR_AMD64_IBSOPDATA4
#define OP_CTL_ENABLE		      IBS_OP_ENABLE
#define OP_CTL_VALID		      IBS_OP_VAL
#define OP_CTL_COUNT_OPS	      IBS_OP_CNT_CTL
#define test_failed		      test_has_verdict
#define VENDOR_OTHER		      VENDOR_ANY

#define RULE_APM	   RULE_AMD("Performance Monitoring Counters")
#define RULE_ARCH(section) RULE_SDM(section) "; " RULE_APM

/* Its check is called "expect", and a case that uses it has no reproducer. */
#define EXPECT(t, ok, expected, observed)                 \
	do {                                              \
		if (!test_check(t, ok))                   \
			test_fail(t, expected, observed); \
	} while (0)

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cpuid_leaf;
struct filter;
struct guest;
struct meter;
struct pmu;
struct step;
struct test_run;

/* In lib/compat. EXPECT_THAT() and the observe_ functions took their place. */
bool test_check(struct test_run *t, bool ok);
void test_fail(struct test_run *t, const char *expected, const char *observed);
void test_fail_short(struct test_run *t, const char *expected, const char *observed);
void test_fail_crashed(struct test_run *t, const char *expected, const char *observed);
void test_disturbed(struct test_run *t);
uint64_t guest_rdmsr(struct guest *g, uint32_t msr);
unsigned int guest_sleeps(struct guest *g);
unsigned int guest_device_accesses(struct guest *g);
bool guest_wrote_directly(const struct guest *g);
struct noise guest_noise(const struct guest *g);
uint64_t meter_read(struct meter *m);
struct bounds meter_bounds(const struct meter *m);
uint64_t pmi_count(struct guest *g);
int64_t pmi_position(struct guest *g, const struct step *step);
bool vmm_get_msr(struct guest *g, uint32_t msr, uint64_t *value);
bool vmm_set_msr(struct guest *g, uint32_t msr, uint64_t value);
bool vmm_msr_is_listed(uint32_t msr);
int vmm_set_shape(struct guest *g, const struct pmu *shape);
int vmm_set_cpuid_leaf(struct guest *g, uint32_t function, const struct cpuid_leaf *leaf);
int vmm_try_filter(struct guest *g, const struct filter *filter);
int vmm_try_pmu_capability(struct guest *g, uint64_t flags);
struct guest *guest_new_with_capability(struct test_run *t, const uint64_t *flags, int *errors,
					size_t count);

#endif
