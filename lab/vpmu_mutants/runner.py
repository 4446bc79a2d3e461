# SPDX-License-Identifier: GPL-2.0-only
"""Runs the suite with each patch on each CPU model of its vendors, and has the run judged."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from itertools import groupby

from vpmu_common import Error

from .modules import BuildError
from .patches import Patch, RunConfig
from .runs import Lab, Run
from .verdicts import Judgement, Verdict, judge_upstream

Judge = Callable[[Run, Run], Judgement]


@dataclass(frozen=True)
class PlannedRun:
    patch: Patch
    config: RunConfig
    baseline: Run  # the same run on unmodified KVM

    @property
    def cpu(self) -> str:
        return self.config.cpu


@dataclass(frozen=True)
class Outcome:
    planned: PlannedRun
    judgement: Judgement
    upstream: str = ""


def only_timeouts(judgement: Judgement) -> bool:
    return {case.status for case in judgement.cases} == {"timeout"}


def own_area(planned: PlannedRun) -> tuple[str, ...]:
    """Returns a glob for the area of the mutant's folder, if this CPU passes a case there."""
    area = planned.patch.area
    return (area,) if any(name.startswith(f"{area}.") and case.status == "pass"
                          for name, case in planned.baseline.cases.items()) else ()


def assign_seeds(plan: Sequence[PlannedRun], seeds: int) -> list[PlannedRun]:
    """One run for each patch and seed. A patch's CPUs take turns, and not the same one first."""
    runs: list[PlannedRun] = []
    for _, group in groupby(plan, lambda planned: planned.patch):
        on_each_cpu = list(group)
        for seed in range(1, seeds + 1):
            planned = on_each_cpu[len(runs) % len(on_each_cpu)]
            runs.append(replace(planned, config=replace(planned.config, seed=seed)))
    return runs


@dataclass(frozen=True)
class Runner:
    lab: Lab
    judge: Judge
    upstream: bool = False
    seeds: int = 0
    fail_fast: bool = False

    def run_baseline(self, config: RunConfig) -> Run:
        run = self.lab.run_suite(config, None)
        problem = run.problem or run.kernel_error
        if not problem and config.seed and run.status:
            problem = f"a default run exits {run.status}"
        if problem:
            raise Error(f"on unmodified KVM and CPU {config.cpu}: {problem}")
        if self.upstream and (status := self.lab.run_upstream(config, None)):
            raise Error(f"upstream's selftests exit {status} on unmodified KVM and CPU "
                        + config.cpu)
        return run

    def plan(self, patches: Sequence[Patch], cpus: Sequence[str],
             pool: Executor) -> list[PlannedRun]:
        usual = [RunConfig(cpu, seed=min(self.seeds, 1)) for cpu in cpus]
        baselines = dict(zip(usual, pool.map(self.run_baseline, usual)))
        pairs = dict.fromkeys((patch, replace(patch.needs, cpu=patch.needs.cpu or config.cpu,
                                              seed=config.seed))
                              for patch in patches for config in usual
                              if baselines[config].vendor in patch.vendors)
        if not pairs:
            raise Error(f"none of these patches is for the vendor of {' or '.join(cpus)}")
        special = list(dict.fromkeys(config for _, config in pairs if config not in baselines))
        baselines.update(zip(special, pool.map(self.run_baseline, special)))
        plan = [PlannedRun(patch, config, baselines[config]) for patch, config in pairs]
        return assign_seeds(plan, self.seeds) if self.seeds else plan

    def run_to_first_failure(self, planned: PlannedRun) -> Judgement | None:
        """Returns None if only a whole run can give the verdict."""
        if self.seeds:
            run = self.lab.run_suite(planned.config, planned.patch, "--fail-fast")
            judgement = self.judge(planned.baseline, run)
            # A later failure may be the intermittent one. A run that passed is not repeated.
            return None if judgement.verdict == Verdict.STEADY else judgement

        excluded = [f"--exclude={name}" for name, case in planned.baseline.cases.items()
                    if case.status not in ("pass", "skip")]
        area = () if self.lab.case_globs else own_area(planned)
        for cases in dict.fromkeys([planned.config.cases or area, planned.config.cases]):
            run = self.lab.run_suite(replace(planned.config, cases=cases), planned.patch,
                                     "--fail-fast", *excluded)
            judgement = self.judge(planned.baseline, run)
            if judgement.cases:
                return judgement
        return None

    def run_once(self, planned: PlannedRun) -> Judgement:
        if self.fail_fast and (judgement := self.run_to_first_failure(planned)):
            return judgement
        return self.judge(planned.baseline, self.lab.run_suite(planned.config, planned.patch))

    def run(self, planned: PlannedRun) -> Outcome:
        try:
            judgement = self.run_once(planned)
        except BuildError as error:
            return Outcome(planned, Judgement(Verdict.UNBUILT, detail=str(error)))
        # Under "--clock host" a busy machine can cause a time-out, so a second run must agree.
        if only_timeouts(judgement) and not self.seeds:
            judgement = self.run_once(planned)
        if not self.upstream:
            return Outcome(planned, judgement)
        status = self.lab.run_upstream(planned.config, planned.patch)
        return Outcome(planned, judgement, judge_upstream(status))
