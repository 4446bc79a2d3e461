/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A document is a report before it has a format. A run (reporter.c), a fleet (fleet.c) and a
 * comparison (compare/) each fill one in, and text.c, ktap.c, junit.c and html/ each print it.
 * Everything in a document, and every string that these functions return, is in the pool.
 */
#ifndef VPMU_REPORT_DOCUMENT_H
#define VPMU_REPORT_DOCUMENT_H

#include <sys/param.h>

#include "report/console.h"
#include "report/describe.h"
#include "report/list.h"
#include "report/reporter.h"
#include "util/names.h"

/* The bytes to which a list of case or host names is cut, where it is not shown whole. */
#define NAMES_WIDTH	 160
#define LONG_NAMES_WIDTH 640

/* The results that a CI server knows, from best to worst. */
enum ci_result {
	CI_PASSED,
	CI_SKIPPED,
	CI_ERROR,
	CI_FAILURE,
	NR_CI_RESULTS
};

/* Each item of a list that is named "hosts" is one of these. */
struct report_host {
	const char *name;
	enum verdict verdict;
	bool gave_no_result;
};

/* A line of a table. Any member may be empty. */
struct row {
	const char *label, *text;
	struct list cases, hosts; /* the names of the cases, and the hosts, that the row is about */
};

/* What is shown of one case, or of several cases that came out alike on the same hosts. */
struct finding {
	const char *name, *proves; /* the first case's name, and its test's one sentence */
	const char *label;	   /* FAIL, KNOWN, SKIP and so on */
	enum rank rank;		   /* the case's status, on a scale from best to worst */
	enum ci_result result;
	const char *outcome;	  /* "expected 0; observed 1000", or the reason for the status */
	const char *issue;	  /* the title of the known issue that describes it, if any */
	const char *blame;	  /* who is at fault, if that is known: "kvm", "cpu", ... */
	const char *next_steps;	  /* for a failure, commands that show more about it */
	struct measurement *miss; /* the value that was outside its bounds, if one was */
	struct list rows, cases, hosts; /* the evidence; the cases' names; where they ran */
	bool has_trace, has_cause;	/* a row has the output of --trace; a diagnosed cause */
	const char *digest_line; /* if set, it needs no action, and text shows only this line */
	size_t anchor;		 /* in HTML, the element with the id "f<anchor>" shows it */
};

enum section_kind {
	SECTION_TABLE,	  /* a title, and each row's label and text side by side */
	SECTION_LIST,	  /* a title, and each row's text above its cases */
	SECTION_NOTES,	  /* each row is a paragraph that starts with the section's label */
	SECTION_DIGEST,	  /* only in text: each row is one line that starts with the label */
	SECTION_FINDINGS, /* has no rows, and stands for the document's findings */
};

struct section {
	enum section_kind kind;
	enum rank tone;	   /* the section has the colour of cases with this status */
	const char *label; /* WARNING, NOTE and so on; HTML leaves out a table that has none */
	const char *title;
	struct list rows;
	size_t max_rows;       /* text shows no more without --verbose; 0 is no limit */
	bool names_every_host; /* someone must look at each host, so no list of them is cut */
	bool hosts_first;      /* a note in text has its hosts before its text */
};

struct document {
	struct reporter_options options;
	const char *title;
	struct list facts; /* rows that go under the title */
	struct list sections;
	struct list conclusions; /* rows that go beside the verdict */
	enum verdict verdict;
	const char *summary;  /* the sentence that follows the verdict */
	struct list hosts;    /* empty for a single run */
	struct list findings; /* the worst first */
	struct list topics;   /* the findings again, in a list for each test or diagnosed cause */
	struct list suites, run_suites; /* only for JUnit: see junit.h */
	struct list outcomes;		/* what document_add_case() has collected */
	struct list leaks; /* titles of known issues that let a guest see the host's data */
};

/* document.c */

