// SPDX-License-Identifier: GPL-2.0-only
#include "unit.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "host/diagnosis.h"
#include "util/kernel_version.h"
#include "vpmu/cpus.h"
#include "vpmu/test.h"

static void assert_version(const char *release, const char *build, const char *expected)
{
	struct kernel_version v = kernel_version_parse(release, build);

	assert_string_equal(TEXT("%u.%u.%u", v.major, v.minor, v.patch), expected);
}

UNIT_TEST(the_stable_version_is_found)
{
	assert_version("6.1.0-59-cloud-amd64", "#1 SMP Debian 6.1.195-1 (2026-12-01)", "6.1.195");
	assert_version("6.12.122+deb12-amd64", "#1 SMP Debian 6.12.122-1~deb12u1", "6.12.122");
	assert_version("6.13.0-rc1-00042-gabcdef", "#7 SMP", "6.13.0");
	assert_version("7.0", "#1 built on Debian 12", "7.0.0");
}

static const struct host healthy = {
	.cpu.vendor = VENDOR_INTEL,
	.hardware = { .vendor = VENDOR_INTEL, .version = 6, .nr_gp = 10, .nr_fixed = 4 },
	.has_virtualization = true,
	.kvm_loaded = SETTING_ON,
	.perf_has_pmu = SETTING_ON,
	.enable_pmu = SETTING_ON,
};

static void assert_obstacle(const struct host *host, const char *id, bool in_hardware)
{
	const struct obstacle *obstacle = host_find_obstacle(host);

	assert_non_null(obstacle);
	assert_string_equal(obstacle->id, id);
	assert_int_equal(obstacle->in_hardware, in_hardware);
}

UNIT_TEST(the_most_basic_obstacle_is_named)
{
	struct host host = healthy;

	/* KVM offers nothing here, for no reason: that is for the tests to fail, not a skip. */
	assert_null(host_find_obstacle(&host));
	host.enable_pmu = SETTING_OFF;
	assert_obstacle(&host, "pmu-disabled", false);
	host.perf_has_pmu = SETTING_OFF;
	assert_obstacle(&host, "no-perf-driver", false);
	host.kvm.open_error = ENOTTY;
	assert_obstacle(&host, "kvm-unusable", false);
	host.kvm.open_error = EACCES;
	assert_obstacle(&host, "no-permission", false);
	host.kvm.open_error = ENOENT;
	assert_obstacle(&host, "no-kvm-device", false);
	host.kvm_loaded = SETTING_OFF;
	assert_obstacle(&host, "kvm-not-loaded", false);
	host.is_hybrid = true;
	assert_obstacle(&host, "hybrid-cpu", true);
	host.has_virtualization = false;
	assert_obstacle(&host, "no-virtualization", true);
	host.hardware.version = 0;
	assert_obstacle(&host, "no-hardware-pmu", true);
	host.cpu.vendor = VENDOR_UNKNOWN;
	assert_obstacle(&host, "other-vendor", true);
}

UNIT_TEST(kvm_owes_what_it_has_always_offered)
{
	struct host host = healthy;
	struct pmu least = host_least_vpmu(&host);

	assert_int_equal(pmu_counter_mask(&least), 0x7000000ff);
	host.hardware = pmu_amd_v2(&(struct pmu){ .vendor = VENDOR_AMD }, 6);
	host.kernel = LINUX_VERSION(6, 1);
	assert_int_equal(host_least_vpmu(&host).version, 1);
	host.kernel = LINUX_VERSION(6, 12);
	assert_int_equal(host_least_vpmu(&host).version, 2);
}

UNIT_TEST(cpu_lists_are_parsed)
{
	static const char *const bad[] = { "", "x", "0,", ",0", "1-0", "-1", "0-", "0;1" };
	struct cpu_list allowed = cpus_allowed(), list;
	int first = allowed.cpus[0];
	char *error;

	assert_true(cpus_parse(TEXT("%d, %d-%d", first, first, first), &list, &error));
	assert_int_equal(list.count, 1);
	assert_int_equal(list.cpus[0], first);
	free(list.cpus);
	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		assert_false(cpus_parse(bad[i], &list, &error));
		free(error);
	}
	assert_false(cpus_parse("99999999999999999999", &list, &error));
	assert_non_null(strstr(error, "does not exist"));
	free(error);
	free(allowed.cpus);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_stable_version_is_found),
		cmocka_unit_test(the_most_basic_obstacle_is_named),
		cmocka_unit_test(kvm_owes_what_it_has_always_offered),
		cmocka_unit_test(cpu_lists_are_parsed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
