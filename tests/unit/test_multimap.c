// SPDX-License-Identifier: GPL-2.0-only
/* Tests the map from a string to a queue of pointers. */
#include "unit.h"
#include "util/pool.h"

static const int items[3];

UNIT_TEST(a_key_gives_its_items_oldest_first)
{
	struct multimap *map = pool_map();

	assert_null(multimap_first(map, "a"));
	assert_int_equal(multimap_add(map, "a", &items[0]), 1);
	assert_int_equal(multimap_add(map, "A", &items[1]), 1);
	assert_int_equal(multimap_add(map, "a", &items[2]), 2);
	assert_ptr_equal(multimap_first(map, "a"), &items[0]);
	assert_ptr_equal(multimap_take(map, "a"), &items[0]);
	assert_ptr_equal(multimap_take(map, "a"), &items[2]);
	assert_null(multimap_take(map, "a"));
	assert_int_equal(multimap_add(map, "a", &items[0]), 1);
	assert_ptr_equal(multimap_first(map, "A"), &items[1]);
	pool_release(0);
	assert_null(multimap_first(pool_map(), "A"));
}

UNIT_TEST(only_the_first_claim_of_a_key_adds_its_item)
{
	struct multimap *map = pool_map();

	assert_null(multimap_claim(map, "caf\xe9", &items[0]));
	assert_ptr_equal(multimap_claim(map, "caf\xe9", &items[1]), &items[0]);
	assert_ptr_equal(multimap_take(map, "caf\xe9"), &items[0]);
	assert_null(multimap_take(map, "caf\xe9"));
	pool_release(0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_key_gives_its_items_oldest_first),
		cmocka_unit_test(only_the_first_claim_of_a_key_adds_its_item),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
