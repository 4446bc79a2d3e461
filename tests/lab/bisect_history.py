#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Make a history to bisect: bisect_history.py DIR [6.12|newest]

The tag "good" is that kernel's source. Of the 20 commits up to "bad", "culprit" is a mutant that
breaks cases, "costly" is one that only costs, and "unbuildable", which the next commit mends, lies
where a bisection has to meet it. On the newest kernel the culprit is in the mediated vPMU.
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MUTANTS = ROOT / "lab/mutants"
CULPRITS = {"6.12": ("filter/filter-misses-running",
                     "KVM: x86/pmu: Simplify setting the event filter"),
            "newest": ("mediated/mediated-denied-fixed-runs",
                       "KVM: VMX: Simplify the fixed control")}
LENGTH, CULPRIT, UNBUILDABLE, COSTLY = 20, 14, 10, 5
HARMLESS = ["arch/x86/kvm/pmu.c", "arch/x86/kvm/vmx/pmu_intel.c", "arch/x86/kvm/svm/pmu.c",
            "arch/x86/events/probe.c"]
BREAKS = "arch/x86/kvm/i8259.c"


def make_history(repository: Path, kernel: str = "6.12") -> None:
    """Works on the index alone, which spares a copy of the tree."""
    source = subprocess.check_output([ROOT / "scripts/linux-source"], text=True,
                                     env=os.environ | {"LINUX": kernel}).strip()
    mutant, subject = CULPRITS[kernel]
    identity = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in
                {"NAME": "test", "EMAIL": "test@invalid", "DATE": "2025-01-01T00:00Z"}.items()}

    def git(*arguments, data: bytes = b"") -> bytes:
        return subprocess.check_output(["git", "-C", repository, *arguments], input=data,
                                       env=os.environ | identity)

    def write(path: str, content: bytes) -> None:
        blob = git("hash-object", "-w", "--stdin", data=content).decode().strip()
        git("update-index", "--cacheinfo", f"100644,{blob},{path}")

    def commit(subject: str, tag: str = "") -> None:
        git("commit", "--quiet", "--no-verify", "--no-gpg-sign", "-m", subject)
        if tag:
            git("tag", tag)

    repository.mkdir(parents=True)
    git("init", "--quiet")
    git("config", "gc.auto", "0")
    git("config", "core.looseCompression", "1")
    git(f"--work-tree={source}", "add", "--force", "--all")
    commit(f"Debian's {kernel} kernel", "good")
    for number in range(1, LENGTH + 1):
        path = HARMLESS[number % len(HARMLESS)]
        if number == CULPRIT:
            git("apply", "--cached", MUTANTS / f"{mutant}.patch")
            commit(subject, "culprit")
        elif number == COSTLY:
            git("apply", "--cached", MUTANTS / "cost/event-never-reused.patch")
            commit("KVM: x86/pmu: Simplify restarting a counter", "costly")
        elif number == UNBUILDABLE:
            write(BREAKS, git("show", f":{BREAKS}") + b"#error unfinished\n")
            commit("KVM: x86: Start reworking the PIC", "unbuildable")
        elif number == UNBUILDABLE + 1:
            write(BREAKS, git("show", f"good:{BREAKS}"))
            commit("KVM: x86: Fix the build")
        else:
            write(path, git("show", f":{path}") + f"/* Comment {number}. */\n".encode())
            commit(f"Add comment {number}", "bad" if number == LENGTH else "")


if __name__ == "__main__":
    sys.exit(make_history(Path(sys.argv[1]), *sys.argv[2:]) if len(sys.argv) in (2, 3) else __doc__)
