# SPDX-License-Identifier: GPL-2.0-only
"""The right words for awkward, busy and broken hosts. test_matrix.py has the healthy ones."""

import json

import pytest
from suite_runs import cases, lab_result, lab_shell, small_kernel_with


def test_a_result_says_which_erratum_loosened_it() -> None:
    result = lab_result("--cpu atom --param ignore_msrs=1",
                        "count.branches.gp0", "count.cycles.gp0")
    notes = {name: case.get("note") for name, case in cases(result, "pass").items()}
    assert notes == {
        "count.branches.gp0": "each VM entry may add up to 3 to a count on this CPU "
                              "(atom-overcount)",
        "count.cycles.gp0": None}


def test_contention_is_blocked_with_evidence_and_fails_only_under_strict() -> None:
    result = lab_result("--condition pinned-event=3", "--strict", "count.together.gp*", status=1)
    assert len(cases(result, "pass")) == 5 and len(cases(result, "blocked")) == 3
    for case in cases(result, "blocked").values():
        assert "only 5 of the host's 8 GP counters are free" in case["reason"]


def test_a_user_who_may_not_ask_perf_is_told_how_to_rule_contention_out() -> None:
    result = lab_result("--condition pinned-event --condition unprivileged", "count.together.gp*",
                        status=3)
    [case] = cases(result, "error").values()
    assert "pinned perf events" in case["reason"] and "run as root" in case["advice"]


def test_a_dead_counter_does_not_pass_for_contention() -> None:
    result = lab_result("--condition pinned-event --fault dead-counters", "count.branches.gp0",
                        status=1)
    assert cases(result, "fail")


def test_the_cpu_with_a_broken_counter_is_named() -> None:
    result = lab_result("--break-counter 1:gp3", "--cpus", "all", "count.together", status=1)
    assert [name.split(".")[-1] for name in cases(result, "fail")] == ["cpu1"]
    assert [notice[:28] for notice in result["notices"]] == ["CPU 1 differs from the rest."]


def test_cpus_repeats_only_the_counting_tests() -> None:
    result = lab_result("", "--cpus", "per-node", "count.cycles.gp0", "msr.reset")
    assert list(cases(result, "pass")) == ["count.cycles.gp0.cpu0", "count.cycles.gp0.cpu1",
                                           "msr.reset"]


@pytest.mark.parametrize("options, before, cause, remedy", [
    ("--cpu intel --param enable_pmu=0", "", "kvm.enable_pmu is N", "enable_pmu=1"),
    ("--cpu amd --param enable_pmu=0", "", "kvm.enable_pmu is N", "enable_pmu=1"),
    ("--cpu amd --no-kvm", "", "KVM is not loaded", "modprobe kvm_amd"),
    ("--cpu intel", "su nobody -c", "no permission to open /dev/kvm", "usermod -aG kvm"),
])
def test_an_obstacle_is_named_with_its_remedy(options: str, before: str, cause: str,
                                              remedy: str) -> None:
    commands = ["doctor", "run", "--help", "list", "explain count"]
    script = "".join(f"{before or 'sh -c'} 'vpmu-check {words}'; echo status $?\n"
                     for words in commands)
    outputs = lab_shell(options, script).stdout.split("\nstatus ")
    assert [output[0] for output in outputs[1:]] == ["4", "4", "0", "0", "0"]
    assert all(cause in output and remedy in output for output in outputs[:2])
    assert "count.instructions.gp5" in outputs[3]


@pytest.mark.parametrize("options, status, words", [
    ("--cpu intel", 0, "All 8 GP counters work at once"),
    ("--cpu amd", 0, "each exit adds 1 to the instruction count"),
    ("--fault dead-counters", 1, "The PMU is enumerated but the hardware is not counting"),
    ("--condition pinned-event=3", 0, "Only 5 of 8 GP counters work at once"),
    ("--condition pinned-event=3 --condition unprivileged", 3,
     "pinned perf events would look like this"),
    ("--fault no-pmi", 1, "Overflow interrupts do not arrive"),
])
def test_doctor_words_what_users_ran_into(options: str, status: int, words: str) -> None:
    done = lab_shell(options, "vpmu-check doctor")
    assert done.returncode == status and words in done.stdout, done.stdout


def test_doctor_words_a_write_that_goes_wrong_at_bit_31() -> None:
    done = lab_shell(small_kernel_with("fixed-write-sign-extended"), "vpmu-check doctor")
    assert done.returncode == 1 and "Writes are mishandled at bit 31" in done.stdout


def test_doctor_gives_a_verdict_for_each_counter() -> None:
    done = lab_shell("--break-counter 1:gp3", "taskset -c 1 vpmu-check doctor --format json")
    counters = json.loads(done.stdout)["counters"].values()
    assert all(counter["alone"] for counter in counters)
    assert sum(not counter["together"] for counter in counters) == 1


def test_a_host_event_with_no_counter_does_not_pass_in_silence() -> None:
    [case] = lab_result("--condition pinned-event=8", "isolation.host_perf", status=4)["cases"]
    assert case["status"] == "blocked"


def test_a_case_can_be_excluded_on_one_cpu() -> None:
    result = lab_result("", "--cpus", "all", "--exclude", "*.gp1.cpu0", "--exclude", "ring.cpu*",
                        "count.cycles.gp[01]", "ring.hardware.*.gp0", "ring.middle.user.gp0")
    assert cases(result, "pass").keys() == {"count.cycles.gp0.cpu0", "count.cycles.gp0.cpu1",
                                            "count.cycles.gp1.cpu1", "ring.middle.user.gp0"}
