// SPDX-License-Identifier: GPL-2.0-only
/* AMD's one record of the last branch, and of the one before the last exception. */
#include "vpmu.h"
#include "vpmu/cost.h"
#include "vpmu/nested.h"

#include "lib/lbr.h"
#include "lib/register_checks.h"

#define NR_REGISTERS	    4
#define LBR_CTL_ENABLE_MASK BIT64(0)

static const struct step *record(struct guest *g)
{
	return run_branch_sequence_between_wrmsrs(g, MSR_IA32_DEBUGCTLMSR, DEBUGCTLMSR_LBR, 0,
						  ONCE);
}

static void expect_address(struct guest *g, struct quantity value, struct quantity address,
			   const char *what, const char *when)
{
	value = quantity_and(value, LBR_ADDRESS_BITS);
	EXPECT_THAT(guest_test(g), "lbr.address", IS_EXACTLY(value, address),
		    TEXT("%#lx, the %s, %s", address.n, what, when), TEXT("%#lx", value.n));
}

static void expect_last_branch(struct guest *g, const struct step *sequence, const char *when)
{
	expect_address(g, observe_msr(g, MSR_IA32_LASTBRANCHFROMIP),
		       branch_source(sequence, BRANCH_REL_JMP), "source of the last branch", when);
	expect_address(g, observe_msr(g, MSR_IA32_LASTBRANCHTOIP),
		       branch_target(sequence, BRANCH_REL_JMP), "target of the last branch", when);
}

/* Each register's differs, and so does each @owner's. */
static uint64_t pattern(unsigned int owner, unsigned int index)
{
	return BIT64(40) | owner << 12 | (index + 1) << 4;
}

static void plant_record(struct guest *g)
{
	for (unsigned int i = 0; i < NR_REGISTERS; i++)
		expect_vmm_set(g, MSR_IA32_LASTBRANCHFROMIP + i, pattern(0, i), true,
			       "a VMM restores it");
}

static void expect_planted(struct guest *g, unsigned int owner, const char *why)
{
	for (unsigned int i = 0; i < NR_REGISTERS; i++)
		expect_rdmsr(g, MSR_IA32_LASTBRANCHFROMIP + i, GIVES(pattern(owner, i)), why);
}

/* clang-format off */
#define SHORT_JUMP	".byte 0xeb, 1, 0xcc; 1:"
#define SHORT_JUMP_SIZE 3

/* Gives how far the register's address is from the jump's target. */
GUEST_OP(op_jump_and_read, SHORT_JUMP "rdmsr; lea 1b(%rip), %rbx; sub %ebx, %eax",
	 .name = "a jump, and RDMSR of the record less the jump's target");

/* A fault stores nothing in its step, so the op does that first. */
GUEST_OP(op_jump_and_fault,
	 "lea 1f(%rip), %rax; mov %rax, " ASM_VALUE(STEP_RAX) "(%r15); " SHORT_JUMP "div %ecx",
	 .name = "a jump to a division by zero");
/* clang-format on */

static void expect_recording(struct guest *g, const char *why)
{
	guest_queue(g, &(struct request){
			       .op = &op_jump_and_read,
			       .ecx = MSR_IA32_LASTBRANCHFROMIP,
			       .outcome = GIVES_BITS((uint32_t)-SHORT_JUMP_SIZE, LBR_ADDRESS_BITS),
			       .why = why });
	guest_queue(g, &(struct request){ .op = &op_jump_and_read,
					  .ecx = MSR_IA32_LASTBRANCHTOIP,
					  .outcome = GIVES_BITS(0, LBR_ADDRESS_BITS),
					  .why = why });
}

