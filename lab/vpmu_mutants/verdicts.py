# SPDX-License-Identifier: GPL-2.0-only
"""Judges a run on patched KVM against the run on unmodified KVM."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import Enum

from vpmu_common import EXIT_FAILED
from vpmu_lab import LabError

from .runs import Case, Run

# "known" is a failure too: the known-issue list excuses nothing here.
FAILING = ("fail", "known", "timeout")
NOT_PASSING = (*FAILING, "skip", "blocked", "error")


class Verdict(Enum):
    CAUGHT = "caught"
    SURVIVED = "SURVIVED"
    STEADY = "STEADY"  # an intermittent bug was caught, but not called intermittent
    MISBLAMED = "BLAMED"
    PROVED = "proved"
    UNPROVED = "UNPROVED"
    HARMFUL = "HARMFUL"
    CRASHED = "CRASHED"
    UNBUILT = "UNBUILT"
    ERROR = "ERROR"

    @property
    def good(self) -> bool:
        return self in (Verdict.CAUGHT, Verdict.PROVED)


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    cases: tuple[Case, ...] = ()
    detail: str = ""


def changed(old: Run, was: Collection[str], new: Run, now: Collection[str]) -> tuple[Case, ...]:
    """The cases of the new run whose status went from one of @was to one of @now."""
    return tuple(case for name, case in new.cases.items()
                 if case.status in now and name in old.cases and old.cases[name].status in was)


def describe(case: Case) -> str:
    return f"{case.name} ({case.status}): {case.message}".removesuffix(": ")


def judge_problem(run: Run) -> Judgement:
    return Judgement(Verdict.CRASHED if run.crashed else Verdict.ERROR, detail=run.problem)


def judge_catch(caught: tuple[Case, ...], run: Run) -> Judgement:
    if misblamed := [case for case in caught if case.blame in ("cpu", "host")]:
        return Judgement(Verdict.MISBLAMED, caught,
                         f"blamed on the {misblamed[0].blame}: {describe(misblamed[0])}")
    clearest = min(caught, key=lambda case: (not case.has_kernel_log, not case.is_intermittent,
                                             case.status == "timeout"))
    return Judgement(Verdict.CAUGHT, caught, f"{describe(clearest)}\n{run.kernel_error}".rstrip())


def judge_default_run(_baseline: Run, run: Run) -> Judgement:
    """The run must fail, and must call a failure intermittent."""
    if run.problem:
        return judge_problem(run)
    failed = tuple(case for case in run.cases.values() if case.status in ("fail", "timeout"))
    if run.status != EXIT_FAILED or not failed:
        return Judgement(Verdict.SURVIVED, detail=f"the run exits {run.status}")
    judgement = judge_catch(failed, run)
    if judgement.verdict.good and not any(case.is_intermittent for case in failed):
        return replace(judgement, verdict=Verdict.STEADY)
    return judgement


def judge_mutant(baseline: Run, run: Run) -> Judgement:
    if run.problem:
        return judge_problem(run)
    if caught := changed(baseline, ["pass"], run, FAILING):
        return judge_catch(caught, run)
    if run.kernel_error:  # it came during a case that fails on unmodified KVM too
        return judge_catch(tuple(case for case in run.cases.values() if case.has_kernel_log), run)
    near_misses = changed(baseline, ["pass"], run, NOT_PASSING)
    detail = f"no failure, only {describe(near_misses[0])}" if near_misses else ""
    return Judgement(Verdict.SURVIVED, detail=detail)


def judge_fix(baseline: Run, run: Run) -> Judgement:
    if run.problem:
        return judge_problem(run)
    if run.kernel_error:
        return Judgement(Verdict.CRASHED, detail=run.kernel_error)
    broken = changed(baseline, ["pass"], run, NOT_PASSING)
    if broken:
        return Judgement(Verdict.HARMFUL, broken, describe(broken[0]))
    fixed = changed(baseline, FAILING, run, ["pass"])
    if fixed:
        return Judgement(Verdict.PROVED, fixed, f"was {describe(baseline.cases[fixed[0].name])}")
    return Judgement(Verdict.UNPROVED)


def judge_upstream(status: int) -> str:
    return {0: "missed", EXIT_FAILED: "caught", LabError.status: "crashed"}.get(status, "error")
