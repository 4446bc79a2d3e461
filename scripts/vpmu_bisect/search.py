# SPDX-License-Identifier: GPL-2.0-only
"""Runs the bisection, and prints each step and the conclusion."""

from __future__ import annotations

import textwrap
import time
from typing import Sequence

from .cost import CostName, CostSymptom, find_cost_symptom
from .symptom import Symptom, find_symptom, require_usable_good
from .tester import CommitResult, Tester

EXIT_FOUND = 0
EXIT_SEVERAL = 1

_MESSAGES_SHOWN = 4
_WIDTH = 100


def _say(text: str) -> None:
    print("".join(c if c.isprintable() or c == "\n" else "?" for c in text), flush=True)


def _say_cases(names: Sequence[str], result: CommitResult) -> None:
    """Lists the cases, grouped by message. Only the first few groups show their message."""
    groups: dict[str, list[str]] = {}
    for name in names:
        details = "".join(f"\n      {key:9} {result.cases[name][key]}"
                          for key in ("expected", "observed", "reason")
                          if result.cases[name].get(key))
        shown = details in groups or len(groups) < _MESSAGES_SHOWN
        groups.setdefault(details if shown else "", []).append(name)
    for details, alike in groups.items():
        _say(textwrap.fill(" ".join(alike), _WIDTH, initial_indent="  ", subsequent_indent="  ",
                           break_on_hyphens=False, break_long_words=False) + details)


class Search:
    def __init__(self, tester: Tester, globs: Sequence[str], paths: Sequence[str],
                 cost: CostName | None) -> None:
        self._tester, self._history = tester, tester.history
        self._globs, self._paths, self._cost = [cost.case] if cost else globs, paths, cost
        self._results: dict[str, CommitResult] = {}
        self._seconds = 0.0

    def run(self, good: str, bad: str) -> int:
        symptom: Symptom | CostSymptom = (self._measure_ends(self._cost, good, bad) if self._cost
                                          else self._check_ends(good, bad))
        progress = self._history.start(good, bad, self._paths)
        while commit := progress.next_commit:
            result = self._test("step", commit, symptom.patterns() or self._globs)
            verdict, reason = symptom.judge(result)
            self._say_outcome(f"{verdict}: {reason}")
            progress = self._history.mark(commit, verdict)
            (self._tester.log_folder / "bisect.log").write_text(self._history.log() + "\n")
        return self._conclude(progress.culprits, symptom)

    def _test(self, label: str, commit: str, selection: Sequence[str]) -> CommitResult:
        _say(f"{label:5} {self._history.describe(commit)}")
        started = time.monotonic()
        self._results[commit] = self._tester.test_commit(commit, selection)
        self._seconds = time.monotonic() - started
        return self._results[commit]

    def _say_outcome(self, text: str) -> None:
        _say(f"      {text} ({self._seconds:.0f} s)")

    def _check_ends(self, good: str, bad: str) -> Symptom:
        at_good = self._test("GOOD", good, self._globs)
        require_usable_good(at_good)
        passing = sum(at_good.status(name) == "pass" for name in at_good.cases)
        self._say_outcome(f"{passing} of {len(at_good.cases)} cases pass" if at_good.cases
                          else at_good.outcome.value)
        at_bad = self._test("BAD", bad, self._globs)
        symptom = find_symptom(at_good, at_bad)
        self._say_outcome(f"{len(symptom.cases)} of those broken" if symptom.cases
                          else at_bad.outcome.value)
        return symptom

    def _measure_ends(self, cost: CostName, good: str, bad: str) -> CostSymptom:
        for label, commit in ("GOOD", good), ("BAD", bad):
            self._say_outcome(str(cost.require(self._test(label, commit, self._globs), label)))
        return find_cost_symptom(cost, self._results[good], self._results[bad])

    def _conclude(self, culprits: Sequence[str], symptom: Symptom | CostSymptom) -> int:
        if len(culprits) == 1:
            _say(f"\nThe first bad commit is {self._history.describe(culprits[0])}")
        else:
            _say("\nSkipped commits hide the first bad one. It is one of:")
            for commit in culprits:
                _say(f"  {self._history.describe(commit)}")
        last_bad = next(commit for commit in reversed(self._results)
                        if symptom.judge(self._results[commit])[0] == "bad")
        if isinstance(symptom, CostSymptom):
            _say(f"There {symptom.name.text} is {symptom.name.find(self._results[last_bad])}, "
                 f"against {symptom.good} at GOOD.")
        else:
            self._say_what_broke(last_bad, symptom)
        _say(f"Results and logs are in {self._tester.log_folder}")
        return EXIT_FOUND if len(culprits) == 1 else EXIT_SEVERAL

    def _say_what_broke(self, last_bad: str, symptom: Symptom) -> None:
        result = self._results[last_bad]
        broken = symptom.broken_cases(result)
        if broken:
            _say(f"It broke {len(broken)} case{'s' * (len(broken) > 1)}:")
            _say_cases(broken, result)
        else:
            _say(f"There the test {result.outcome.value}: see {result.log}")
        already_broken = set(broken)
        if later := [name for name in symptom.cases if name not in already_broken]:
            _say(f"{len(later)} more, such as {later[0]}, broke later: "
                 f"bisect again with {last_bad[:12]} as GOOD.")