static void lbr_last_branch(struct test_run *t)
{
	struct guest *g = guest_new(t, &t->pmu);
	const struct step *sequence, *fault;

	for (unsigned int i = 0; i < NR_REGISTERS; i++)
		expect_rdmsr(g, MSR_IA32_LASTBRANCHFROMIP + i, GIVES(0), "nothing is recorded yet");
	guest_wrmsr(g, MSR_IA32_DEBUGCTLMSR, DEBUGCTLMSR_LBR);
	expect_recording(g, "DEBUGCTL records");
	fault = guest_queue(
		g, &(struct request){ .op = &op_jump_and_fault, .outcome = RAISES(DE_VECTOR) });
	sequence = record(g);
	guest_do(g, &op_cpuid, 1);
	expect_last_branch(g, sequence, "before the guest stopped recording");
	expect_address(g, observe_msr(g, MSR_IA32_LASTINTFROMIP),
		       quantity_minus(observe_step(fault), SHORT_JUMP_SIZE), "source of the branch",
		       "before the last exception");
	expect_address(g, observe_msr(g, MSR_IA32_LASTINTTOIP), observe_step(fault),
		       "target of the branch", "before the last exception");
	expect_address(g, observe_vmm_msr(g, MSR_IA32_LASTBRANCHTOIP),
		       branch_target(sequence, BRANCH_REL_JMP), "target of the last branch",
		       "for the VMM");
}

/* While the guest records, it reads the CPU's registers. Afterwards KVM must answer from the VMCB.
 */
VPMU_TEST(lbr_last_branch) = {
	.name = "lbr.last_branch",
	.proves = "AMD's record has the last branch, and the one before the last exception.",
	.rule = AMD_LBR_RULE,
	.aimed_at = "svm_update_lbrv(), svm_get_msr()",
	.rests_on = RESTS_ON_LBRS,
	.vendor = VENDOR_AMD,
	.needs = NEEDS_LBR,
	.run = lbr_last_branch,
};

static void lbr_last_branch_access(struct test_run *t)
{
	struct guest *g = guest_new(t, &t->pmu);
	struct request read = { .op = &op_rdmsr };

	for (unsigned int records = 2; records--;) {
		guest_wrmsr(g, MSR_IA32_DEBUGCTLMSR, records ? DEBUGCTLMSR_LBR : 0);
		for (unsigned int i = 0; i < NR_REGISTERS; i++) {
			read.ecx = MSR_IA32_LASTBRANCHFROMIP + i;
			expect_exits(g, read, !records,
				     records ? "it is passed through while the guest records" :
					       "the CPU's register is the host's again");
		}
	}
	for (unsigned int i = 0; i < NR_REGISTERS; i++)
		expect_wrmsr(g, MSR_IA32_LASTBRANCHFROMIP + i, 0, read_only_outcome(g),
			     "it is read-only");
}

/* The CPU exchanges the registers with the host's only while the guest records. */
VPMU_TEST(lbr_last_branch_access) = {
	.name = "lbr.last_branch_access",
	.proves = "AMD's record is passed through just while the guest records, and is read-only.",
	.rule = AMD_LBR_RULE,
	.aimed_at = "svm_recalc_lbr_msr_intercepts(), svm_set_msr()",
	.vendor = VENDOR_AMD,
	.needs = NEEDS_LBR,
	.run = lbr_last_branch_access,
};

static void lbr_last_branch_migrate(struct test_run *t)
{
	struct guest *g = guest_new(t, &t->pmu);
	const struct step *sequence = record(g);

	vmm_migrate(g);
	expect_last_branch(g, sequence, "after a migration");
	plant_record(g);
	expect_planted(g, 0, "the VMM set that");
	vmm_migrate(g);
	expect_planted(g, 0, "it had that before a migration");
	guest_wrmsr(g, MSR_IA32_DEBUGCTLMSR, DEBUGCTLMSR_LBR);
	vmm_migrate(g);
	expect_rdmsr(g, MSR_IA32_DEBUGCTLMSR, GIVES(DEBUGCTLMSR_LBR), "it had that before");
	expect_recording(g, "the guest was recording before the migration");
}

/* They are in the VMCB, which a VMM cannot save, so KVM must list all five. */
VPMU_TEST(lbr_last_branch_migrate) = {
	.name = "lbr.last_branch_migrate",
	.proves = "AMD's record and DEBUGCTL survive a migration.",
	.rule = RULE_API("KVM_GET_MSR_INDEX_LIST"),
	.similar_fixes = FIX_LAST_BRANCH_NOT_SAVED,
	.aimed_at = "svm_get_msr(), svm_set_msr(), kvm_init_msr_lists()",
	.rests_on = RESTS_ON_LBRS,
	.vendor = VENDOR_AMD,
	.needs = NEEDS_LBR,
	.run = lbr_last_branch_migrate,
};

