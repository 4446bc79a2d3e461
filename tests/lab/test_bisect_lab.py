# SPDX-License-Identifier: GPL-2.0-only
"""scripts/bisect on real kernels in the lab."""

import os
import subprocess
from pathlib import Path

import pytest
from bisect_history import ROOT, make_history

pytestmark = pytest.mark.slow


def history(kernel: str, folder: Path) -> Path:
    # The cache keeps a build for each repository: naming a lasting one saves ten minutes next time.
    tree = Path(os.environ.get("BISECT_HISTORY", folder)) / kernel
    if not tree.exists():
        make_history(tree, kernel)
    return tree


def bisect(tree: Path, tag: str, *arguments: str) -> tuple[str, str]:
    """The steps and the conclusion of a search that must end at that tag."""
    done = subprocess.run([ROOT / "scripts/bisect", "good", "bad", *arguments], cwd=tree, text=True,
                          stdout=subprocess.PIPE, check=False)
    print(done.stdout)
    commit = subprocess.check_output(["git", "rev-parse", tag], cwd=tree, text=True)
    steps, conclusion = done.stdout.split("The first bad commit is ")
    assert done.returncode == 0 and conclusion.startswith(commit[:12])
    return steps, conclusion


def test_it_finds_a_mutant_past_a_commit_that_does_not_build(tmp_path):
    steps, conclusion = bisect(history("6.12", tmp_path), "culprit", "filter")
    assert "skip: does not build" in steps and " filter.running.gp0" in conclusion


def test_on_the_newest_kernel_it_finds_a_bug_of_the_mediated_vpmu_and_a_cost(tmp_path):
    tree = history("newest", tmp_path)
    steps, conclusion = bisect(tree, "culprit", "--param", "kvm_intel.enable_mediated_pmu=1",
                               "--path", "arch/x86/kvm/vmx")
    assert " mediated.filter.fixed0" in conclusion and "PIC" not in steps
    _, conclusion = bisect(tree, "costly", "--cost", "cost.operation.restart_idle")
    assert "There cost.operation.restart_idle is " in conclusion
