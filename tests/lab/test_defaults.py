# SPDX-License-Identifier: GPL-2.0-only
"""The suite passes with each of the lab's differences from a real host undone."""

from __future__ import annotations

import pytest
from suite_runs import LAB, ROOT, capture
from vpmu_lab.qemu import OPTIONAL_ARGUMENTS

INTRUSIVE = "vpmu-check run --intrusive"
RATE = "kernel.perf_event_max_sample_rate"
STALL_CHECKS = ["nosoftlockup", "rcupdate.rcu_cpu_stall_suppress", "tsc", "no_timer_check"]
SLOW_BOOT = ["cryptomgr.notests", "init_on_alloc", "audit", "initcall_blacklist"]


def omit(names: list[str]) -> tuple[str, str]:
    return (" ".join(f"--omit {name}" for name in names),
            f"! grep -qE ' ({'|'.join(names)})[ =]' /proc/cmdline")


# The lab's options, and a command that succeeds only if they are in force.
DIFFERENCES = {
    "emulation-prefix": ("--param force_emulation_prefix=0",
                         "grep -qx 0 /sys/module/kvm/parameters/force_emulation_prefix"),
    "nmi-watchdog": ("--omit nmi_watchdog", "grep -qx 1 /proc/sys/kernel/nmi_watchdog"),
    "mitigations": ("--omit mitigations",
                    "grep -q ^Mitigation /sys/devices/system/cpu/vulnerabilities/spectre_v2"),
    "kaslr": ("--omit nokaslr", "! grep -q '^ffffffff81000000 T _stext' /proc/kallsyms"),
    "stall-checks": omit(STALL_CHECKS),
    "slow-boot": omit(SLOW_BOOT),
    "clock": ("--clock host", "! grep -q tsc_early_khz /proc/cmdline"),
    "erms": ("--feature erms=on", "grep -qw erms /proc/cpuinfo"),
    "physical-addresses": ("--feature pa52=on", "grep -q '52 bits physical' /proc/cpuinfo"),
    "linear-addresses": ("--feature la57=off", "grep -q '48 bits virtual' /proc/cpuinfo"),
    "root": ("--condition unprivileged", "[ $(id -u) != 0 ]"),
    "sample-rate-1000": (f"--sysctl {RATE}=1000", f"[ $(sysctl -n {RATE}) = 1000 ]"),
    "sample-rate-2000": (f"--sysctl {RATE}=2000", f"[ $(sysctl -n {RATE}) = 2000 ]"),
    "no-governor": ("--sysctl kernel.perf_cpu_time_max_percent=0",
                    "grep -qx 0 /proc/sys/kernel/perf_cpu_time_max_percent"),
}


def assert_passes(options: str, script: str) -> None:
    done = capture(LAB, "exec", *options.split(), "--", script)
    assert done.returncode == 0 and "Verdict: PASS" in done.stdout, done.stdout + done.stderr


def test_each_of_the_labs_kernel_arguments_is_undone_and_is_in_the_manual() -> None:
    options = " ".join(options for options, _ in DIFFERENCES.values()).split()
    manual = (ROOT / "docs/developing/lab.md").read_text()
    for argument in OPTIONAL_ARGUMENTS:
        assert argument.partition("=")[0] in options
        assert f"`{argument.partition('=')[0]}" in manual


@pytest.mark.slow
@pytest.mark.parametrize("cpu", ["intel", "amd"])
@pytest.mark.parametrize("name", DIFFERENCES)
def test_with_one_difference_undone(name: str, cpu: str) -> None:
    options, is_in_force = DIFFERENCES[name]
    assert_passes(f"--cpu {cpu} {options}",
                  f"{is_in_force} || {{ echo not in force; exit 1; }}; {INTRUSIVE}")


@pytest.mark.slow
@pytest.mark.parametrize("cpu", ["intel-sampling", "amd"])
def test_a_run_that_is_not_intrusive(cpu: str) -> None:
    assert_passes(f"--cpu {cpu}", "vpmu-check run")
