// SPDX-License-Identifier: GPL-2.0-only
#include "sample_results.h"

#include <stdlib.h>
#include <string.h>

#include "results/known.h"
#include "vpmu/util.h"

#define ENTRY(more) "{\"case\": \"a.*\", \"observed\": \"1000 *\", \"reason\": \"why\"" more "}"
#define RANGE(ends) ENTRY(", \"kernel\": {" ends "}")

static char *add_entries(struct known_issues *list, const char *entries)
{
	char *json = xasprintf("{\"format_version\": 1, \"known_issues\": [%s]}", entries), *error;
	bool added = known_issues_add_text(list, "list", json, &error);

	assert_int_equal(added, !error);
	free(json);
	return error;
}

static enum status status_on(struct run_result run, const char *entry, struct case_result c)
{
	struct known_issues list = {};

	assert_null(add_entries(&list, entry));
	c.name = c.name ?: "a.gp0";
	c.observed = c.observed ?: "1000 branches";
	known_issues_apply(&list, &run.host, sample_add_case(&run, &c));
	c.status = run.cases->status;
	if (c.status == STATUS_KNOWN)
		assert_has_text(run.cases->reason, "why");
	known_issues_free(&list);
	run_result_free(&run);
	return c.status;
}

static enum status status_after(const char *entry, struct case_result c)
{
	return status_on(sample_run(), entry, c);
}

static bool is_excused(const char *entry, bool mediated)
{
	struct run_result run = sample_run();

	run.host.mediated = mediated;
	return status_on(run, entry, (struct case_result){ .status = STATUS_FAIL }) == STATUS_KNOWN;
}

static void an_entry_covers_only_its_kind_of_vpmu(void **state)
{
	(void)state;
	for (int mediated = 0; mediated <= 1; mediated++) {
		assert_true(is_excused(ENTRY(""), mediated));
		assert_int_equal(is_excused(ENTRY(", \"mediated\": true"), mediated), mediated);
		assert_int_equal(is_excused(ENTRY(", \"mediated\": false"), mediated), !mediated);
	}
}

static void an_entry_covers_only_its_kernels_and_vendor(void **state)
{
	static const struct {
		const char *entry;
		enum status status;
	} rows[] = {
		{ ENTRY(""), STATUS_KNOWN },
		{ RANGE("\"from\": \"6.1\", \"below\": \"6.2\""), STATUS_KNOWN },
		{ RANGE("\"from\": \"6.1.95\""), STATUS_KNOWN },
		{ RANGE("\"below\": \"6.1.100\""), STATUS_KNOWN },
		{ RANGE("\"from\": \"5.15\", \"below\": \"6.12\""), STATUS_KNOWN },
		{ RANGE("\"below\": \"6.1.95\""), STATUS_FAIL },
		{ RANGE("\"from\": \"6.10\""), STATUS_FAIL },
		{ ENTRY(", \"vendor\": \"Intel\""), STATUS_KNOWN },
		{ ENTRY(", \"vendor\": \"amd\""), STATUS_FAIL },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(rows); i++)
		if (status_after(rows[i].entry, (struct case_result){ .status = STATUS_FAIL }) !=
		    rows[i].status)
			fail_msg("%s", rows[i].entry);
}

static void an_entry_hides_nothing_else(void **state)
{
	static const struct case_result others[] = {
		{ .status = STATUS_FAIL, .name = "b.gp0" },
		{ .status = STATUS_FAIL, .observed = "999 branches" },
		{ .status = STATUS_FAIL, .crashed = true },
		{ .status = STATUS_FAIL, .runs = 3, .passes = 1 },
		{ .status = STATUS_TIMEOUT },
		{ .status = STATUS_ERROR },
		{ .status = STATUS_PASS },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(others); i++)
		assert_int_equal(status_after(ENTRY(""), others[i]), others[i].status);
}

static void a_bad_list_names_its_fault_and_adds_nothing(void **state)
{
	static const char *const rows[][2] = {
		{ ENTRY("") ", {}", "list: entry 2: it has no \"case\"" },
		{ ENTRY(", \"vendr\": \"amd\""), "unknown key \"vendr\"" },
		{ ENTRY(", \"vendor\": \"arm\""), "not intel or amd" },
		{ ENTRY(", \"mediated\": \"yes\""), "must be true or false" },
		{ RANGE("\"to\": \"6.2\""), "unknown key \"to\"; the keys are: from below" },
		{ RANGE("\"from\": 6.10"), "\"from\" must be a string" },
		{ RANGE("\"from\": \"6.x\""), "not a version" },
		{ RANGE("\"from\": \"6.2\", \"below\": \"6.2\""), "no kernel is in its range" },
		{ "7", "entry 1" },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct known_issues list = {};
		char *error = add_entries(&list, rows[i][0]);

		assert_has_text(error, rows[i][1]);
		assert_int_equal(list.nr_entries, 0);
		free(error);
		known_issues_free(&list);
	}
}

static bool answer(const char *glob, void *exists)
{
	assert_string_equal(glob, "a.*");
	return *(bool *)exists;
}

static void stale_entries_become_notices(void **state)
{
	static const struct {
		const char *entry;
		bool exists;
		struct case_result c;
		const char *notice;
	} rows[] = {
		{ ENTRY(""), true, { .name = "a.1", .status = STATUS_PASS }, "its cases passed" },
		{ ENTRY(""), false, { .name = "b.1", .status = STATUS_PASS }, "matches no case" },
		{ ENTRY(""),
		  true,
		  { .name = "a.1", .status = STATUS_FAIL, .observed = "7" },
		  "does not describe" },
		{ ENTRY(""),
		  true,
		  { .name = "a.1", .status = STATUS_FAIL, .observed = "1000 x" },
		  NULL },
		{ ENTRY(""), true, { .name = "a.1", .status = STATUS_SKIP }, NULL },
		{ ENTRY(""), true, { .name = "not.selected", .status = STATUS_PASS }, NULL },
		{ ENTRY(", \"vendor\": \"amd\""),
		  false,
		  { .name = "a.1", .status = STATUS_PASS },
		  NULL },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct run_result run = sample_run();
		struct known_issues list = {};
		bool exists = rows[i].exists;

		assert_null(add_entries(&list, rows[i].entry));
		known_issues_apply(&list, &run.host, sample_add_case(&run, &rows[i].c));
		known_issues_review(&list, &run, answer, &exists);
		assert_int_equal(run.nr_notices, !!rows[i].notice);
		if (rows[i].notice)
			assert_has_text(run.notices[0], rows[i].notice);
		known_issues_free(&list);
		run_result_free(&run);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_entry_covers_only_its_kernels_and_vendor),
		cmocka_unit_test(an_entry_covers_only_its_kind_of_vpmu),
		cmocka_unit_test(an_entry_hides_nothing_else),
		cmocka_unit_test(a_bad_list_names_its_fault_and_adds_nothing),
		cmocka_unit_test(stale_entries_become_notices),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
