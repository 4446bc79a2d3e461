# SPDX-License-Identifier: GPL-2.0-only
"""Builds patched KVM modules for the small kernel, in a private copy of KVM's source."""

from __future__ import annotations

import fcntl
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from vpmu_common import Error, say
from vpmu_lab import cache

from .patches import Patch

KVM = "arch/x86/kvm"
COMMON_KVM = "virt/kvm"
MODULES = ("kvm.ko", "kvm-intel.ko", "kvm-amd.ko")


class BuildError(Error):
    """The patch does not apply, or does not compile."""


def diff_bytes(patch: Patch) -> bytes:
    return patch.diff.encode(errors="surrogateescape")


def apply_patch(patch: Patch, tree: Path, *options: str) -> None:
    # No fuzz, as a hunk that landed somewhere else would be a different bug.
    done = subprocess.run(["patch", "-p1", "--fuzz=0", "--force", *options], cwd=tree,
                          input=diff_bytes(patch), stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode:
        raise BuildError(f"{patch.name} does not apply to {KVM} and {COMMON_KVM}:\n"
                         + done.stdout.decode(errors="replace").rstrip())


class Builder:
    """
    Kbuild rebuilds an object whose path has changed, so every build happens in the one folder
    "work", under a lock. Each starts from "clean", a copy of that folder built with no patch.
    """

    def __init__(self, kernel: str | None) -> None:
        """With no kernel named, it is that of $LINUX, or else 6.12."""
        self.kernel = cache.script("small-kernel", **({"LINUX": kernel} if kernel else {}))
        built = ["Module.symvers", *(f"{KVM}/{name}" for name in MODULES)]
        key = cache.key(*((self.kernel / path).read_bytes() for path in built))
        self.cache = self.kernel.parent / f"mutants-{key}"
        self.work = self.cache / "work"
        self.clean = self.cache / "clean"

    def build(self, patches: Sequence[Patch]) -> Path:
        """Returns a folder of modules that have all the patches."""
        folder = self.cache / cache.key(*map(diff_bytes, patches))
        if folder.exists():
            return folder
        self.cache.mkdir(exist_ok=True)
        with (self.cache / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.exists():
                self.build_in_work(patches)
                self.publish(folder)
        return folder

    def build_in_work(self, patches: Sequence[Patch]) -> None:
        if not self.clean.exists():
            self.build_clean()
        shutil.rmtree(self.work, ignore_errors=True)
        shutil.copytree(self.clean, self.work)
        for patch in patches:
            apply_patch(patch, self.work)
        self.make()

    def build_clean(self) -> None:
        say("Building a private copy of KVM (once; about a minute)")
        shutil.rmtree(self.work, ignore_errors=True)
        for part in (KVM, COMMON_KVM):
            shutil.copytree(self.kernel / "source" / part, self.work / part)
        # Otherwise vmx/ and svm/ would include the headers of the pristine tree.
        makefile = self.work / KVM / "Makefile"
        makefile.write_text(makefile.read_text().replace(f"$(srctree)/{KVM}", "$(src)"))
        self.make()
        self.work.rename(self.clean)

    def make(self) -> None:
        done = subprocess.run(["make", "-s", cache.jobs(), "-C", str(self.kernel), "ARCH=x86",
                               f"M={self.work / KVM}", "modules"], env=cache.environment_without(),
                              capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise BuildError(f"KVM does not compile:\n{done.stderr.rstrip()}")

    def publish(self, folder: Path) -> None:
        partial = self.cache / "partial"
        partial.mkdir(exist_ok=True)
        for name in MODULES:
            shutil.copy(self.work / KVM / name, partial)
        partial.rename(folder)
