# SPDX-License-Identifier: GPL-2.0-only
"""Try each patch on each CPU model of its vendors."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace

from . import Error
from .modules import BuildError
from .patches import Patch, Setup
from .runs import Lab, Run
from .verdicts import Judgement, Verdict, judge_upstream

Judge = Callable[[Run, Run], Judgement]


@dataclass(frozen=True)
class Trial:
    patch: Patch
    setup: Setup
    baseline: Run

    @property
    def cpu(self) -> str:
        return self.setup.cpu


@dataclass(frozen=True)
class Outcome:
    trial: Trial
    judgement: Judgement
    upstream: str = ""


def only_timeouts(judgement: Judgement) -> bool:
    return {case.status for case in judgement.cases} == {"timeout"}


@dataclass(frozen=True)
class Campaign:
    lab: Lab
    judge: Judge
    upstream: bool = False

    def run_baseline(self, setup: Setup) -> Run:
        run = self.lab.run_suite(setup, None)
        if run.problem:
            raise Error(f"on unmodified KVM and CPU {setup.cpu}: {run.problem}")
        if self.upstream and (status := self.lab.run_upstream(setup, None)):
            raise Error(f"upstream's selftests exit {status} on unmodified KVM and CPU {setup.cpu}")
        return run

    def plan(self, patches: Sequence[Patch], cpus: Sequence[str], pool: Executor) -> list[Trial]:
        usual = [Setup(cpu) for cpu in cpus]
        baselines = dict(zip(usual, pool.map(self.run_baseline, usual)))
        pairs = dict.fromkeys((patch, replace(patch.needs, cpu=patch.needs.cpu or setup.cpu))
                              for patch in patches for setup in usual
                              if baselines[setup].vendor in patch.vendors)
        if not pairs:
            raise Error(f"none of these patches is for the vendor of {' or '.join(cpus)}")
        special = list(dict.fromkeys(setup for _, setup in pairs if setup not in baselines))
        baselines.update(zip(special, pool.map(self.run_baseline, special)))
        return [Trial(patch, setup, baselines[setup]) for patch, setup in pairs]

    def run_once(self, trial: Trial) -> Judgement:
        return self.judge(trial.baseline, self.lab.run_suite(trial.setup, trial.patch))

    def run(self, trial: Trial) -> Outcome:
        try:
            judgement = self.run_once(trial)
        except BuildError as error:
            return Outcome(trial, Judgement(Verdict.UNBUILT, detail=str(error)))
        # Under "--clock host" a busy machine can cause a time-out, so one alone must repeat.
        if only_timeouts(judgement):
            judgement = self.run_once(trial)
        if not self.upstream:
            return Outcome(trial, judgement)
        status = self.lab.run_upstream(trial.setup, trial.patch)
        return Outcome(trial, judgement, judge_upstream(status))
