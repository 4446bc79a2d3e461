# SPDX-License-Identifier: GPL-2.0-only
"""Downloads from this machine's Debian mirrors, without root and leaving apt's state alone.

A mirror carries every current release, so any Debian reaches the packages of any other.
"""

import functools
import re
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from email import message_from_string
from email.message import Message
from pathlib import Path

from . import cache
from .errors import LabError

DEBIAN_12, DEBIAN_13 = "bookworm", "trixie"
BACKPORTS = f"{DEBIAN_13}-backports"  # which follow the latest release of Linux
RELEASES = DEBIAN_13, BACKPORTS, DEBIAN_12, f"{DEBIAN_12}-backports"


@dataclass(frozen=True)
class Mirror:
    uri: str
    is_security: bool
    trust: str  # how the host's own entry has its signatures checked, as fields of deb822

    def suites(self, release: str) -> list[str]:
        if release.endswith("-backports"):
            return [] if self.is_security else [release]
        return [f"{release}-security"] if self.is_security else [release, f"{release}-updates"]


class Apt:
    """An apt with package lists of its own, of one release and one kind: "deb" or "deb-src"."""

    def __init__(self, scratch: Path, kind: str, release: str) -> None:
        self.scratch = scratch
        self.update_errors = ""
        self._options = [*_private_state(scratch), "-oDir::Etc::SourceParts=-",
                         f"-oDir::Etc::SourceList={scratch}/lab.sources"]
        (scratch / "lab.sources").write_text("".join(
            f"Types: {kind}\nURIs: {mirror.uri}\nSuites: {suite}\nComponents: main\n"
            f"Architectures: amd64\n{mirror.trust}\n"
            for mirror in mirrors() for suite in mirror.suites(release)))
        try:
            self.run("apt-get", "update", "--error-on=any")
        except LabError as error:
            # One mirror may be down or partial. That matters only if no other has the package.
            self.update_errors = str(error)

    def run(self, tool: str, *arguments: str) -> str:
        return cache.run([tool, *self._options, *arguments], cwd=self.scratch)

    def versions(self, package: str) -> list[str]:
        return re.findall(r"^[^|]+\| *(\S+)", self.run("apt-cache", "madison", package), re.M)

    def search(self, regex: str) -> dict[str, Message]:
        """The control fields of each package whose name matches."""
        records = self.run("apt-cache", "search", "--names-only", "--full", regex).split("\n\n")
        return {fields["Package"]: fields for fields in map(message_from_string, records) if fields}

    def unpack(self, *packages: str) -> None:
        """Puts the files of binary packages under the scratch directory."""
        self.run("apt-get", "download", *packages)
        for archive in list(self.scratch.glob("*.deb")):
            cache.run(["dpkg-deb", "-x", archive, self.scratch])


@functools.cache
def mirrors() -> list[Mirror]:
    """Those of apt's sources whose own Release file says that they are Debian."""
    if not shutil.which("apt-get"):
        return []
    targets = _index_targets([])
    if not targets:  # apt has never fetched its lists, or they were cleaned away
        with tempfile.TemporaryDirectory() as scratch:
            options = _private_state(Path(scratch))
            with suppress(LabError):  # a third party's source may fail
                cache.run(["apt-get", *options, "update"])
            targets = _index_targets(options)
    found: dict[tuple[str, bool], Mirror] = {}
    for origin, component, release, uri, entry in targets:
        if origin == "Debian" and component == "main" and not uri.startswith("cdrom:"):
            is_security = release.endswith("-security")
            found.setdefault((uri, is_security), Mirror(uri, is_security, _trust(entry)))
    return list(found.values())


def _private_state(scratch: Path) -> list[str]:
    shutil.rmtree(scratch / "lists", ignore_errors=True)
    (scratch / "lists/partial").mkdir(parents=True)
    return [f"-oDir::State::Lists={scratch}/lists", f"-oDir::Cache={scratch}",
            "-oDir::Cache::pkgcache=", "-oAcquire::Languages=none", "-oAcquire::Retries=3"]


def _index_targets(options: list[str]) -> list[list[str]]:
    fields = "$(ORIGIN)\t$(COMPONENT)\t$(RELEASE)\t$(REPO_URI)\t$(SOURCESENTRY)"
    listing = cache.run(["apt-get", *options, "indextargets", "--format", fields,
                         "Created-By: Packages"])
    return [line.split("\t") for line in listing.splitlines()]


def _trust(entry: str) -> str:
    """The entry is FILE:N, which counts the lines of a .list and the stanzas of a .sources."""
    path, _, number = entry.rpartition(":")
    text = Path(path).read_text(errors="replace")
    if path.endswith(".sources"):
        stanzas = re.split(r"\n{2,}", re.sub(r"(?m)^#.*\n?", "", text).strip())
        fields = re.findall(r"(?im)^(?:signed-by|trusted):.*(?:\n[ \t].*)*",
                            stanzas[int(number) - 1])
    else:
        line = text.split("\n")[int(number) - 1].partition("#")[0]
        fields = [f"{name}: {value}"
                  for name, value in re.findall(r"[\[\s](signed-by|trusted)=([^\s\]]+)", line)]
    return "".join(f"{field}\n" for field in fields)
