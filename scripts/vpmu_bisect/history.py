# SPDX-License-Identifier: GPL-2.0-only
"""Checks out and bisects the user's commits, in a repository of our own."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from vpmu_common import Error

_ONLY_SKIPPED_LEFT = 2  # an exit status of "git bisect"


def git_variables() -> list[str]:
    """GIT_DIR and its like would lead git back to the user's repository."""
    return [name for name in os.environ if name.startswith("GIT_")]


def private_environment() -> dict[str, str]:
    return {name: os.environ[name] for name in os.environ.keys() - git_variables()}


def ask_user_repository(*arguments: str, failure: str) -> str:
    done = subprocess.run(["git", *arguments], capture_output=True, text=True, check=False)
    if done.returncode:
        raise Error(f"{failure}\n{done.stderr}".strip())
    return done.stdout.strip()


def find_repository() -> Path:
    return Path(ask_user_repository("rev-parse", "--git-common-dir",
                                    failure="run this in a kernel's git tree")).resolve()


def resolve(revision: str) -> str:
    return ask_user_repository("rev-parse", "--verify", "--quiet", "--end-of-options",
                               f"{revision}^{{commit}}", failure=f"{revision} is not a commit here")


@dataclass(frozen=True)
class Progress:
    next_commit: str | None = None
    culprits: Sequence[str] = ()  # several, if skipped commits stand in the way


class History:
    """Borrows the objects of the user's repository, and never writes to it."""

    def __init__(self, repository: Path, tree: Path) -> None:
        self.tree = tree
        own = tree / ".git"
        own.mkdir(parents=True, exist_ok=True)
        # The index keeps the files' times, and so the last bisection's build.
        for entry in own.iterdir():
            if entry.is_dir():
                shutil.rmtree(entry)
            elif entry.name != "index":
                entry.unlink()
        self._git("init", "--quiet", "--template=")
        (own / "objects/info/alternates").write_text(f"{repository / 'objects'}\n")
        if (repository / "shallow").exists():
            shutil.copyfile(repository / "shallow", own / "shallow")

    def _try_git(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        environment = private_environment() | {"LC_ALL": "C", "GIT_CONFIG_GLOBAL": os.devnull}
        return subprocess.run(["git", *arguments], cwd=self.tree, env=environment, text=True,
                              errors="replace", capture_output=True, check=False)

    def _git(self, *arguments: str) -> str:
        done = self._try_git(*arguments)
        if done.returncode:
            raise Error(f"git {arguments[0]} failed:\n{done.stderr.strip()}")
        return done.stdout.strip()

    def describe(self, commit: str) -> str:
        """In the kernel's style for citing a commit."""
        return self._git("show", "--no-patch", "--abbrev=12", '--format=%h ("%s")', commit)

    def is_ancestor(self, commit: str, of: str) -> bool:
        return self._try_git("merge-base", "--is-ancestor", commit, of).returncode == 0

    def check_out(self, commit: str) -> None:
        self._git("read-tree", "--reset", "-u", commit)
        self._git("update-ref", "--no-deref", "HEAD", commit)
        self._git("clean", "-ffdxq")

    def start(self, good: str, bad: str, paths: Sequence[str]) -> Progress:
        return self._bisect("start", "--no-checkout", bad, good, "--", *paths)

    def mark(self, commit: str, verdict: str) -> Progress:
        return self._bisect(verdict, commit)

    def log(self) -> str:
        return self._git("bisect", "log")

    def _bisect(self, *arguments: str) -> Progress:
        done = self._try_git("bisect", *arguments)
        found = re.search(r"^([0-9a-f]{40,}) is the first .?bad.? commit", done.stdout, re.M)
        if found:
            return Progress(culprits=[found[1]])
        if done.returncode == _ONLY_SKIPPED_LEFT:
            return Progress(culprits=re.findall(r"^[0-9a-f]{40,}$", done.stdout, re.M))
        if done.returncode:
            raise Error(f"git bisect cannot go on:\n{(done.stdout + done.stderr).strip()}")
        return Progress(self._git("rev-parse", "BISECT_HEAD"))
