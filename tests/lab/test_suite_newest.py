# SPDX-License-Identifier: GPL-2.0-only
"""The suite on Debian's newest kernel. That changes from week to week, so CI leaves it out."""

import pytest
from suite_runs import (MEDIATED, cases, lab_result, lab_shell, newest_binary, small_kernel_with,
                        verdicts)

pytestmark = pytest.mark.slow

NEWEST = "--kernel newest"


def mediated(cpu: str) -> str:
    return f"--cpu {cpu} {MEDIATED}"


@pytest.mark.parametrize("cpu", ["intel", "amd"])
def test_the_mediated_vpmu_has_its_own_bugs_and_cases(cpu: str) -> None:
    result = lab_result(mediated(cpu))
    assert "overflow.zeroed.gp0" in cases(result, "pass"), "the perf-based vPMU fails this"
    assert ("cpuid.width.bits40" in cases(result, "known")) == (not cpu.startswith("amd"))
    assert {"mediated.claim.plain", "mediated.busy.plain"} <= cases(result, "pass").keys()
    assert not result["notices"]


def test_the_claim_is_tested_alone_while_other_tests_share_the_cpus() -> None:
    result = lab_result(mediated("amd"), "--cpus", "all", "count.together", "mediated", "msr")
    assert {"mediated.claim.plain", "mediated.busy.plain"} <= cases(result, "pass").keys()


@pytest.mark.parametrize("cpu", ["intel", "amd"])
def test_the_binary_from_its_tree_gives_the_same_verdicts_with_57_bit_addresses(cpu: str) -> None:
    options = f"{NEWEST} --cpu {cpu}"
    assert "la57" in lab_shell(options, "cat /proc/cpuinfo").stdout.split()
    assert verdicts(lab_result(f"{options} --binary {newest_binary()}")) == verdicts(
        lab_result(options))


@pytest.mark.parametrize("kernel", ["6.1", "newest"])
def test_the_small_kernel_builds_and_boots(kernel: str) -> None:
    assert cases(lab_result(small_kernel_with(kernel=kernel), "count.branches.gp0"), "pass")


@pytest.mark.parametrize("fault, case", [("dead-counters", "count.rewrite.fixed0"),
                                         ("no-pmi", "overflow.pmi.nmi.gp0")])
def test_the_mediated_vpmu_is_still_judged(fault: str, case: str) -> None:
    assert case in cases(lab_result(f"{mediated('intel')} --fault {fault}", case, status=1), "fail")


def test_a_watchdog_that_keeps_the_mediated_vpmu_out_is_named_with_its_remedy() -> None:
    done = lab_shell(f"{mediated('amd')} --condition nmi-watchdog", """
        vpmu-check run count.cycles; echo status $?
        sysctl -q kernel.nmi_watchdog=0
        vpmu-check run count.cycles; echo status $?""")
    refused, then, _ = done.stdout.split("\nstatus ")
    assert "sysctl kernel.nmi_watchdog=0" in refused
    assert then.startswith("4") and done.stdout.endswith("status 0\n")
