# SPDX-License-Identifier: GPL-2.0-only
"""Checks that a cost grew from GOOD to BAD, and judges the commits between them by that cost."""

from __future__ import annotations

from dataclasses import dataclass

from vpmu_common import Error

from .process import last_lines
from .tester import CommitResult

# "vpmu-check compare" also ignores a cost that grew by 10% or less.
_LEAST_GROWTH = 1.1


@dataclass(frozen=True)
class Cost:
    least: int
    median: int
    greatest: int
    unit: str

    def __str__(self) -> str:
        spread = f" ({self.least} to {self.greatest})" if self.least != self.greatest else ""
        return f"{self.median} {self.unit}{spread}"


@dataclass(frozen=True)
class CostName:
    """CASE or CASE:MEASUREMENT. Without the second it is the case's time, or else its only cost."""

    text: str

    @property
    def case(self) -> str:
        return self.text.partition(":")[0]

    def find(self, result: CommitResult) -> Cost | None:
        costs = {m["name"]: m for m in result.cases.get(self.case, {}).get("measurements", [])
                 if m["name"].startswith("cost.")}
        usual = "cost.time" if "cost.time" in costs else next(iter(costs), "")
        found = costs.get(self.text.partition(":")[2] or usual)
        if not found:
            return None
        least, median, greatest = (found.get(key, found["value"])
                                   for key in ("least", "median", "greatest"))
        return Cost(least, median, greatest, found.get("unit", ""))

    def require(self, result: CommitResult, end: str) -> Cost:
        if cost := self.find(result):
            return cost
        why = result.cases.get(self.case, {}).get("reason") or last_lines(result.log)
        raise Error(f"{end} gave no cost {self.text}; the case: {result.status(self.case)}\n{why}"
                    .rstrip())


@dataclass(frozen=True)
class CostSymptom:
    name: CostName
    good: Cost
    bad: Cost

    def patterns(self) -> list[str]:
        return [self.name.case]

    def judge(self, result: CommitResult) -> tuple[str, str]:
        """A commit is bad if its cost is nearer to BAD's than to GOOD's."""
        cost = self.name.find(result)
        if not cost:
            return "skip", f"no cost measured: it {result.outcome.value}"
        return "bad" if 2 * cost.median > self.good.median + self.bad.median else "good", str(cost)


def find_cost_symptom(name: CostName, good: CommitResult, bad: CommitResult) -> CostSymptom:
    old, new = name.require(good, "GOOD"), name.require(bad, "BAD")
    if new.least <= old.greatest or new.median <= old.median * _LEAST_GROWTH:
        raise Error(f"{name.text} did not grow beyond its noise: {old} at GOOD, and {new} at BAD")
    return CostSymptom(name, old, new)
