/* SPDX-License-Identifier: GPL-2.0-only */
/* A JUnit suite whose test cases each stand for many hosts, so that it stays small for any fleet.
 */
#ifndef VPMU_JUNIT_FOLD_H
#define VPMU_JUNIT_FOLD_H

#include "report/findings.h"
#include "report/junit.h"

/* Zeroed, but for its first field, this is empty. */
struct junit_fold {
	bool verbose; /* keep more than the first few texts of each test case */
	struct name_set names;
	struct junit_entry *entries;
	size_t text_bytes;
};

/*
 * Adds to the test case @name, which takes the worst outcome that it is given and the first message
 * of that. Its texts are joined, so give what matters most first. Either may be NULL.
 */
void junit_fold_add(struct junit_fold *fold, const char *name, enum junit_outcome outcome,
		    const char *message, const char *text);
/* The hosts, cases and evidence of @finding, as a text for that. @host_names may be NULL. */
char *junit_finding_text(const struct finding *finding, char *const *host_names, bool verbose);
/* Writes a suite of this name, which is its test cases' class too, and frees @fold. */
void junit_fold_write(struct junit_fold *fold, const char *suite, FILE *out);

#endif
