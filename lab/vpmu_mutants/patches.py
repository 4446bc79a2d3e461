# SPDX-License-Identifier: GPL-2.0-only
"""Finds patches to KVM, and reads their headers."""

import fnmatch
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vpmu_common import Error
from vpmu_lab.cache import LAB

MUTANTS = LAB / "mutants"
FIXES = LAB / "fixes"
VENDORS = ("intel", "amd")
KERNELS = ("6.12", "newest")
# An intermittent mutant adds this parameter to kvm, and its bug occurs one time in that many.
RATE_PARAMETER = "one_in"
MAX_BYTES = 1 << 20


@dataclass(frozen=True)
class RunConfig:
    """The lab's CPU model and options for one run of the suite, and the cases to run."""

    cpu: str = ""
    options: tuple[str, ...] = ()
    cases: tuple[str, ...] = ()
    seed: int = 0  # if set, the run is a user's default run, without --strict and --intrusive


@dataclass(frozen=True)
class Patch:
    name: str
    summary: str
    vendors: tuple[str, ...]
    diff: str
    needs: RunConfig = RunConfig()  # for a bug that the usual run cannot show
    kernels: tuple[str, ...] = KERNELS
    area: str = ""  # its folder in lab/mutants, which is named after the cases that should catch it

    @property
    def is_intermittent(self) -> bool:
        return f"module_param({RATE_PARAMETER}," in self.diff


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


def patch_name(path: Path) -> str:
    """NAME.newest.patch is NAME.patch, rewritten for that kernel."""
    return path.stem.removesuffix(".newest")


def read_patch(path: Path) -> Patch:
    text = read_text(path)
    start = re.search(r"^--- .*\n\+\+\+ ", text, re.MULTILINE)
    if not start:
        raise Error(f"{path} holds no unified diff")
    header = text[:start.start()]
    subject = re.sub(r"^\[.*?\] ", "", header_field(header, "Subject"))
    needs = RunConfig(header_field(header, "CPU"), tuple(header_field(header, "Lab").split()),
                      tuple(header_field(header, "Cases").split()))
    return Patch(name=patch_name(path), summary=header_field(header, "Bug") or subject,
                 vendors=choices(path, header, "Vendors", VENDORS), diff=text[start.start():],
                 needs=needs, kernels=choices(path, header, "Kernels", KERNELS),
                 area=path.parent.name if path.parent.parent == MUTANTS else "")


def find_patches(word: str, ours: Sequence[Path], kernel: str) -> dict[Path, Patch]:
    """Returns those of our patches whose names match the word, or else the file of that name."""
    paths = [path for path in ours if fnmatch.fnmatchcase(patch_name(path), word)]
    if not paths and not Path(word).exists():
        raise Error(f"{word!r} is not a file, and matches no patch that 'list' shows")
    found = {path.resolve(): read_patch(path) for path in paths or [Path(word)]}
    fitting = {path: patch for path, patch in found.items() if kernel in patch.kernels}
    if not fitting:
        other = next(iter(found.values())).kernels[0]
        raise Error(f"{word!r} is not for the {kernel} kernel; try --kernel {other}")
    return fitting


def select(words: Sequence[str], folder: Path, kernel: str = KERNELS[0]) -> list[Patch]:
    """Each word is a name in the folder, a glob of names or a file. No words means all."""
    ours = sorted(folder.rglob("*.patch"), key=lambda path: path.name)
    paths: dict[str, Path] = {}
    chosen: dict[str, Patch] = {}
    for word in words or ["*"]:
        for path, patch in find_patches(word, ours, kernel).items():
            if paths.setdefault(patch.name, path) != path:
                raise Error(f"{paths[patch.name]} and {path} have the same name; rename one")
            chosen[patch.name] = patch
    return list(chosen.values())
