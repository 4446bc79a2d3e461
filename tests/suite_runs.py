# SPDX-License-Identifier: GPL-2.0-only
"""Runs the binary, here or in the lab, and the scripts that build kernels for it."""

from __future__ import annotations

import fcntl
import functools
import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
BINARY = ROOT / "build" / "vpmu-check"
LAB = ROOT / "scripts" / "lab"
MEDIATED = "--kernel newest --param enable_mediated_pmu=1"  # the lab's options for that vPMU

Result = dict[str, Any]
Done = subprocess.CompletedProcess[str]


def capture(*words: Any, **options: Any) -> Done:
    return subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          **options)


def vpmu_check(*words: str) -> Done:
    return capture(BINARY, *words)


def lab_shell(options: str, script: str) -> Done:
    done = capture(LAB, "exec", *options.split(), "--", script)
    assert "lab:" not in done.stderr, done.stderr
    return done


def lab_result(options: str, *arguments: str, status: int = 0) -> Result:
    done = capture(LAB, "run", *options.split(), "--", "--format", "json", *arguments)
    assert done.stdout, done.stderr
    result: Result = json.loads(done.stdout)
    assert done.returncode == status, cases(result, "fail", "error", "timeout")
    return result


def cases(result: Result, *statuses: str) -> dict[str, Any]:
    return {case["name"]: case for case in result["cases"] if case["status"] in statuses}


def verdicts(result: Result) -> dict[str, str]:
    return {case["name"]: case["status"] for case in result["cases"]}


def each_result(text: str) -> list[Result]:
    """The results of several runs that printed JSON one after another."""
    decoder, results, at = json.JSONDecoder(), [], 0
    while (at := text.find("{", at)) >= 0:
        result, at = decoder.raw_decode(text, at)
        results.append(result)
    return results


def link_tests(binary: Path, *sources: Path) -> Path:
    """A vpmu-check that has these tests in place of its own."""
    done = capture("make", "-C", ROOT, "with-tests", "WERROR=1", f"OUT={binary}",
                   "TESTS=" + " ".join(map(str, sources)))
    assert done.returncode == 0, done.stderr
    return binary


@functools.cache
def newest_binary() -> Path:
    """Built from the newest kernel's tree, by one of pytest's workers at a time."""
    folder = ROOT / "build/newest"
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        done = capture("make", "-C", ROOT, "-j2", "LINUX=newest", "WERROR=1", "BUILD=build/newest")
    assert done.returncode == 0, done.stderr
    return folder / "vpmu-check"


def copy_checkout(folder: Path) -> Path:
    """Copies what the binary is built from, with its objects, so that make has little to do."""
    for name in "Makefile", ".commit", "include", "lib", "mk", "packages", "scripts", "x86":
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy2)(ROOT / name, folder / name)
    # These are large, and other tests or the linters may be changing them.
    others = shutil.ignore_patterns("sanitized", "unit", "newest", "matrix", "mypy", "tidy", "deb",
                                    "rpm", "vpmu-check?*")
    shutil.copytree(ROOT / "build", folder / "build", symlinks=True, ignore=others)
    return folder


def source_line(source: str) -> str:
    """The text at a failure's "file:line"."""
    path, line = source.rsplit(":", 1)
    return (ROOT / path).read_text().splitlines()[int(line) - 1]


def mutants(*words: Any) -> Done:
    return capture(ROOT / "scripts/mutants", *words)


@functools.cache
def _printed_path(script: str, *words: str, kernel: str | None) -> Path:
    done = capture(ROOT / "scripts" / script, *words,
                   env=os.environ | ({"LINUX": kernel} if kernel else {}))
    assert done.returncode == 0, done.stderr
    return Path(done.stdout.strip())


def linux_source(kernel: str | None = None) -> Path:
    return _printed_path("linux-source", kernel=kernel)


def small_kernel(kernel: str | None = None) -> Path:
    return _printed_path("small-kernel", kernel=kernel)


def small_kernel_with(*patches: str, kernel: str | None = None) -> str:
    """The lab's options for KVM with these arguments of "scripts/mutants build"."""
    options = f"--kernel {small_kernel(kernel)}"
    if patches:
        options += f" --modules {_printed_path('mutants', 'build', *patches, kernel=kernel)}"
    return options
