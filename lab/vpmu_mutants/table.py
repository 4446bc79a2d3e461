# SPDX-License-Identifier: GPL-2.0-only
"""Lays out the table of verdicts, with a row for each patch and CPU model."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from itertools import groupby

from .runner import Outcome, PlannedRun
from .verdicts import Verdict

MAX_GROUPS = 3
SHARE_TO_CATCH = 0.95  # of the runs with --seeds


def fold_numbers(numbers: Sequence[int]) -> str:
    """[0, 1, 2, 5] reads as [0-2,5]."""
    if len(numbers) == 1:
        return str(numbers[0])
    spans = []
    for _, pairs in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]):
        span = [number for _, number in pairs]
        spans.append(f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]))
    return f"[{','.join(spans)}]"


def fold_cases(names: Iterable[str]) -> str:
    """Join the cases that differ only in their counter, and count those that do not fit."""
    groups: dict[str, list[int]] = {}
    for name in names:
        if match := re.fullmatch(r"(.*\.(?:gp|fixed))(\d+)", name):
            groups.setdefault(match[1], []).append(int(match[2]))
        else:
            groups[name] = []
    folded = [stem + (fold_numbers(numbers) if numbers else "") for stem, numbers in groups.items()]
    left_out = sum(len(numbers) or 1 for numbers in list(groups.values())[MAX_GROUPS:])
    return " ".join(folded[:MAX_GROUPS]) + (f" and {left_out} more" if left_out else "")


def label(planned: PlannedRun) -> str:
    return planned.patch.name + (f"/{planned.config.seed}" if planned.config.seed else "")


def share(part: Sequence[Outcome], whole: Sequence[Outcome]) -> str:
    return f"{len(part)} of {len(whole)} ({len(part) / len(whole):.1%})"


class Table:
    """Column widths come from the plan, so that each row can be printed as soon as it is known."""

    def __init__(self, plan: Sequence[PlannedRun], fixes: bool, upstream: bool) -> None:
        self.fixes = fixes
        self.upstream = upstream
        self.has_seeds = any(planned.config.seed for planned in plan)
        self.title = "fix" if fixes else "bug/seed" if self.has_seeds else "bug"
        self.name_width = max(len(self.title), *(len(label(planned)) for planned in plan))
        self.cpu_width = max(len("cpu"), *(len(planned.cpu) for planned in plan))

    def line(self, name: str, cpu: str, verdict: str, upstream: str, cases: str) -> str:
        cells = [name.ljust(self.name_width), cpu.ljust(self.cpu_width), f"{verdict:8}"]
        if self.upstream:
            cells.append(f"{upstream:8}")
        return "  ".join([*cells, cases]).rstrip()

    def heading(self) -> str:
        return self.line(self.title, "cpu", "verdict", "upstream",
                         "cases that it changed" if self.fixes else "cases that caught it")

    def row(self, outcome: Outcome) -> str:
        patch, judgement = outcome.planned.patch, outcome.judgement
        line = self.line(label(outcome.planned), outcome.planned.cpu, judgement.verdict.value,
                         outcome.upstream, fold_cases(case.name for case in judgement.cases))
        notes = [judgement.detail] if judgement.verdict.good else [patch.summary, judgement.detail]
        return "\n".join([line, *(textwrap.indent(note, "    ") for note in notes if note)])

    def is_good(self, outcomes: Sequence[Outcome]) -> bool:
        good = sum(outcome.judgement.verdict.good for outcome in outcomes)
        return good / len(outcomes) >= (SHARE_TO_CATCH if self.has_seeds else 1)

    def summary_of_seeds(self, outcomes: Sequence[Outcome]) -> str:
        failed = [outcome for outcome in outcomes if outcome.judgement.cases]
        intermittent = [outcome for outcome in failed
                        if any(case.is_intermittent for case in outcome.judgement.cases)]
        bad = [label(outcome.planned) for outcome in outcomes if not outcome.judgement.verdict.good]
        return "\n".join([f"default runs on emulated CPUs that failed: {share(failed, outcomes)}",
                          f"and called the failure intermittent: {share(intermittent, outcomes)}",
                          *([f"not caught: {' '.join(bad)}"] if bad else [])])

    def summary(self, outcomes: Sequence[Outcome]) -> str:
        if self.has_seeds:
            return self.summary_of_seeds(outcomes)
        names = {outcome.planned.patch.name for outcome in outcomes}
        bad = {outcome.planned.patch.name for outcome in outcomes
               if not outcome.judgement.verdict.good}
        kind, success = ("fixes", Verdict.PROVED) if self.fixes else ("mutants", Verdict.CAUGHT)
        lines = [f"{len(names - bad)} of {len(names)} {kind} {success.value} on every emulated CPU "
                 f"that they were run on ({len(outcomes)} runs)"]
        if self.upstream:
            missed = {outcome.planned.patch.name for outcome in outcomes
                      if outcome.upstream != "caught"}
            lines.append(f"upstream's selftests caught {len(names - missed)}")
        if bad:
            lines.append(f"not {success.value}: {' '.join(sorted(bad))}")
        return "\n".join(lines)
