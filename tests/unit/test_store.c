// SPDX-License-Identifier: GPL-2.0-only
/* Tests saving, loading and packing results, and the messages for files that are invalid. */
#include "sample_results.h"

#include <ftw.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "report/result_files.h"
#include "results/json_input.h"
#include "results/store.h"
#include "util/array.h"
#include "util/buffer.h"
#include "util/text_file.h"
#include "vpmu/util.h"

static int make_dir(void **state)
{
	*state = xstrdup("/tmp/vpmu-store-XXXXXX");
	return !mkdtemp(*state) || chdir(*state);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *where)
{
	(void)status, (void)type, (void)where;
	return remove(path);
}

static int remove_dir(void **state)
{
	int error = chdir("/") || nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);

	free(*state);
	return error;
}

static size_t count_files(const char *pattern)
{
	glob_t found;
	size_t count = glob(pattern, 0, NULL, &found) ? 0 : found.gl_pathc;

	globfree(&found);
	return count;
}

static struct run_result full_run(void)
{
	struct run_result run = sample_run();

	run.seed = UINT64_MAX;
	run.seconds = 1.25;
	run.host.virtual = (struct pmu_summary){ 2, 8, 48, 3, 48, xstrdup("cycles slots"), false };
	append_exactly(run.host.settings, run.host.nr_settings,
		       (struct host_setting){ xstrdup("kvm.enable_pmu"), xstrdup("Y") });
	run_result_add_notice(&run, xstrdup("a \"notice\""));
	ADD_CASE(&run, .name = "a.gp0", .event = "cycles", .counter = "gp0", .seconds = 0.1);
	ADD_CASE(&run, .name = "a.gp1", .status = STATUS_FAIL, .proves = "P", .expected = "0",
		 .observed = "not UTF-8: \xff", .where = "W", .similar_fixes = "L1\nL2",
		 .reason = "R", .note = "N", .rerun = "--seed 1 a.gp1", .crashed = true, .runs = 3,
		 .passes = 1);
	sample_add_evidence(&run);
	return run;
}

UNIT_TEST(a_saved_result_loads_the_same)
{
	struct reporter_options json = { .format = FORMAT_JSON };
	struct run_result run = full_run(), loaded;
	char *error, *path = result_save(&run, "new/dir", &error), *before, *after;

	assert_non_null(path);
	assert_true(result_load(path, true, &loaded, &error));
	assert_true(loaded.seed == UINT64_MAX && loaded.cases[1].crashed);
	assert_string_equal(loaded.host.virtual.events, "cycles slots");
	assert_string_equal(loaded.cases[1].observed, "not UTF-8: �");
	before = sample_output(&run, &json);
	after = sample_output(&loaded, &json);
	assert_string_equal(before, after);
	assert_has_text(after, "\"source\":\"x86/a.c:118\",\"check\":\"count.branches#2\","
			       "\"values\":{\"observed\":16,\"bits\":\"0x20000000000001\"}");
	assert_has_text(after, "\"trace\":[\"KVM_RUN\",\"  wrmsr <0x38f> \\\"1\\\"\"]");
	assert_has_text(after,
			"{\"name\":\"pmi.skid\",\"value\":-3,\"max\":40,\"unit\":\"branches\","
			"\"samples\":5,\"least\":-4,\"median\":2,\"greatest\":9}");
	assert_has_text(after, "\"value\":\"0x7ffffffffffffffe\",\"min\":\"0x8000000000000001\"}],"
			       "\"allowances\":{\"amd-vmrun\":2}");
	assert_has_text(after, "\"tries\":2,\"discarded\":[{\"check\":\"pmi.count\",");
	assert_has_text(after, "\"doubt\":\"an SMI in every try\"");
	free(before);
	free(after);
	free(path);
	run_result_free(&run);
	run_result_free(&loaded);
}

static void assert_written_as_saved(const char *path)
{
	struct text_file saved;
	struct run_result run;
	struct buffer written;
	char *error;

	assert_true(text_file_read(&saved, path, JSON_INPUT_MAX_MIB));
	assert_true(result_load(path, true, &run, &error));
	result_write_json(&run, buffer_open(&written));
	buffer_close(&written);
	/* scripts/fleet writes the result of an absent host, with only a few of the keys. */
	if (run.absent)
		assert_has_text(written.text,
				"\"absent\": \"unreachable\",\n  \"complete\": false");
	else
		assert_string_equal(written.text, saved.text);
	free(written.text);
	free(saved.text);
	run_result_free(&run);
}

