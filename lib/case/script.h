/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The record that "reproduce" is made from: what a case did and expected, up to its verdict, as
 * statements of C. They call the functions of lib/runner/reproduce/template/runtime.c.
 */
#ifndef VPMU_SCRIPT_H
#define VPMU_SCRIPT_H

#include "vpmu/ops.h"
#include "vpmu/quantity.h"
#include "vpmu/util.h"

/* In a statement, this and a number stand for the variable that the numbered statement sets. */
#define SCRIPT_VARIABLE '$'

struct statement {
	const char *code;
	const char *type, *stem; /* of the variable that it sets, if any */
	bool has_effect;	 /* so it stays even if that variable is never used */
};

struct script {
	struct statement *statements;
	size_t nr_statements;
	const struct op **ops;
	size_t nr_ops;

	/* What a host must have to run it. */
	uint64_t counters_touched, counters_described, capabilities;
	bool may_be_disturbed;
	char refusal[TEXT_SIZE]; /* why no program can do what the case did */
};

extern struct script script;

void script_record(void);
/* Whether this process records at all, and whether it does just now. */
bool reproducer_is_wanted(void);
bool script_is_on(void);
void script_start_over(void);
void script_stop(void);

/*
 * Each adds a statement, less its semicolon. The last two return the variable that it sets, for
 * later statements to name. With no script they return NULL, and the arguments cost nothing.
 */
#define SCRIPT(...)		      ((void)SCRIPT_ADD(NULL, NULL, true, __VA_ARGS__))
#define SCRIPT_CALL(type, stem, ...)  SCRIPT_ADD(type, stem, true, __VA_ARGS__)
#define SCRIPT_VALUE(type, stem, ...) SCRIPT_ADD(type, stem, false, __VA_ARGS__)
#define SCRIPT_ADD(...)		      (script_is_on() ? script_add(__VA_ARGS__) : NULL)

/* The quantity @n, which a reproducer works out anew: from an expression, or by doing something. */
#define OBSERVED(n, unit, stem, ...) \
	((struct quantity){ n, unit, SCRIPT_VALUE("uint64_t", stem, __VA_ARGS__) })
#define RETURNED(n, stem, ...) \
	((struct quantity){ n, NULL, SCRIPT_CALL("uint64_t", stem, __VA_ARGS__) })

const char *script_add(const char *type, const char *stem, bool has_effect, const char *format, ...)
	PRINTF_LIKE(4, 5);
/* Replaces the statement that sets @variable. */
void script_replace(const char *variable, const char *code);
void script_comment(const char *format, ...) PRINTF_LIKE(1, 2);
void script_use_op(const struct op *op);
void script_refuse(const char *format, ...) PRINTF_LIKE(1, 2);

/* A string literal. */
const char *script_string(const char *text);
/* An expression, with no parentheses around it. */
const char *quantity_code(struct quantity q);

#endif
