# SPDX-License-Identifier: GPL-2.0-only
"""Find patches to KVM, and read their headers."""

import fnmatch
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import ROOT, Error

MUTANTS = ROOT / "lab" / "mutants"
FIXES = ROOT / "lab" / "fixes"
VENDORS = ("intel", "amd")
KERNELS = ("6.12", "newest")
MAX_BYTES = 1 << 20


@dataclass(frozen=True)
class Setup:
    """Where the suite runs, and which of it."""

    cpu: str = ""
    options: tuple[str, ...] = ()
    cases: tuple[str, ...] = ()


@dataclass(frozen=True)
class Patch:
    name: str
    summary: str
    vendors: tuple[str, ...]
    diff: str
    needs: Setup = Setup()  # for a bug that the usual run cannot show
    kernels: tuple[str, ...] = KERNELS


def header_field(header: str, name: str) -> str:
    """As in a mail header, an indented line continues the one before."""
    match = re.search(rf"^{name}:(.*(?:\n[ \t]+\S.*)*)", header, re.MULTILINE | re.IGNORECASE)
    return " ".join(match[1].split()) if match else ""


def choices(path: Path, header: str, name: str, allowed: tuple[str, ...]) -> tuple[str, ...]:
    """A field that lists some of @allowed. Left out, it means them all."""
    words = header_field(header, name).lower().replace(",", " ").split()
    for word in words:
        if word not in allowed:
            raise Error(f"{path}: {name} takes {' or '.join(allowed)}, not {word!r}")
    return tuple(words) or allowed


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror}") from error
    if len(text) > MAX_BYTES:
        raise Error(f"{path} is larger than the {MAX_BYTES >> 20} MiB that a patch may be")
    return text if text.endswith("\n") else text + "\n"


def read_patch(path: Path) -> Patch:
    text = read_text(path)
    start = re.search(r"^--- .*\n\+\+\+ ", text, re.MULTILINE)
    if not start:
        raise Error(f"{path} holds no unified diff")
    header = text[:start.start()]
    subject = re.sub(r"^\[.*?\] ", "", header_field(header, "Subject"))
    needs = Setup(header_field(header, "CPU"), tuple(header_field(header, "Lab").split()),
                  tuple(header_field(header, "Cases").split()))
    return Patch(name=path.stem, summary=header_field(header, "Bug") or subject,
                 vendors=choices(path, header, "Vendors", VENDORS), diff=text[start.start():],
                 needs=needs, kernels=choices(path, header, "Kernels", KERNELS))


def find_paths(word: str, folder: Path) -> list[Path]:
    known = sorted(folder.glob("*.patch"))
    paths = [path for path in known if fnmatch.fnmatchcase(path.stem, word)]
    if paths:
        return paths
    if Path(word).exists():
        return [Path(word)]
    raise Error(f"{word!r} is not a file, and matches nothing in {folder}")


def select(words: Sequence[str], folder: Path) -> list[Patch]:
    """Each word is a name in the folder, a glob of names or a file. No words means all."""
    paths = [path.resolve() for word in words or ["*"] for path in find_paths(word, folder)]
    chosen: dict[str, Path] = {}
    for path in paths:
        if chosen.setdefault(path.stem, path) != path:
            raise Error(f"{chosen[path.stem]} and {path} have the same name; rename one")
    return [read_patch(path) for path in chosen.values()]
