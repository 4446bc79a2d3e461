// SPDX-License-Identifier: GPL-2.0-only
/* Tests reading users' text files in each encoding, and the limits on them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "unit.h"
#include "util/escape.h"
#include "util/text_file.h"
#include "vpmu/util.h"

#define MIB	       ((size_t)1 << 20)
#define BYTES(literal) literal, sizeof(literal) - 1

static struct text_file read_path(const char *path)
{
	struct text_file file;
	bool ok = text_file_read(&file, path, 1);

	assert_int_equal(ok, file.text != NULL);
	assert_int_equal(ok, file.error == NULL);
	return file;
}

static struct text_file read_descriptor(int fd)
{
	char *path = xasprintf("/proc/self/fd/%d", fd);
	struct text_file file = read_path(path);

	free(path);
	return file;
}

static struct text_file read_bytes(const char *bytes, size_t size)
{
	int fd = memfd_create("text", 0);
	struct text_file file;

	assert_int_equal(write(fd, bytes, size), size);
	file = read_descriptor(fd);
	close(fd);
	return file;
}

static void assert_text(struct text_file file, const char *text)
{
	assert_null(file.error);
	assert_string_equal(file.text, text);
	assert_int_equal(file.length, strlen(text));
	free(file.text);
}

static void assert_refused(struct text_file file, unsigned int line, const char *cause)
{
	assert_non_null(file.error);
	assert_non_null(strstr(file.error, cause));
	assert_int_equal(file.line, line);
	free(file.error);
}

UNIT_TEST(every_way_to_save_a_text_reads_the_same)
{
	static const char text[] = "é\n\n𝄞\n";

	assert_text(read_bytes(BYTES(text)), text);
	assert_text(read_bytes(BYTES("\ufeffé\n\n𝄞\n")), text);
	assert_text(read_bytes(BYTES("é\r\n\r\n𝄞\r\n")), text);
	assert_text(read_bytes(BYTES("\ufeffé\r\r𝄞\r")), text);
	assert_text(read_bytes(BYTES("\xff\xfe\xe9\0\r\0\n\0\n\0\x34\xd8\x1e\xdd\n\0")), text);
	assert_text(read_bytes(BYTES("\xfe\xff\0\xe9\0\r\0\n\0\n\xd8\x34\xdd\x1e\0\n")), text);
}

UNIT_TEST(a_byte_order_mark_alone_is_an_empty_file)
{
	assert_text(read_bytes(BYTES("")), "");
	assert_text(read_bytes(BYTES("\ufeff")), "");
	assert_text(read_bytes(BYTES("\xff\xfe")), "");
}

UNIT_TEST(other_bytes_are_left_to_the_parser)
{
	assert_text(read_bytes(BYTES("# caf\xe9")), "# caf\xe9");
	assert_text(read_bytes(BYTES("\xff")), "\xff");
}

UNIT_TEST(a_refusal_names_its_cause)
{
	assert_refused(read_bytes(BYTES("\xff\xfe[\0]")), 0, "ends in half a character");
	assert_refused(read_bytes(BYTES("\xff\xfe\x34\xd8]\0")), 0, "half a surrogate pair");
	assert_refused(read_bytes(BYTES("\xff\xfe[\0\x34\xd8")), 0, "half a surrogate pair");
	assert_refused(read_bytes(BYTES("[\0]\0")), 1, "UTF-16 with no byte order mark");
	assert_refused(read_bytes(BYTES("1\r\n2\r3\0\n4")), 3, "a NUL byte");
	assert_refused(read_bytes(BYTES("\xff\xfe\n\0\0\0")), 2, "a NUL byte");
	assert_refused(read_path("/"), 0, "Is a directory");
	assert_refused(read_path(""), 0, "No such file");
}

UNIT_TEST(the_limit_is_exact)
{
	char *text = memset(xcalloc(MIB + 1, 1), 'x', MIB);

	assert_text(read_bytes(text, MIB), text);
	assert_refused(read_bytes(text, MIB + 1), 0, "larger than the limit of 1 MiB");
	assert_refused(read_path("/dev/zero"), 0, "larger than the limit of 1 MiB");
	free(text);
}

UNIT_TEST(a_dash_reads_a_pipe_on_standard_input_to_its_end)
{
	char *text = xasprintf("%*s", (int)MIB, "end");
	FILE *writer = popen("printf %1048576s end", "r"); /* NOLINT(cert-env33-c) */
	int saved = dup(STDIN_FILENO);

	dup2(fileno(writer), STDIN_FILENO);
	assert_text(read_path("-"), text);
	dup2(saved, STDIN_FILENO);
	close(saved);
	pclose(writer);
	free(text);
}

UNIT_TEST(each_bad_byte_is_replaced)
{
	static const char *const rows[][2] = {
		{ "", "" },
		{ "naïve 𝄞\033", "naïve 𝄞\033" },
		{ "caf\xe9 noir", "caf� noir" },
		{ "\xc0\xaf", "��" },		/* too long a form of "/" */
		{ "\xed\xa0\x80", "���" },	/* a surrogate */
		{ "\xf4\x90\x80\x80", "����" }, /* past U+10FFFF */
		{ "é\xe2\x82", "é��" },		/* cut short */
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		char *repaired = utf8_repair(rows[i][0]);

		assert_string_equal(repaired, rows[i][1]);
		assert_int_equal(is_utf8(rows[i][0]), !strcmp(rows[i][0], rows[i][1]));
		free(repaired);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_way_to_save_a_text_reads_the_same),
		cmocka_unit_test(a_byte_order_mark_alone_is_an_empty_file),
		cmocka_unit_test(other_bytes_are_left_to_the_parser),
		cmocka_unit_test(a_refusal_names_its_cause),
		cmocka_unit_test(the_limit_is_exact),
		cmocka_unit_test(a_dash_reads_a_pipe_on_standard_input_to_its_end),
		cmocka_unit_test(each_bad_byte_is_replaced),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