static void lbr_last_branch_shared(struct test_run *t)
{
	struct guest *g = guest_new_hypervisor(t, &t->pmu);
	const struct step *sequence;

	guest_enter_l2(g);
	sequence = record(g);
	guest_leave_l2(g);
	expect_last_branch(g, sequence, "in L1, where L2 recorded it");
	guest_enter_l2(g);
	expect_last_branch(g, sequence, "in L2 again");

	guest_wrmsr(g, MSR_IA32_DEBUGCTLMSR, DEBUGCTLMSR_LBR);
	guest_leave_l2(g);
	expect_rdmsr(g, MSR_IA32_DEBUGCTLMSR, GIVES(DEBUGCTLMSR_LBR), "L2 wrote that");
	expect_recording(g, "L2 turned recording on for L1 too");
	guest_enter_l2(g);
	expect_recording(g, "L1 was recording at the entry");
	sequence = record(g);
	guest_leave_l2(g);
	expect_last_branch(g, sequence, "in L1, after L2 stopped recording");
}

/* KVM has a VMCB for each of the two, so it must copy the record both ways. */
VPMU_TEST(lbr_last_branch_shared) = {
	.name = "lbr.last_branch_shared",
	.proves = "Unless L1 virtualizes it, L1 and L2 have one record and one DEBUGCTL.",
	.rule = AMD_LBR_RULE,
	.similar_fixes = FIX_SHARED_RECORD_LOST,
	.aimed_at = "nested_vmcb02_prepare_save(), nested_svm_vmexit()",
	.rests_on = RESTS_ON_LBRS,
	.vendor = VENDOR_AMD,
	.needs = NEEDS_LBR | NEEDS_NESTED,
	.run = lbr_last_branch_shared,
};

static void give_l2_a_record(struct guest *g)
{
	l1_write(g, VMCB_VIRT_EXT, LBR_CTL_ENABLE_MASK);
	for (unsigned int i = 0; i < NR_REGISTERS; i++)
		l1_write(g, VMCB_BR_FROM + i * sizeof(uint64_t), pattern(1, i));
}

static void lbr_last_branch_own(struct test_run *t)
{
	struct guest *g = guest_new_hypervisor(t, &t->pmu);
	const struct step *in_l1 = record(g), *in_l2;

	give_l2_a_record(g);
	guest_enter_l2(g);
	expect_planted(g, 1, "L1 put that in the VMCB");
	in_l2 = record(g);
	guest_leave_l2(g);
	expect_last_branch(g, in_l1, "in L1, although L2 has recorded since");
	expect_address(g, observe_step(expect_l1_read(g, VMCB_BR_FROM, SUCCEEDS, NULL)),
		       branch_source(in_l2, BRANCH_REL_JMP), "source of L2's last branch",
		       "in the VMCB");

	l1_write(g, VMCB_DBGCTL, DEBUGCTLMSR_LBR);
	guest_enter_l2(g);
	expect_recording(g, "the VMCB's DEBUGCTL records");
	guest_leave_l2(g);
	expect_rdmsr(g, MSR_IA32_DEBUGCTLMSR, GIVES(0), "that was L2's alone");
	expect_last_branch(g, in_l1, "in L1, after an exit from an L2 that was recording");

	guest_wrmsr(g, MSR_IA32_DEBUGCTLMSR, DEBUGCTLMSR_LBR);
	guest_enter_l2(g);
	guest_wrmsr(g, MSR_IA32_DEBUGCTLMSR, 0);
	guest_leave_l2(g);
	expect_l1_read(g, VMCB_DBGCTL, GIVES(0), "the exit saves L2's DEBUGCTL");
	expect_recording(g, "L2 stopped only its own record");
}

/* If KVM leaves the registers passed through at the exit, L1 reads the host's record. */
VPMU_TEST(lbr_last_branch_own) = {
	.name = "lbr.last_branch_own",
	.proves = "If L1 virtualizes it, L2 has a record of its own, which L1 finds in the VMCB.",
	.rule = AMD_LBR_RULE,
	.similar_fixes = FIX_L1_READS_HOST_RECORD,
	.aimed_at = "svm_update_lbrv(), svm_copy_lbrs()",
	.rests_on = RESTS_ON_LBRS,
	.vendor = VENDOR_AMD,
	.needs = NEEDS_LBR | NEEDS_NESTED,
	.run = lbr_last_branch_own,
};
