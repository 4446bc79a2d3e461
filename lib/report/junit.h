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
	const char *name; /* also the class of its test cases */
	struct list tests;
	bool keeps_every_text; /* junit_merge() keeps more than five texts for a test case */
	size_t text_bytes;
};

struct junit_suite *junit_add_suite(struct document *doc, const char *name);
/*
 * Merges a result into the test case @name, which keeps its worst result and the first message
 * that came with that result. Its texts are joined, so merge what matters most first. @message
 * and @text may each be NULL.
 */
void junit_merge(struct junit_suite *suite, const char *name, enum ci_result result,
		 const char *message, const char *text);
/* Returns the evidence, the hosts and the cases of @finding, as a @text for junit_merge(). */
char *junit_finding_text(const struct finding *finding, bool verbose);

/* Adds a suite for @run, and returns its size in bytes. No other suite may have the same @name. */
size_t junit_add_run(struct document *doc, const char *name, const struct run_result *run);
void junit_print(FILE *out, const struct document *doc);

#endif
