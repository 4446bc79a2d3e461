# SPDX-License-Identifier: GPL-2.0-only
"""Finds what fails at BAD and passes at GOOD, and judges the commits between them by that."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Iterable

from vpmu_common import Error

from .process import last_lines
from .tester import CommitResult, Outcome

_FAILING = ("fail", "timeout", "known")


def _broke(before: CommitResult, after: CommitResult, statuses: Iterable[str]) -> list[str]:
    return [name for name in before.cases
            if before.status(name) == "pass" and after.status(name) in statuses]


@dataclass(frozen=True)
class Symptom:
    cases: list[str] = field(default_factory=list)
    bad_statuses: tuple[str, ...] = _FAILING
    outcome: Outcome | None = None  # set if BAD crashed or failed without giving any cases

    def patterns(self) -> list[str]:
        """Returns globs for the cases. They lack the suffix that --cpus adds to a case's name."""
        return list(dict.fromkeys(re.sub(r"\.cpu\d+$", "", name) for name in self.cases))

    def broken_cases(self, result: CommitResult) -> list[str]:
        return [name for name in self.cases if result.status(name) in self.bad_statuses]

    def judge(self, result: CommitResult) -> tuple[str, str]:
        """Returns "good", "bad" or "skip" for git bisect, and the reason."""
        if self.outcome and result.outcome == self.outcome:
            return "bad", result.outcome.value
        if result.outcome == Outcome.PASSED:
            return "good", result.outcome.value
        if result.outcome != Outcome.RESULT:
            return "skip", result.outcome.value
        if self.outcome:
            return ("skip", result.untestable) if result.untestable else ("good", "the suite ran")
        if broken := self.broken_cases(result):
            return "bad", f"{len(broken)} of {len(self.cases)} cases broken"
        for name in self.cases:
            if result.status(name) != "pass":
                return "skip", result.untestable or f"{name}: {result.status(name)}"
        return "good", f"{len(self.cases)} of {len(self.cases)} cases pass"


def require_usable_good(good: CommitResult) -> None:
    # Where guests can have no PMU, the cases of no_pmu still run.
    if good.untestable and not any(good.status(name) == "pass" for name in good.cases):
        raise Error(f"nothing could be tested at GOOD: {good.untestable}")
    if good.outcome not in (Outcome.RESULT, Outcome.PASSED):
        raise Error(f"GOOD {good.outcome.value}:\n{last_lines(good.log)}")


def find_symptom(good: CommitResult, bad: CommitResult) -> Symptom:
    if bad.outcome == Outcome.CRASHED or (good.outcome == Outcome.PASSED
                                          and bad.outcome == Outcome.FAILED):
        return Symptom(outcome=bad.outcome)
    if bad.outcome != Outcome.RESULT:
        raise Error(f"BAD {bad.outcome.value}, and gave no cases:\n{last_lines(bad.log)}")
    if cases := _broke(good, bad, _FAILING):
        return Symptom(cases)
    if good.untestable:
        raise Error(f"nothing but no_pmu could be tested at GOOD: {good.untestable}")
    # A vPMU or a feature that vanished makes its cases skip.
    if cases := _broke(good, bad, ["skip"]):
        return Symptom(cases, ("skip",))

    message = "no case passes at GOOD and fails at BAD, so there is nothing to look for"
    if fixed := _broke(bad, good, _FAILING):
        message += f"; {fixed[0]} does the reverse: are the two swapped?"
    elif both := [name for name in bad.cases if bad.status(name) in _FAILING]:
        message += f"; {both[0]} does not pass at GOOD either: try an older GOOD"
    raise Error(message)
