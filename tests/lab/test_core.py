# SPDX-License-Identifier: GPL-2.0-only
"""The rules of the core, shown with the tests in cases/core.c, and what users' tests rely on."""

import re
import subprocess
from pathlib import Path
from typing import Any

import pytest
from reproducers import record, run
from suite_runs import ROOT, cases, lab_result, link_tests, source_line

RELEASE = "b5bc72b"


@pytest.fixture(scope="module")
def binary(tmp_path_factory: pytest.TempPathFactory) -> str:
    folder = tmp_path_factory.mktemp("core")
    return f"--binary {link_tests(folder / 'vpmu-check', ROOT / 'tests/lab/cases/core.c')}"


@pytest.fixture(scope="module", params=["intel", "amd"])
def core(binary: str, request: pytest.FixtureRequest) -> dict[str, Any]:
    result = lab_result(f"--cpu {request.param} {binary}", "--trace", "--timeout", "1", status=1)
    return {case["name"].removeprefix("core."): case for case in result["cases"]}


@pytest.mark.parametrize("name", ["sibling_halts", "sibling_migrates", "neighbour_keeps_filter",
                                  "filter_ends_with_case.gp1", "write_in_own_op", "stale_step.gp0"])
def test_it_passes(core: dict[str, Any], name: str) -> None:
    assert core[name]["status"] == "pass", core[name]


@pytest.mark.parametrize("name, reason, call", [
    ("stale_step.gp1", "a step of an earlier case", "observe_step"),
    ("step_read_early", "that has not run", "step_value"),
    ("preset_late", "that has run", "meter_preset_to_overflow_at"),
])
def test_a_misused_step_is_an_error(core: dict[str, Any], name: str, reason: str,
                                    call: str) -> None:
    assert core[name]["status"] == "error" and reason in core[name]["reason"]
    assert call in source_line(core[name]["source"])


@pytest.mark.parametrize("name, check, call", [
    ("refused_read", "vmm.get", "observe_vmm_msr"),
    ("stray_trap", "guest.debug_trap", "op_debug_trap"),
    ("dead_string", "rdmsr.0x12345", "expect_rdmsr"),
])
def test_it_fails_on_its_line(core: dict[str, Any], name: str, check: str, call: str) -> None:
    assert (core[name]["status"], core[name]["check"]) == ("fail", check)
    assert call in source_line(core[name]["source"])


def test_a_steps_reason_outlives_its_string(core: dict[str, Any]) -> None:
    assert core["dead_string"]["expected"].endswith(': the "reason" */ as it was: 100% $1 \\')


def test_a_tests_words_stay_text_in_a_reproducer(binary: str, tmp_path: Path) -> None:
    assert not record(binary, ["core.dead_string"], tmp_path)
    status, text = run("", tmp_path)["core.dead_string"]
    assert status == 1 and ': the "reason" */ as it was: 100% $1 \\\n' in text


def test_a_failure_names_the_counter_of_its_own_step(core: dict[str, Any]) -> None:
    assert core["other_counter_fails"]["where"].startswith("counter gp2, host CPU")


def test_after_a_guest_dies_at_the_end_a_new_process_takes_over(core: dict[str, Any]) -> None:
    died, second, third = (core[f"dies_at_the_end.gp{n}"] for n in range(3))
    assert (died["check"], died["crashed"], second["status"]) == ("guest.died", True, "pass")
    processes = [case["note"].split(";")[0] for case in (died, second, third)]
    assert processes[0] != processes[1] == processes[2]


def test_a_hang_has_its_line_and_the_trace_so_far(core: dict[str, Any]) -> None:
    hung = core["hangs"]
    assert hung["status"] == "timeout" and "guest_run" in source_line(hung["source"])
    assert "not seen to finish: an endless loop" in hung["trace"][-1]
    assert any("a plain loop, 1200 times" in line for line in hung["trace"])


def assert_examples_pass(guide: str, tmp_path: Path) -> None:
    examples = re.findall(r"```c\n(.*?)```", guide, re.DOTALL)
    (tmp_path / "examples.c").write_text("\n".join(examples))
    built = link_tests(tmp_path / "vpmu-check", tmp_path / "examples.c")
    for cpu in "intel", "amd":
        result = lab_result(f"--cpu {cpu} --binary {built}")
        assert not cases(result, "known", "blocked", "error")
        tests = {name.split(".")[1] for name in cases(result, "pass")}
        assert len(tests) == "".join(examples).count("VPMU_TEST(") >= 3


def test_the_examples_in_the_guide_compile_and_pass(tmp_path: Path) -> None:
    assert_examples_pass((ROOT / "docs/developing/development.md").read_text(), tmp_path)


def released(path: str) -> str:
    shown = subprocess.run(["git", "-C", ROOT, "show", f"{RELEASE}:{path}"], capture_output=True,
                           text=True)
    if shown.returncode:
        pytest.skip("this tree has no history")
    return shown.stdout


def test_every_name_that_the_released_guide_showed_is_still_there() -> None:
    shown = set(re.findall(r"\b([a-z]+_\w+|[A-Z]+_[A-Z_]+)\(", released("docs/development.md")))
    defined_there = set(re.findall(r"static void (\w+)", released("docs/development.md")))
    offered = "".join(path.read_text() for path in (ROOT / "include").rglob("*.h"))
    assert len(shown) > 30
    assert shown - defined_there - set(re.findall(r"\w+", offered)) == {"pmc_pause_counter"}


def test_the_released_guides_examples_still_compile_and_pass(tmp_path: Path) -> None:
    assert_examples_pass(released("docs/development.md"), tmp_path)
