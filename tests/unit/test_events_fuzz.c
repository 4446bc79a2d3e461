// SPDX-License-Identifier: GPL-2.0-only
/*
 * Damages the sample tables at random, and puts each through everything that reads one. The
 * sanitizers judge memory; the assertions judge the rest. FUZZ_SEED and FUZZ_ROUNDS vary the run.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/events.h"
#include "events/diff.h"
#include "events/lint/lint.h"
#include "events/read/files.h"
#include "events/read/source.h"
#include "events/sweep/filter_list.h"
#include "events/text.h"

#define SAMPLES	       "tests/data/events"
#define DEFAULT_ROUNDS 1000
#define MAX_EDITS      4
#define MAX_SPLICE     64

struct target {
	const char *file;  /* to damage */
	const char *table; /* to load */
};

static char scratch[] = "/tmp/vpmu-fuzz-XXXXXX";
static unsigned int seed;

static const char *const tokens[] = {
	"\"",
	"\\",
	"\\u0000",
	"[",
	"]",
	"{",
	"}",
	",",
	":",
	" :",
	"\n",
	"\r",
	"\t",
	" ",
	"#",
	"0",
	"9",
	"0x",
	"-",
	"\xff",
	"\xc2",
	"\xef\xbb\xbf",
	"\xff\xfe",
	"\xc3\xa9",
	"(",
	"*",
	"{9}",
	"|",
	"ffffffffffffffff",
	"null",
	"\"Unit\": \"cpu_atom\",",
	"\"ExtSel\": \"1\",",
	"\"Novel\": [\"1\"],",
	"\"ConfigCode\": \"0x1,2\",",
	"um:sent,",
	",hybridcore,0x20",
	"extra:",
	"cmask=",
	"\nname:slow type:bitmask\n",
	"\ninclude:i386/alder\n",
	"ext:ibs ",
	"port 0-63, ",
	"pipe",
	"_PORT_64",
	"at least 4 ",
	"CYCLES_WITH_",
	"Fixed counter 31",
};

static unsigned int setting(const char *name, unsigned int fallback)
{
	const char *text = getenv(name);

	return text ? strtoul(text, NULL, 0) : fallback;
}

static size_t below(size_t limit)
{
	return (size_t)rand_r(&seed) % limit;
}

/* Replaces a few bytes of @text, which it frees, with a token, a byte, or another part of it. */
static char *damage(char *text)
{
	size_t length = strlen(text), at = below(length + 1), cut = 0;
	char byte[] = { (char)(1 + below(UINT8_MAX)), '\0' }, *damaged;
	const char *insertions[] = { tokens[below(COUNT_OF(tokens))], byte, "",
				     text + below(length + 1) };
	const char *insertion = insertions[below(COUNT_OF(insertions))];
	int inserted = 1 + below(MAX_SPLICE);

	if (!below(50))
		cut = length - at;
	else if (below(2))
		cut = strnlen(text + at, 1 + below(8));
	damaged = xasprintf("%.*s%.*s%s", (int)at, text, inserted, insertion, text + at + cut);
	free(text);
	return damaged;
}

static void write_file(const char *path, const char *text)
{
	FILE *file = fopen(path, "w");

	assert_non_null(file);
	fputs(text, file);
	assert_int_equal(fclose(file), 0);
}

static void check_event(const struct event_table *table, const struct table_event *event)
{
	json_t *object = event_to_json(event);

	assert_true(json_is_string(json_object_get(object, "name")));
	assert_true(json_is_string(json_object_get(object, "brief")));
	assert_non_null(find_event(table, event->name));
	for (enum event_field f = 0; f < NR_EVENT_FIELDS; f++)
		assert_true(event_location(event, f).line > 0);
	json_decref(object);
}

/* What one round reads, and the undamaged table to use with it. */
struct input {
	const char *path;
	const struct cpu_id *cpu;
	const struct event_table *clean;
};

static struct event_table *load(const char *path, const struct cpu_id *cpu)
{
	return load_event_table(find_table_model(path, cpu), NULL);
}

