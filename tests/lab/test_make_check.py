# SPDX-License-Identifier: GPL-2.0-only
"""What a whole "make check" prints and saves."""

import json
import os
import shutil
from pathlib import Path

import pytest
from suite_runs import ROOT, capture, cases


def test_a_healthy_check_fits_on_a_screen_and_its_results_in_a_mebibyte(tmp_path: Path) -> None:
    done = capture("make", "-C", ROOT, "--no-print-directory", "-j2", "check", "TARGET=lab",
                   f"ARGS=--output {tmp_path}")
    output = done.stdout + done.stderr
    assert done.returncode == 0 and "warning" not in output, output
    assert len(output.splitlines()) <= 40, output

    saved = list(tmp_path.iterdir())
    assert [path.stat().st_size < 1 << 20 for path in saved] == [True, True]
    for path in saved:
        for case in cases(json.loads(path.read_text()), "known").values():
            assert f"KNOWN  {case['severity']}: {case['title']} (" in output


@pytest.mark.parametrize("arguments, cause", [("--known missing.json", "missing.json: No such"),
                                              ("coutn", "no test matches"),
                                              ("--output /dev/null/x", "Not a directory")])
def test_bad_arguments_get_no_verdict(arguments: str, cause: str) -> None:
    done = capture("make", "-C", ROOT, "check", "TARGET=lab", f"ARGS={arguments}")
    output = done.stdout + done.stderr
    assert cause in output and "Error 2" in output and "FAIL" not in output


@pytest.mark.parametrize("target", ["check", "test", "lab", "rpm"])
def test_a_dry_run_runs_no_script(tmp_path: Path, target: str) -> None:
    shutil.copy(ROOT / "Makefile", tmp_path)
    for folder in "mk", "include", "lib", "x86", "packaging", "scripts":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for script in (tmp_path / "scripts").iterdir():
        if script.is_file():
            script.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    done = capture("make", "-C", tmp_path, "-n", target)
    assert done.returncode == 0 and "scripts/" in done.stdout, done.stderr
    assert not (tmp_path / "ran").exists() and not (tmp_path / "build").exists()


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="debootstrap needs root")
def test_a_bare_debian_13_sets_itself_up(tmp_path: Path) -> None:
    done = capture(ROOT / "tests/in-debian", "trixie", tmp_path / "root", "make", "check")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Installing " in done.stderr and "Verdict: PASS." in done.stdout
    results = [json.loads(path.read_text()) for path in tmp_path.glob("root/src/results/*.json")]
    assert results and all(len(cases(result, "pass")) > 500 for result in results)
