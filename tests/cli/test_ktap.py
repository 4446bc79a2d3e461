# SPDX-License-Identifier: GPL-2.0-only
"""KTAP, as its real consumers read it."""

import json
import re
import subprocess
import sys

import pytest
from saved_results import FORMAT_1, HOSTILE, ROOT, failure, result, save, vpmu


@pytest.fixture(scope="module", name="kunit")
def kunit_counts():
    tree = subprocess.check_output([ROOT / "scripts/linux-source"], text=True).strip()
    program = ("import json, sys, kunit_parser;"
               "print(json.dumps(vars(kunit_parser.parse_run_tests(sys.stdin).counts)))")

    def parse(ktap: str) -> dict:
        output = subprocess.check_output([sys.executable, "-B", "-c", program], input=ktap,
                                         text=True, cwd=f"{tree}/tools/testing/kunit")
        return {name: n for name, n in json.loads(output.splitlines()[-1]).items() if n}
    return parse


def ktap(path, *options) -> str:
    return vpmu("report", "--format", "ktap", *options, path).stdout


def prove(text: str, folder) -> subprocess.CompletedProcess:
    (folder / "run.tap").write_text(text)
    return subprocess.run(["prove", "--exec", "cat", folder / "run.tap"], capture_output=True,
                          text=True, check=False)


@pytest.mark.parametrize("options, failed, skipped", [([], 4, 3), (["--strict"], 6, 1)])
def test_both_parsers_count_every_status(kunit, tmp_path, options, failed, skipped):
    text = ktap(FORMAT_1, *options)
    assert text.startswith("KTAP version 1\n1..9\n")
    assert kunit(text) == {"passed": 2, "failed": failed, "skipped": skipped}
    proved = prove(text, tmp_path).stdout
    assert f"Tests: 9 Failed: {failed})" in proved
    assert f"less {skipped} skipped" in proved
    assert "Parse errors" not in proved


def test_a_clean_run_passes(kunit, tmp_path):
    text = ktap(*save(tmp_path, result("a")))
    assert kunit(text) == {"passed": 9}
    assert prove(text, tmp_path).returncode == 0


def test_an_interrupted_run_does_not_pass(kunit, tmp_path):
    text = ktap(*save(tmp_path, {**result("a"), "complete": False, "summary": {"planned": 12}}))
    assert kunit(text)["errors"] == 3
    assert prove(text, tmp_path).returncode != 0


def test_names_and_messages_stay_text(kunit, tmp_path):
    changes = {"a.b": failure(HOSTILE), "a_b": failure("reboot: System halted"), "A # b": {}}
    text = ktap(*save(tmp_path, result(HOSTILE, changes)))
    assert kunit(text) == {"passed": 10, "failed": 2}
    names = re.findall(r"ok +\d+ ?(.*)", text)
    assert len({name.replace(".", "_") for name in names}) == len(names) == 12
    assert all(re.fullmatch(r"[a-z0-9_.-]+", name) for name in names)
    assert "\x1b" not in text


def test_only_verbose_gives_the_tolerance_for_the_cpu_and_does_so_with_units():
    path = ROOT / "results/reference/6.12-amd.json"
    assert "VM entry" not in ktap(path).split("\nok 1 ")[0]
    assert ("# tolerance: a count of instructions or branches may gain 1 for each VM entry, "
            "1 for each exception and 0 for each far branch; a PMI may come 0 to 1000 branches late"
            in ktap(path, "-v"))
