// SPDX-License-Identifier: GPL-2.0-only
#include "lbr.h"

/* By the format in PERF_CAPABILITIES. */
#define LBR_FORMAT_INFO	 5
#define LBR_FORMAT_INFO2 7

/* clang-format off */
#define CELL(set_up, branch)							\
	"0: " set_up "; .org 0b + " ASM_VALUE(BRANCH_IN_CELL) ", 0x90\n"	\
	branch "; .org 0b + " ASM_VALUE(CELL_SIZE) ", 0xcc; 1:\n"
#define AIM "lea 1f(%rip), %rbx"

/* The first cell also has a branch that is not taken. */
#define CELLS									\
	"2:\n"									\
	CELL("xor %ebx, %ebx; .byte 0x75, 0", ".byte 0x74, 1f - . - 1")		\
	CELL("nop", "call 1f")							\
	CELL(AIM "; mov %rbx, (%rsp)", "ret")					\
	CELL(AIM, "call *%rbx")							\
	CELL("pop %rbx; " AIM, "jmp *%rbx")					\
	CELL("mov %cs, %ebx; push %rbx; " AIM "; push %rbx", "lretq")		\
	CELL("nop", ".byte 0xeb, 1f - . - 1")

#define GIVE_FIRST_CELL "lea 2b(%rip), %rax; xor %edx, %edx"
#define WRITE(slot)	"mov " ASM_VALUE(slot) "(%r15), %eax; xor %edx, %edx; wrmsr\n"

/* No counter is judged across these, so they give no account of their padding. */
GUEST_OP(op_branches, CELLS GIVE_FIRST_CELL, .name = "a branch of each kind");
GUEST_OP(op_branches_between, WRITE(STEP_RAX) CELLS WRITE(STEP_RDX) GIVE_FIRST_CELL,
	 .name = "a branch of each kind between two WRMSRs");

GUEST_OP(op_take_lbrs,
	 "wrmsr; mov $0x1c8, %ecx; mov $0x1ff, %eax; wrmsr",
	 .name = "WRMSR to DEBUGCTL and then of 0x1ff to LBR_SELECT", .instructions = 4, .exits = 1);

/* ECX has the first register, EAX the record's age and EDX the last index. */
GUEST_OP(op_read_record,
	 "mov %ecx, %ebx; mov %eax, %esi; mov %edx, %edi; mov $0x1c9, %ecx; rdmsr\n"
	 "sub %esi, %eax; and %edi, %eax; lea (%rbx, %rax), %ecx; rdmsr",
	 .name = "RDMSR of a branch record, by its distance from the top", .instructions = 9);
/* clang-format on */

static const struct {
	const char *name;
	uint64_t kept_out_by;
} cells[] = {
	[CELL_JCC] = { "conditional branch", LBR_JCC },
	[CELL_REL_CALL] = { "relative call", LBR_REL_CALL },
	[CELL_RETURN] = { "return", LBR_RETURN },
	[CELL_IND_CALL] = { "indirect call", LBR_IND_CALL },
	[CELL_IND_JMP] = { "indirect jump", LBR_IND_JMP },
	[CELL_FAR] = { "far return", LBR_FAR },
	[CELL_REL_JMP] = { "relative jump", LBR_REL_JMP },
};

void lbr_say_if_absent(struct test_run *t)
{
	const struct host_kvm *kvm = &t->host->kvm;

	if (!(kvm->pmu.capabilities & PERF_CAP_LBR_FMT) && !kvm->has_last_branch)
		test_checks_only_absence(t);
}

static const struct step *queue(struct guest *g, const struct op *op, uint32_t ecx, uint32_t eax,
				uint32_t edx, unsigned int times)
{
	return guest_queue(g, &(struct request){ .op = op,
						 .iterations = times,
						 .ecx = ecx,
						 .value = (uint64_t)edx << 32 | eax,
						 .outcome = SUCCEEDS });
}

const struct step *run_branches(struct guest *g)
{
	return guest_do(g, &op_branches, 1);
}

const struct step *run_branches_between(struct guest *g, uint32_t msr, uint32_t before,
					uint32_t after, unsigned int times)
{
	return queue(g, &op_branches_between, msr, before, after, times);
}

struct quantity branch_source(const struct step *run, enum cell cell)
{
	return quantity_plus(observe_step(run), cell * CELL_SIZE + BRANCH_IN_CELL);
}

struct quantity branch_target(const struct step *run, enum cell cell)
{
	return quantity_plus(observe_step(run), (cell + 1) * CELL_SIZE);
}

struct pmu pmu_config_with_lbrs(const struct test_run *t)
{
	struct pmu pmu_config = t->pmu;