static void use_table(void *context)
{
	const struct input *input = context;
	struct event_table *table = load(input->path, input->cpu);
	struct findings all = lint_table(table);

	assert_int_equal(diff_tables(table, table, true).nr_changes, 0);
	diff_tables(input->clean, table, true);
	for_each_item(event, table->events, table->nr_events)
		check_event(table, event);
	assert_int_equal(findings_added(all, all).count, 0);
}

static void use_filter_list(void *context)
{
	const struct input *input = context;
	struct filter_list *list = read_filter_list(input->path);
	const struct case_result *results;

	build_filter(list, input->clean);
	results = check_filter_list(list);
	for_each_item(result, results, 1 + list->nr_entries)
		assert_true(result->name && result->proves);
}

/* Each error must be one line that starts with @prefix. */
static void fuzz_file(const char *file, void (*use)(void *), struct input input, const char *prefix)
{
	unsigned int rounds = setting("FUZZ_ROUNDS", DEFAULT_ROUNDS), accepted = 0;
	const char *original = read_table_text(file);
	size_t mark = pool_mark();

	seed = setting("FUZZ_SEED", 1);
	for (unsigned int round = 0; round < rounds; round++) {
		char *text = xstrdup(original);
		const char *error;

		for (size_t edits = 1 + below(MAX_EDITS); edits; edits--)
			text = damage(text);
		write_file(file, pool_text(text));
		error = catch_error(use, &input);
		assert_true(!error || (after_prefix(error, prefix) && !strchr(error, '\n')));
		accepted += !error;
		pool_release(mark);
	}
	/* Both must happen often: refusals test the parser, and accepted files what follows it. */
	assert_in_range(accepted, rounds / 20, rounds - rounds / 20);
	write_file(file, original);
	pool_release(0);
}

static void fuzz(void **state)
{
	const struct target *target = *state;
	const char *path = join_path(scratch, target->table);
	struct cpu_id amd, *cpu = has_suffix(target->file, ".csv") ? &amd : NULL;

	assert_true(cpu_id_parse("AuthenticAMD-25-11-1", &amd));
	fuzz_file(join_path(scratch, target->file), use_table,
		  (struct input){ path, cpu, load(path, cpu) }, scratch);
}

static void fuzz_filter_list(void **state)
{
	const char *file = join_path(scratch, *state);

	fuzz_file(file, use_filter_list,
		  (struct input){ file, .clean = load(SAMPLES "/tree/alder", NULL) }, file);
}

static int copy_sample(const char *from, const struct stat *status, int type)
{
	const char *to = pool_printf("%s%s", scratch, from + strlen(SAMPLES));

	if (type == FTW_D)
		mkdir(to, status->st_mode | S_IRWXU);
	else
		write_file(to, read_table_text(from));
	return 0;
}

static int copy_samples(void **state __attribute__((unused)))
{
	return !mkdtemp(scratch) || ftw(SAMPLES, copy_sample, 8);
}

static int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
			int type __attribute__((unused)), struct FTW *walk __attribute__((unused)))
{
	return remove(path);
}

static int remove_samples(void **state __attribute__((unused)))
{
	return nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

#define FUZZ(damaged, loaded)                                                           \
	{                                                                               \
		.name = (damaged), .test_func = fuzz, .initial_state = &(struct target) \
		{                                                                       \
			damaged, loaded                                                 \
		}                                                                       \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FUZZ("tree/alder/pipeline.json", "tree/alder"),
		FUZZ("tree/cedar/core.json", "tree/cedar/core.json"),
		FUZZ("tree/mapfile.csv", "tree"),
		FUZZ("perfmon.json", "perfmon.json"),
		FUZZ("oprofile/i386/alder/events", "oprofile/i386/alder"),
		FUZZ("oprofile/i386/alder/unit_masks", "oprofile/i386/alder"),
		cmocka_unit_test_prestate(fuzz_filter_list, "deny.list"),
		cmocka_unit_test_prestate(fuzz_filter_list, "codes.list"),
		cmocka_unit_test_prestate(fuzz_filter_list, "codes.filter"),
	};

	return cmocka_run_group_tests(tests, copy_samples, remove_samples);
}