/* This runs first, while the current directory is still the top of the tree. */
UNIT_TEST(each_golden_result_is_written_again_byte_for_byte)
{
	glob_t found;

	assert_int_equal(glob("tests/golden/in/*/*.json", 0, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++)
		assert_written_as_saved(found.gl_pathv[i]);
	globfree(&found);
}

UNIT_TEST(a_packed_case_unpacks_the_same_and_can_still_grow)
{
	struct reporter_options json = { .format = FORMAT_JSON };
	struct run_result run = full_run();
	struct case_result *first = &run.cases[0];
	static char bytes[1 << 16];
	char *before, *after;

	for (int i = 0; i < 3; i++)
		case_discard(first, &run.cases[1], "noise");
	before = sample_output(&run, &json);
	for (struct case_result *c = run.cases; c < run.cases + run.nr_cases; c++) {
		char *end = case_result_pack(c, bytes);

		case_result_free(c);
		assert_ptr_equal(case_result_unpack(c, bytes), end);
	}
	after = sample_output(&run, &json);
	assert_string_equal(before, after);
	case_discard(first, &run.cases[1], "a fourth");
	assert_string_equal(first->discarded[3].reason, "a fourth");
	free(before);
	free(after);
	run_result_free(&run);
}

UNIT_TEST(saving_overwrites_nothing_and_stays_in_its_directory)
{
	struct run_result run = {};
	char *error;

	run.host.hostname = "../a b";
	for (int i = 0; i < 3; i++)
		free(result_save(&run, "out/", &error));
	assert_int_equal(count_files("out/_._a_b-*.json"), 3);
	assert_int_equal(count_files("out/.vpmu*"), 0);
}

UNIT_TEST(a_full_disk_leaves_no_file)
{
	struct run_result run = full_run();
	struct rlimit usual;
	char *error, *path;

	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &usual);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 100, usual.rlim_max });
	path = result_save(&run, "out", &error);
	setrlimit(RLIMIT_FSIZE, &usual);
	assert_null(path);
	assert_string_equal(error, "cannot save the result in out: File too large");
	assert_int_equal(rmdir("out"), 0);
	free(error);
	run_result_free(&run);
}

UNIT_TEST(a_bad_directory_is_found_up_front)
{
	char *error;

	assert_true(result_dir_prepare("a/b", &error));
	assert_int_equal(rmdir("a/b"), 0);
	assert_false(result_dir_prepare("/dev/null/results", &error));
	assert_has_text(error, "/dev/null/results: Not a directory");
	free(error);
}

static char *load_bytes(const char *bytes, size_t length)
{
	FILE *file = fopen("r.json", "w");
	struct run_result run;
	char *error, *quick_error;

	fwrite(bytes, 1, length, file);
	fclose(file);
	if (result_load("r.json", true, &run, &error))
		run_result_free(&run);
	if (result_load("r.json", false, &run, &quick_error))
		run_result_free(&run);
	if (quick_error)
		assert_string_equal(quick_error, error);
	free(quick_error);
	return error;
}

static void assert_refused(char *error, const char *cause)
{
	assert_has_text(error, "r.json: ");
	assert_has_text(error, cause);
	free(error);
}

#define CASES(list) "{\"format_version\": 1, \"host\": {}, \"cases\": [" list "]}"
#define WITH(more)  CASES("{\"name\": \"a\", \"status\": \"pass\"," more "}")
#define PASSING	    "{\"name\": \"a\", \"status\": \"pass\"}"