	pmu_config.capabilities |= t->host->kvm.pmu.capabilities & PERF_CAP_LBR_FMT;
	return pmu_config;
}

static unsigned int format_of(const struct guest *g)
{
	return guest_test(g)->host->kvm.pmu.capabilities & PERF_CAP_LBR_FMT;
}

/* No register says so. Among the CPUs with a call-stack mode, only Haswell and Broadwell differ. */
unsigned int lbr_depth(const struct guest *g)
{
	return format_of(g) >= LBR_FORMAT_INFO ? MAX_LBRS : MAX_LBRS / 2;
}

const uint32_t lbr_ranges[MAX_LBR_RANGES] = { MSR_LBR_NHM_FROM, MSR_LBR_NHM_TO, MSR_LBR_INFO_0 };

unsigned int lbr_nr_ranges(const struct guest *g)
{
	bool has_info = format_of(g) == LBR_FORMAT_INFO || format_of(g) == LBR_FORMAT_INFO2;

	return MAX_LBR_RANGES - !has_info;
}

void lbr_take(struct guest *g, uint64_t debugctl)
{
	queue(g, &op_take_lbrs, MSR_IA32_DEBUGCTLMSR, debugctl, 0, 1);
}

struct guest *lbr_guest(struct test_run *t)
{
	struct pmu pmu_config = pmu_config_with_lbrs(t);
	struct guest *g = guest_new(t, &pmu_config);

	lbr_take(g, DEBUGCTLMSR_LBR);
	return g;
}

const struct step *lbr_record(struct guest *g, uint64_t select, unsigned int times)
{
	return run_branches_between(g, MSR_LBR_SELECT, select, LBR_NOTHING, times);
}

static const struct step *read_record(struct guest *g, uint32_t first, unsigned int age)
{
	return queue(g, &op_read_record, first, age, lbr_depth(g) - 1, 1);
}

struct quantity observe_record(struct guest *g, uint32_t first, unsigned int age)
{
	return quantity_and(observe_step(read_record(g, first, age)), ADDRESS_BITS);
}

struct record_reads {
	const struct step *from, *to;
};

static struct record_reads read_both(struct guest *g, unsigned int age)
{
	const struct step *from = read_record(g, MSR_LBR_NHM_FROM, age);

	return (struct record_reads){ from, read_record(g, MSR_LBR_NHM_TO, age) };
}

static void judge_record(struct guest *g, struct record_reads reads, unsigned int age,
			 const struct step *run, enum cell cell)
{
	struct quantity from = quantity_and(observe_step(reads.from), ADDRESS_BITS);
	struct quantity to = quantity_and(observe_step(reads.to), ADDRESS_BITS);
	struct quantity source = branch_source(run, cell), target = branch_target(run, cell);

	EXPECT_THAT(guest_test(g), "lbr.source", IS_EXACTLY(from, source),
		    TEXT("the record %u from the top starts at %#lx, the run's %s", age, source.n,
			 cells[cell].name),
		    TEXT("%#lx", from.n));
	EXPECT_THAT(guest_test(g), "lbr.target", IS_EXACTLY(to, target),
		    TEXT("the record %u from the top ends at %#lx, the target of the run's %s", age,
			 target.n, cells[cell].name),
		    TEXT("%#lx", to.n));
}

void expect_record(struct guest *g, unsigned int age, const struct step *run, enum cell cell)
{
	judge_record(g, read_both(g, age), age, run, cell);
}

void expect_no_records(struct guest *g, unsigned int age, const char *why)
{
	uint64_t last_index = lbr_depth(g) - 1;

	for (; age <= last_index; age++)
		for (unsigned int i = 0; i < lbr_nr_ranges(g); i++)
			guest_queue(g, &(struct request){ .op = &op_read_record,
							  .ecx = lbr_ranges[i],
							  .value = last_index << 32 | age,
							  .outcome = GIVES(0),
							  .why = why });
	guest_run(g);
}

void expect_run(struct guest *g, const struct step *run, uint64_t select, unsigned int times)
{
	struct record_reads reads[MAX_LBRS];
	enum cell expected[MAX_LBRS];
	unsigned int count = 0;

	for (unsigned int i = times * NR_CELLS; i-- && count < lbr_depth(g);) {
		if (select & cells[i % NR_CELLS].kept_out_by)
			continue;
		expected[count] = i % NR_CELLS;
		reads[count] = read_both(g, count);
		count++;
	}
	for (unsigned int age = 0; age < count; age++)
		judge_record(g, reads[age], age, run, expected[age]);
	expect_no_records(g, count, "the guest has recorded no more than those");
}
