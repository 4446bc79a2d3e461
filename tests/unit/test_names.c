// SPDX-License-Identifier: GPL-2.0-only
/* Tests folding lists of names into ranges, and escaping text. */
#include "sample_results.h"

#include <stdlib.h>
#include <string.h>

#include "util/escape.h"
#include "util/names.h"
#include "vpmu/util.h"

static void assert_gives(char *text, const char *expected)
{
	assert_string_equal(text, expected);
	free(text);
}

static char *fold(const char *spaced, size_t width)
{
	char *copy = xstrdup(spaced), *rest = copy, *names[16], *folded;
	size_t count = 0;

	while (rest)
		names[count++] = strsep(&rest, " ");
	folded = fold_names(names, count, width);
	free(copy);
	return folded;
}

UNIT_TEST(names_fold_like_node_sets)
{
	static const char *const rows[][2] = {
		{ "n1", "n1" },
		{ "n3 n1 n2 n7", "n[1-3,7]" },
		{ "n9 n10 n11", "n[9-11]" },
		{ "n08 n09 n10", "n[08-10]" },
		{ "n1 n02 n2", "n[1-2,02]" },
		{ "n9 n010", "n[9,010]" },
		{ "web1.dc2.net web2.dc2.net web3.dc2.net", "web[1-3].dc2.net" },
		{ "10.0.0.1 10.0.0.2", "10.0.0.[1-2]" },
		{ "a.gp0 a.fixed0 a.gp1 a.all", "a.gp[0-1], a.fixed0, a.all" },
		{ "n n1 1", "n, n1, 1" },
		{ "n99999999999999999998 n99999999999999999999",
		  "n99999999999999999998, n99999999999999999999" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		assert_gives(fold(rows[i][0], ANY_WIDTH), rows[i][1]);
}

UNIT_TEST(a_long_list_says_how_many_it_left_out)
{
	assert_gives(fold("alpha beta gamma1 gamma2", 12), "alpha, beta and 2 more");
	assert_gives(fold("n1 n3 n5 n7 n9", 6), "n[1,3,5] and 2 more");
}

UNIT_TEST(only_text_is_printable)
{
	assert_gives(printable("naïve 𝄞\nline\tend"), "naïve 𝄞\nline end");
	assert_gives(printable("\033[2J\r\x7f\xc2\x9b\xef\xbf\xbf"), "�[2J����");
	assert_gives(printable("\xff \xc0\xaf \xed\xa0\x80 \xe2\x82"), "� �� ��� ��");
	assert_gives(utf8_repair("\033\xff"), "\033�");
}

UNIT_TEST(shell_words_are_quoted_when_needed)
{
	assert_gives(shell_word("count.instructions.gp3"), "count.instructions.gp3");
	assert_gives(shell_word("$(id);*"), "'$(id);*'");
	assert_gives(shell_word("''"), "''\\'''\\'''");
	assert_gives(shell_word(""), "''");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_fold_like_node_sets),
		cmocka_unit_test(a_long_list_says_how_many_it_left_out),
		cmocka_unit_test(only_text_is_printable),
		cmocka_unit_test(shell_words_are_quoted_when_needed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
