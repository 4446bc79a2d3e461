/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Records a reproducer: a standalone C program that repeats one case, for "vpmu-check reproduce".
 * Whatever the case does or expects, up to its verdict, also adds a C statement to the program's
 * test(). Those statements call lib/vm/shared and lib/runner/reproduce/template/runtime.c. Lines
 * under "#if USES(x)" are printed only if the rest of the program mentions x.
 */
#ifndef VPMU_REPRODUCER_H
#define VPMU_REPRODUCER_H

#include "vpmu/ops.h"
#include "vpmu/quantity.h"
#include "vpmu/util.h"

/* "$3" is the handle of statement 3. In later statements it stands for that one's variable. */
#define HANDLE_PREFIX '$'

struct statement {
	const char *code;    /* C without its semicolon; or an "#if USES()" or "#endif"; or empty */
	const char *comment; /* goes above it, unless NULL */
	const char *type;    /* of the variable that takes the statement's result, unless NULL */
	const char *stem;    /* that variable's name, which gets a number if several have it */
	bool has_effect;     /* the statement must stay even if nothing reads its variable */
};

struct reproducer {
	bool is_recording; /* from the start of each try of a case, until its verdict */
	struct statement *statements;
	size_t nr_statements;
	const struct op **ops; /* the pieces of guest code that the statements run */
	size_t nr_ops;
	const char *constants; /* #define lines */

	/* What a host must offer. Sets of counters have the layout of PERF_GLOBAL_CTRL. */
	uint64_t counters_accessed, counters_in_cpuid;

	bool needs_several_tries; /* an interrupt on the host could change the verdict of one */
	bool saw_pmi_storm;
	char refusal[TEXT_SIZE]; /* why no program can do what the case did */

	/*
	 * If just one run of a guest has a HLT, the program may omit the code that wakes a halted
	 * vCPU, and fail by a timeout instead. A run is one guest_run() or the like.
	 */
	struct {
		const struct guest *guest; /* that halts; NULL if several runs have a HLT */
		const char *wake_handle;   /* the statement that has the VMM wake it if need be */
		size_t run_end;		   /* the number of statements up to the end of that run */
		const char *sleeps_handle; /* the statement that reads how often the VMM woke it */
	} halt;
};

extern struct reproducer reproducer;

/* If this is set, the process records each try of a case, from reproducer_start_over() on. */
extern bool reproducer_is_wanted;
void reproducer_start_over(void);

/*
 * Each of these adds a statement, given as for printf(), and returns its handle. When nothing is
 * being recorded they return NULL, and do not evaluate their arguments.
 */
#define REPRODUCER_DO(...)		  REPRODUCER_ADD(NULL, NULL, true, __VA_ARGS__)
#define REPRODUCER_CALL(type, stem, ...)  REPRODUCER_ADD(type, stem, true, __VA_ARGS__)
#define REPRODUCER_VALUE(type, stem, ...) REPRODUCER_ADD(type, stem, false, __VA_ARGS__)
#define REPRODUCER_ADD(...)		  (reproducer.is_recording ? reproducer_add(__VA_ARGS__) : NULL)

/* The quantity @n, which a reproducer gets anew: by evaluating an expression, or from a call. */
#define REPRODUCER_QUANTITY(n, unit, stem, ...) \
	((struct quantity){ n, unit, REPRODUCER_VALUE("uint64_t", stem, __VA_ARGS__) })
#define REPRODUCER_RESULT(n, stem, ...) \
	((struct quantity){ n, NULL, REPRODUCER_CALL("uint64_t", stem, __VA_ARGS__) })

#define REPRODUCER_COMMENT(...) reproducer_explain(REPRODUCER_DO("%s", ""), __VA_ARGS__)
/* The statements up to REPRODUCER_ENDIF() are printed only if @condition, as for #if, holds. */
#define REPRODUCER_KEEP_IF(condition) REPRODUCER_DO("#if %s", condition)
#define REPRODUCER_ENDIF()	      REPRODUCER_DO("#endif")
/*
 * True if the program reads back a step's result, vCPU state or a statistic, or asks whether KVM
 * accepts a CPUID or MSR value. If it only programs counters and takes PMIs, it can omit setting
 * the default PMU's CPUID and PERF_CAPABILITIES, and touching the guest's pages in advance.
 */
#define TEST_READS_THE_PMU                                                                      \
	"USES(last_step) || USES(vcpu_try_get_msr) || USES(vcpu_save) || USES(read_statistic) " \
	"|| USES(vcpu_try_set_cpuid) || USES(vcpu_try_set_msr)"

const char *reproducer_add(const char *type, const char *stem, bool has_effect, const char *format,
			   ...) PRINTF_LIKE(4, 5);
/* The caller may change the statement, until it adds another. */
struct statement *reproducer_statement(const char *handle);
/* Puts a comment above a statement. Does nothing if @handle is NULL. */
void reproducer_explain(const char *handle, const char *format, ...) PRINTF_LIKE(2, 3);
/* Defines @name as @value and returns @name; or, if it has another value already, the number. */
const char *reproducer_constant(const char *name, uint64_t value);
void reproducer_use_op(const struct op *op);
/* Says why the case has no reproducer. The first reason is kept. */
void reproducer_refuse(const char *format, ...) PRINTF_LIKE(1, 2);

/* Returns @text as a C string literal. */
const char *c_string(const char *text);
/* Returns the C expression for @q, with no parentheses around it. */
const char *quantity_code(struct quantity q);

#endif
