/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * JUnit XML. A run is one suite with a test case for each of its cases. A comparison, or a fleet
 * that is too large for a suite for each host, has merged suites instead: in those, one test case
 * stands for the same case on all hosts.
 */
#ifndef VPMU_REPORT_JUNIT_H
#define VPMU_REPORT_JUNIT_H

#include "report/document.h"

struct junit_suite {
	const char *name;      /* also the class of its test cases */
	bool keeps_every_text; /* junit_merge() keeps more than five texts for a test case */
	struct list tests;
	size_t text_bytes;
};

/*
 * Merges a result into the test case @name, which keeps its worst verdict and the first message
 * that came with that verdict. Its texts are joined, so merge what matters most first. @message
 * and @text may each be NULL.
 */
void junit_merge(struct junit_suite *suite, const char *name, enum verdict verdict,
		 const char *message, const char *text);
/* Returns the evidence, the hosts and the cases of @finding, as a @text for junit_merge(). */
char *junit_finding_text(const struct document *doc, const struct finding *finding);

/* Adds @suite, after the last junit_merge(), unless it is empty. */
void junit_add_suite(struct document *doc, const struct junit_suite *suite);
/* Adds a suite for @run, and returns its size in bytes. No other suite may have the same @name. */
size_t junit_add_run(struct document *doc, const char *name, const struct run_result *run);
void junit_print(const struct document *doc);

#endif
