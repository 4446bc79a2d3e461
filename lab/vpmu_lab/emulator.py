# SPDX-License-Identifier: GPL-2.0-only
"""Builds QEMU with the lab's sources. One build tree serves every version of those sources."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from vpmu_common import write_atomically

from . import cache, debian
from .errors import LabError, UsageError

SOURCES = cache.LAB / "emulator"

_SERIES = "7.2"
_RELEASE = "7.2.22"
_PATCH = SOURCES / "qemu.patch"
_COMPILER = SOURCES / "cc"
_TARGET = "qemu-system-x86_64"
_FIRMWARE = ("bios-256k.bin", "linuxboot_dma.bin", "kvmvapic.bin")
_DEVICES = "CONFIG_I440FX=y\nCONFIG_SERIAL_ISA=y\n"
_CONFIGURE = [
    "--target-list=x86_64-softmmu", "--without-default-features", "--without-default-devices",
    "--with-devices-x86_64=lab", "--enable-tcg", "--enable-fdt=system", "--cxx=false",
    "--with-git-submodules=ignore", "--disable-werror", "--disable-debug-info", "--disable-docs",
    "--disable-install-blobs", "--disable-pie", "--disable-stack-protector",
    "--disable-qom-cast-debug", "--extra-ldflags=-no-pie", "--enable-trace-backends=nop",
]


def build() -> Path:
    """The emulator's binary. Any firmware of its own lies beside it."""
    name = _tree_name()

    def fill(result: Path) -> None:
        with cache.locked(name) as tree:
            first = not (tree / "configured").exists()
            cache.announce("building the emulator" + (" (once; a few minutes)" if first else ""))
            _compile(tree)
            shutil.copy(tree / "source/out" / _TARGET, result / _TARGET)
            # QEMU's own releases come with firmware. Debian's source leaves it to packages.
            for file in _FIRMWARE:
                with suppress(FileNotFoundError):
                    shutil.copy(tree / "source/pc-bios" / file, result)

    return cache.entry(f"emulator-{cache.key(name, *_our_files())}", fill) / _TARGET


def build_directory() -> Path:
    """Where QEMU's generated headers are; its source is the parent."""
    build()
    with cache.locked(_tree_name()) as tree:
        _compile(tree)
        return tree / "source/out"


def _compile(tree: Path) -> None:
    _prepare(tree)
    cache.run(["ninja", cache.jobs(), _TARGET], cwd=tree / "source/out")


def _our_files() -> list[Path]:
    return sorted(path for path in SOURCES.iterdir() if path.is_file())


def given_source() -> Path | None:
    """Returns the tree or tarball that $QEMU_SRC names, if it is set."""
    given = os.environ.get("QEMU_SRC")
    if not given:
        return None
    if not os.path.exists(given):
        raise UsageError(f"QEMU_SRC={given} does not exist")
    if os.path.isdir(given):
        _require_series(Path(given), given)
    return Path(given).resolve()


def _tree_name() -> str:
    source = given_source()
    identity = ["debian"]  # or the pinned release, which is the same version
    if source:
        files = sorted(source.rglob("*")) if source.is_dir() else [source]
        identity = [f"{path} {path.lstat().st_size} {path.lstat().st_mtime_ns}"
                    for path in files if ".git" not in path.parts]
    return f"qemu-{cache.key(*identity, *_CONFIGURE, _DEVICES, _COMPILER)}"


def _prepare(tree: Path) -> None:
    if (tree / "configured").exists():
        _update_sources(tree)
        return
    shutil.rmtree(tree, ignore_errors=True)
    tree.mkdir()
    source = tree / "source"
    _unpack(source)
    _update_sources(tree)
    (source / "configs/devices/x86_64-softmmu/lab.mak").write_text(_DEVICES)
    shutil.rmtree(source / "out", ignore_errors=True)
    (source / "out").mkdir()
    shutil.copy(_COMPILER, tree / "cc")
    cache.run(["../configure", f"--cc={tree}/cc", *_CONFIGURE], cwd=source / "out")
    _precompile_common_header(source / "out")
    (tree / "configured").touch()


def _precompile_common_header(out: Path) -> None:
    """Most of QEMU's files take less time to compile than the header that they all start with."""
    header = "../include/qemu/osdep.h"
    cache.run(["ninja", "config-poison.h"], cwd=out)
    typical = cache.run(["ninja", "-t", "commands", "-s", "libqemuutil.a.p/util_id.c.o"], cwd=out)
    compiler = shlex.split(typical.partition(" -MD ")[0])
    cache.run([*compiler, "-x", "c-header", header, "-o", f"{header}.gch"], cwd=out)


def _unpack(source: Path) -> None:
    given = given_source()
    if given and given.is_dir():
        shutil.copytree(given, source, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    elif given or not _unpack_from_debian(source):
        source.mkdir()
        cache.run(["tar", "-xf", given or cache.script("download", "qemu"), "-C", source,
                   "--strip-components=1", "--no-same-owner"])
    _require_series(source, given or source)


def _unpack_from_debian(source: Path) -> bool:
    if not debian.mirrors():
        return False
    scratch = source.with_name("apt")
    apt = debian.Apt(scratch, "deb-src", debian.DEBIAN_12)
    is_offered = bool(apt.versions("qemu"))
    if is_offered:
        apt.run("apt-get", "source", "qemu")
        next(scratch.glob("qemu-*/")).rename(source)
    else:
        cache.announce(f"no Debian mirror here has the source of QEMU {_SERIES}\n"
                       + apt.update_errors)
    shutil.rmtree(scratch)
    return is_offered


def _require_series(source: Path, origin: str | Path) -> None:
    version = source / "VERSION"
    if not version.is_file() or not version.read_text().startswith(f"{_SERIES}."):
        raise UsageError(f"{origin} is not the source of QEMU {_SERIES}")


def _update_sources(tree: Path) -> None:
    """Applies the checkout's patch and sources, and touches only the files that they change."""
    source, pristine = tree / "source", tree / "pristine"
    for name in re.findall(r"^\+\+\+ b/(\S+)", _PATCH.read_text(), re.MULTILINE):
        if not (pristine / name).exists():
            _copy_if_changed(source / name, pristine / name)

    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(pristine, scratch, dirs_exist_ok=True)
        _apply_patch(Path(scratch))
        for path in Path(scratch).rglob("*"):
            if path.is_file():
                _copy_if_changed(path, source / path.relative_to(scratch))
    for path in _our_files():
        _copy_if_changed(path, source / "target/i386/lab" / path.name)


def _apply_patch(directory: Path) -> None:
    try:
        cache.run(["patch", "-p1", "--silent", "--batch", "--no-backup-if-mismatch", "-i", _PATCH],
                  cwd=directory)
    except LabError as error:
        raise LabError(f"cannot patch this QEMU; the lab is written for {_RELEASE}, and early "
                       f"releases of {_SERIES} are too different\n{error}") from error


def _copy_if_changed(origin: Path, copy: Path) -> None:
    data = origin.read_bytes()
    if not copy.exists() or copy.read_bytes() != data:
        copy.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(copy, data)