/* Adds a row with a copy of @text, unless @text is NULL or empty. */
void add_row(struct list *rows, const char *label, const char *text);
/* Returns the row that has @text, which it adds if there is none, and adds @host unless NULL. */
struct row *add_host_row(struct list *rows, const char *text, const struct report_host *host);
/* Returns the new section. The document leaves it out if it should have rows and has none. */
struct section *add_section(struct document *doc, enum section_kind kind, enum rank tone,
			    const char *label, const char *title, struct list rows);
/* Adds to @sum those of @hosts that no earlier call has added. */
void merge_hosts(struct list *sum, const struct list *hosts);

/* Returns "1 host" or "3 hosts". */
char *counted(size_t count, const char *noun);
/* These return "node[1-3,7]", cut to about @width bytes unless that is ANY_WIDTH. */
char *format_names(const struct list *names, size_t width);
char *format_hosts(const struct list *hosts, size_t width);
/* Returns "on node[1-3,7]" after @separator, or "" if there are no hosts. */
const char *on_hosts(const char *separator, const struct list *hosts, size_t width);
/* Like list_get(), but the same @key with other hosts is another item. */
void *list_get_for_hosts(struct list *list, size_t size, const struct list *hosts, const char *key);
enum verdict worst_verdict(const struct list *hosts);
/* "480 passed, 2 failed, 1 gave no result" */
char *describe_verdicts(const struct list *hosts);
/* The status whose colour a verdict has. */
enum rank verdict_tone(enum verdict verdict);

/* evidence.c */

enum ci_result case_ci_result(const struct case_result *c, const struct verdict_policy *policy);
/* Returns all the rows of a finding: expected, observed and so on. */
struct list evidence_rows(const struct case_result *c, const struct reporter_options *options);
/* Returns commands that show more about a failure, or NULL if there are none that would help. */
char *describe_next_steps(const struct case_result *c, const struct reporter_options *options);
/* Adds rows for the measurements of @c, and for whatever widened their bounds. */
void add_measurement_rows(struct list *rows, const struct case_result *c);
/* Adds rows that say how often @c was run and tried, and why failed tries did not count. */
void add_retry_rows(struct list *rows, const struct case_result *c);
/* " branches (must be 0 to 40)" */
char *describe_unit_and_bounds(const struct measurement *m);
/* "pmi.skid: 3 branches (must be 0 to 40)" */
char *describe_measurement(const struct measurement *m);

/* findings.c */

/* Makes a finding of @c unless it simply passed. Add host after host; @host may be NULL. */
void document_add_case(struct document *doc, const struct run_result *run,
		       const struct case_result *c, const struct report_host *host);
/* Call this once, after the last case: it adds the sections that show the findings. */
void document_add_findings(struct document *doc);
/* Adds a SECTION_DIGEST, in which the row with the most cases comes first. */
void document_add_digest(struct document *doc, enum rank tone, const char *label, struct list rows,
			 size_t max_rows);
/* Returns one finding, without evidence, that stands for @findings from number @first on. */
struct finding merge_findings(const struct list *findings, size_t first);
/* Returns ->next_steps of the worst failure that has any, or NULL. */
const char *document_next_steps(const struct document *doc);
/* A sentence for the end of the summary, or "" if no known issue leaks the host's data. */
const char *describe_leaks(const struct document *doc);

/* text.c. A run prints its head, which is the title and the facts, before its first case. */

void text_print(FILE *out, const struct document *doc);
void text_print_head(const struct console *console, const struct document *doc);
void text_print_body(const struct console *console, const struct document *doc);
void text_print_rows(const struct console *console, unsigned int column, const struct list *rows);
enum colour tone_colour(enum rank tone);

/* ktap.c prints a test at a time, so that a run can show each case as it ends. */

/* Prints each row as "# label: text". */
void ktap_print_rows(FILE *out, const struct list *rows);
/* @names has the names of the tests so far, and gets this one's. */
void ktap_print_test(FILE *out, struct name_set *names, const char *name, enum ci_result result);
/* Ends a stream that has fewer tests than its plan. */
void ktap_bail_out(FILE *out, const char *reason);

#endif
