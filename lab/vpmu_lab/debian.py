# SPDX-License-Identifier: GPL-2.0-only
"""Downloads from this machine's Debian 12 mirrors, without root and leaving apt's state alone."""

from pathlib import Path

from . import cache
from .errors import LabError

_RELEASE = "bookworm"
BACKPORTS = "trixie-backports"  # of Debian 13, which follow the latest release of Linux


class Apt:
    """An apt with package lists of its own, of one kind: "deb" or "deb-src".

    It sees Debian 12, or else only the given suite.
    """

    def __init__(self, scratch: Path, kind: str, suite: str | None = None) -> None:
        self.scratch = scratch
        mirrors = _mirrors()
        if suite:
            mirrors = [f"{uri} {suite}" for uri, release in map(str.split, mirrors)
                       if release == _RELEASE]
        (scratch / "lists/partial").mkdir(parents=True)
        (scratch / "sources.list").write_text(
            "".join(f"{kind} {mirror} main\n" for mirror in mirrors))
        self.options = [
            f"-oDir::Etc::SourceList={scratch}/sources.list", "-oDir::Etc::SourceParts=-",
            f"-oDir::State::Lists={scratch}/lists", f"-oDir::Cache={scratch}",
            "-oAcquire::Languages=none", "-oAcquire::Retries=3",
        ]
        self.run("apt-get", "update", "--error-on=any")

    def run(self, tool: str, *arguments: str) -> str:
        return cache.run([tool, *self.options, *arguments], cwd=self.scratch)

    def unpack(self, *packages: str) -> None:
        """Puts the files of binary packages under the scratch directory."""
        self.run("apt-get", "download", *packages)
        for archive in list(self.scratch.glob("*.deb")):
            cache.run(["dpkg-deb", "-x", archive, self.scratch])


def _mirrors() -> list[str]:
    targets = cache.run(["apt-get", "indextargets", "--no-release-info", "--format",
                         "$(REPO_URI) $(RELEASE)", "Component: main"]).splitlines()
    suites = (_RELEASE, f"{_RELEASE}-updates", f"{_RELEASE}-security")
    mirrors = sorted({target for target in targets
                      if target.split()[-1] in suites and "debian" in target})
    if not mirrors:
        raise LabError(f"apt knows no mirror of Debian 12 ({_RELEASE}); set QEMU_SRC to the source "
                       "of QEMU 7.2, and give --kernel a built tree")
    return mirrors
