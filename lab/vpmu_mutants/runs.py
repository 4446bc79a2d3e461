# SPDX-License-Identifier: GPL-2.0-only
"""Runs the suite, or upstream's selftests, in the lab on patched KVM modules."""

from __future__ import annotations

import json
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from vpmu_common import EXIT_FAILED
from vpmu_lab import LabError, cache, upstream

from .modules import Builder
from .patches import RATE_PARAMETER, Patch, RunConfig

LAB = cache.CHECKOUT / "scripts/lab"
UPSTREAM_SECONDS = 3600
# The slowest test comes last, since the first failure settles it. Status 4 is a skip.
UPSTREAM_SCRIPT = """
for test in vmx_pmu_caps_test pmu_event_filter_test pmu_counters_test; do
    echo "== $test"
    upstream/$test || [ $? = 4 ] || exit 1
done
"""


@dataclass(frozen=True)
class Case:
    name: str
    status: str
    message: str = ""
    blame: str = ""
    is_intermittent: bool = False
    has_kernel_log: bool = False


@dataclass(frozen=True)
class Run:
    vendor: str = ""
    cases: dict[str, Case] = field(default_factory=dict)
    crashed: bool = False
    problem: str = ""  # why the cases prove nothing
    status: int = 0
    kernel_error: str = ""  # the kernel's first warning or oops, if a case failed for it


def parse_case(case: dict[str, Any]) -> Case:
    parts = [f"{key} {case[key]}" for key in ("expected", "observed") if case.get(key)]
    return Case(case["name"], case["status"], "; ".join(parts) or case.get("reason") or "",
                case.get("blame") or "",
                case["status"] == "fail" and 0 < case.get("passes", 0) < case.get("runs", 0),
                bool(case.get("kernel_log")))


def parse_run(status: int, output: str, errors: str, fails_fast: bool = False) -> Run:
    run = parse_result(status, output, "\n".join(errors.strip().splitlines()[-10:]),
                       may_stop=fails_fast and status in (EXIT_FAILED, LabError.status))
    # The launcher's message has the kernel's first warning or oops, and the console follows it.
    message = re.search(r"^lab: (.*)\n--- the lab's console", errors, re.MULTILINE)
    if not message and status != LabError.status:
        return run
    error = message[1] if message else errors.strip() or "the kernel panicked, warned or hung"
    if any(case.has_kernel_log for case in run.cases.values()):
        return replace(run, status=EXIT_FAILED, kernel_error=error)
    return Run(crashed=True, problem=error)


def parse_result(status: int, output: str, last_errors: str, may_stop: bool) -> Run:
    try:
        result = json.loads(output)
        if result.get("untestable") and all(c["status"] == "skip" for c in result["cases"]):
            return Run(problem=f"nothing could be tested: {result['untestable']}")
        if not result.get("complete", True) and not may_stop:
            return Run(problem="the run was interrupted")
        cases = map(parse_case, result["cases"])
        return Run(result["host"]["vendor"], {case.name: case for case in cases}, status=status)
    except (ValueError, KeyError, TypeError, AttributeError):
        return Run(problem=f"no result, and exit status {status}\n{last_errors}".rstrip())


@dataclass(frozen=True)
class Lab:
    builder: Builder
    case_globs: Sequence[str]
    options: Sequence[str]
    output: Path | None
    kernel: str
    one_in: int | None = None

    def boot(self, command: str, config: RunConfig, patch: Patch | None,
             *arguments: str) -> subprocess.CompletedProcess[str]:
        modules = self.builder.build([patch] if patch else [])
        machine = ["--cpu", config.cpu, "--kernel", str(self.builder.kernel), "--modules",
                   str(modules), *config.options]
        if config.seed:
            machine += ["--seed", str(config.seed)]
        if self.one_in and patch and patch.is_intermittent:
            machine += ["--param", f"{RATE_PARAMETER}={self.one_in}"]
        return subprocess.run([LAB, command, *machine, *self.options, *arguments], text=True,
                              stdin=subprocess.DEVNULL, capture_output=True, errors="replace")

    def save(self, config: RunConfig, patch: Patch | None, suffix: str, text: str) -> None:
        if not self.output:
            return
        words = [] if patch else [*config.options, *config.cases]
        words += [f"seed{config.seed}"] if config.seed else []
        name = "-".join([patch.name if patch else "unmodified", *re.findall(r"\w+", str(words))])
        path = self.output / f"{name}.{config.cpu}.{suffix}"
        if text:
            path.write_text(text)
        else:
            path.unlink(missing_ok=True)

    def run_suite(self, config: RunConfig, patch: Patch | None, *options: str) -> Run:
        arguments = ["--format", "json", *options, *(self.case_globs or config.cases)]
        if config.seed:
            done = self.boot("exec", config, patch, "--", "vpmu-check", "run", *arguments)
        else:
            done = self.boot("run", config, patch, "--", "--strict", *arguments)
        self.save(config, patch, "json", done.stdout)
        self.save(config, patch, "log", done.stderr)
        return parse_run(done.returncode, done.stdout, done.stderr, "--fail-fast" in options)

    def run_upstream(self, config: RunConfig, patch: Patch | None) -> int:
        selftests = upstream.build(self.kernel)
        done = self.boot("exec", config, patch, "--file", f"{selftests}:upstream",
                         "--timeout", str(UPSTREAM_SECONDS), "--", UPSTREAM_SCRIPT)
        self.save(config, patch, "upstream.log", done.stdout + done.stderr)
        return done.returncode