UNIT_TEST(a_bad_file_is_named_with_its_fault)
{
	static const char *const rows[][2] = {
		{ " \n", "empty" },
		{ "KTAP version 1\n", "not a vpmu-check result" },
		{ "[1]", "not a vpmu-check result" },
		{ "{\"format_version\": 1}", "not a vpmu-check result" },
		{ "{\"format_version\": 2}", "format_version 2 is newer" },
		{ "{\"format_version\": \"1\"}", "whole number" },
		{ "{\"a\" 1}\n", "line 1, column 6" },
		{ CASES("") CASES(""), "end of file expected" },
		{ CASES(PASSING ", 3"), "case 2: it must be an object" },
		{ CASES(PASSING ", {}"), "case 2: it has no \"name\"" },
		{ CASES(PASSING ","), "line 1, column 77: unexpected token near ']'" },
		{ CASES("\n" PASSING ",\n{\"é\": 1},  {\"a\" 1}\n"),
		  "line 3, column 17: ':' expected" },
		{ CASES("\n" PASSING "\n" PASSING "\n"), "line 3, column 1: ']' expected" },
		{ CASES("\n" PASSING "\n], \"cases\": [\n"),
		  "line 3, column 10: duplicate object key" },
		{ "{\"cases\": [7], \"format_version\": 2}", "format_version 2 is newer" },
		{ "{\"format_version\": 1, \"cases\": 7}", "\"cases\" must be an array" },
		{ "{\"format_version\": 1, \"cases\": []}", "it has no \"host\"" },
		{ CASES(PASSING ", " PASSING), "two cases are named a" },
		{ CASES("{\"name\": \"a\", \"status\": \"fine\"}"), "unknown status \"fine\"" },
		{ CASES("{\"name\": 7, \"status\": \"pass\"}"), "\"name\" must be a string" },
		{ CASES("{\"name\": \"a\", \"status\": \"pass\", \"runs\": -1}"), "\"runs\" must" },
		{ WITH("\"measurements\":[{\"name\":\"m\"}]"),
		  "case 1 (a): measurements: it has no \"value\"" },
		{ WITH("\"measurements\":[7]"), "\"measurements\" must hold only objects" },
		{ WITH("\"values\":{\"v\":\"ten\"}"), "\"v\" must be a whole number" },
		{ WITH("\"discarded\":[1]"), "\"discarded\" must hold only objects" },
		{ WITH("\"trace\":\"a line\""), "\"trace\" must be an array" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		assert_refused(load_bytes(rows[i][0], strlen(rows[i][0])), rows[i][1]);
}

UNIT_TEST(only_the_outermost_key_holds_the_cases)
{
	static const char text[] = "{\"host\": {\"cases\": [7]}, \"remedy\": \"cases\", "
				   "\"cases\" : [ " PASSING " ], \"format_version\": 1}";
	struct run_result run;
	char *error;

	assert_null(load_bytes(text, strlen(text)));
	assert_true(result_load("r.json", true, &run, &error));
	assert_int_equal(run.nr_cases, 1);
	run_result_free(&run);
}

UNIT_TEST(a_file_cut_anywhere_is_called_truncated)
{
	struct run_result run = full_run();
	char *text = sample_output(&run, &(struct reporter_options){ .format = FORMAT_JSON });

	for (size_t length = 1; length < strlen(text) - strlen("\n"); length++)
		assert_refused(load_bytes(text, length), "truncated");
	free(text);
	run_result_free(&run);
}

UNIT_TEST(limits_are_stated)
{
	char deep[JSON_PARSER_MAX_DEPTH + 1], *error;
	struct run_result run;

	memset(deep, '[', sizeof(deep));
	assert_refused(load_bytes(deep, sizeof(deep)), "limit of 2048 levels");
	assert_int_equal(truncate("r.json", (JSON_INPUT_MAX_MIB << 20) + 1), 0);
	assert_false(result_load("r.json", true, &run, &error));
	assert_refused(error, "limit of 64 MiB");
}

UNIT_TEST(byte_order_marks_are_understood)
{
	static const char utf8[] = "\xef\xbb\xbf" CASES(PASSING) "\r\n";
	static const uint16_t utf16[] = u"\ufeff" CASES("{\"name\": \"é𝄞\", \"status\": \"?\"}");

	assert_null(load_bytes(utf8, strlen(utf8)));
	assert_refused(load_bytes((const char *)utf16, sizeof(utf16) - 2),
		       "(é𝄞): it has the unknown");
}

UNIT_TEST(an_old_result_is_mediated_by_its_settings)
{
	for (int on = 0; on <= 1; on++) {
		char *text =
			xasprintf("{\"format_version\": 1, \"cases\": [], \"host\": {\"settings\": "
				  "{\"kvm_amd.enable_mediated_pmu\": \"%c\"}}}",
				  "NY"[on]);
		struct run_result run;
		char *error;

		assert_null(load_bytes(text, strlen(text)));
		assert_true(result_load("r.json", true, &run, &error));
		assert_int_equal(run.host.mediated, on);
		run_result_free(&run);
		free(text);
	}
}

UNIT_TEST(reading_ahead_keeps_the_order_and_the_errors)
{
	struct run_result run = sample_run();
	char *paths[20], *error;
	struct read_ahead queue = { { (void **)paths, .count = COUNT_OF(paths) },
				    .is_quiet = true };

	run.remedy = xasprintf("%200000s", "end");
	for (run.seed = 0; run.seed < COUNT_OF(paths); run.seed++)
		paths[run.seed] =
			run.seed == 7 ? xstrdup("r.json") : result_save(&run, ".", &error);
	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		struct run_result loaded = read_ahead_next(&queue);

		if (i == 7) {
			assert_refused(xstrdup(loaded.absent), "No such file");
		} else {
			assert_int_equal(loaded.seed, i);
			assert_string_equal(loaded.remedy, run.remedy);
		}
		run_result_free(&loaded);
		free(paths[i]);
	}
	assert_int_equal(queue.nr_unreadable, 1);
	run_result_free(&run);
}

#define IN_NEW_DIR(test) cmocka_unit_test_setup_teardown(test, make_dir, remove_dir)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_golden_result_is_written_again_byte_for_byte),
		IN_NEW_DIR(a_saved_result_loads_the_same),
		IN_NEW_DIR(a_packed_case_unpacks_the_same_and_can_still_grow),
		IN_NEW_DIR(only_the_outermost_key_holds_the_cases),
		IN_NEW_DIR(saving_overwrites_nothing_and_stays_in_its_directory),
		IN_NEW_DIR(a_full_disk_leaves_no_file),
		IN_NEW_DIR(a_bad_directory_is_found_up_front),
		IN_NEW_DIR(a_bad_file_is_named_with_its_fault),
		IN_NEW_DIR(a_file_cut_anywhere_is_called_truncated),
		IN_NEW_DIR(reading_ahead_keeps_the_order_and_the_errors),
		IN_NEW_DIR(an_old_result_is_mediated_by_its_settings),
		IN_NEW_DIR(limits_are_stated),
		IN_NEW_DIR(byte_order_marks_are_understood),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
