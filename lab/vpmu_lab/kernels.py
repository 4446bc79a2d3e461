# SPDX-License-Identifier: GPL-2.0-only
"""Finds a kernel's image and KVM modules, in Debian's packages or a built tree, and its source."""

from __future__ import annotations

import lzma
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from . import cache, debian
from .errors import LabError, UsageError

# For each kernel, the Debian releases that have it, and its metapackage in each.
DEBIAN_KERNELS = {
    "6.1": {debian.DEBIAN_12: "linux-image-cloud-amd64"},
    "6.12": {debian.DEBIAN_12: "linux-image-6.12-cloud-amd64",
             debian.DEBIAN_13: "linux-image-cloud-amd64"},
    "newest": {debian.BACKPORTS: "linux-image-cloud-amd64"},
}
_PINNED_SERIES = "6.12"
_STABLE_VERSION = re.compile(r"\d+\.\d+\.\d+")

# Where a build leaves each module that the lab may load, in the order of loading.
_MODULES = {
    "irqbypass": "virt/lib/irqbypass.ko",
    "kvm": "arch/x86/kvm/kvm.ko",
    "kvm_intel": "arch/x86/kvm/kvm-intel.ko",
    "kvm_amd": "arch/x86/kvm/kvm-amd.ko",
}
_IMAGE = "arch/x86/boot/bzImage"


@dataclass(frozen=True)
class Kernel:
    image: Path
    modules: dict[str, Path]  # lacks those that are built in
    stock: bool  # one of Debian's, with its own modules
    vmlinux: Path | None  # Debian's packages have none
    built_in_info: Path  # what modinfo knows of the modules that are built in; it may not exist

    def qualify(self, parameter: str, vendor_module: str) -> str:
        """Puts before a bare NAME=VALUE the module that has it, if there is one."""
        name = parameter.partition("=")[0].replace("-", "_")
        if "." not in name:
            for module in "kvm", vendor_module, "kvm_intel", "kvm_amd":
                if self._has_parameter(module, name):
                    return f"{module}.{parameter}"
        return parameter

    def _has_parameter(self, module: str, name: str) -> bool:
        path, prefix = self.modules.get(module), ""
        if not path:
            path, prefix = self.built_in_info, f"{module}."
        return path.is_file() and os.fsencode(f"{prefix}parmtype={name}:") in path.read_bytes()


def find(name: str, replacements: Path | None = None) -> Kernel:
    if name == _PINNED_SERIES and not _debian_entry(name).is_dir() and not debian.mirrors():
        name = str(cache.script("small-kernel", LINUX=os.environ.get("LINUX") or "pinned"))
    is_from_debian = name in DEBIAN_KERNELS or (bool(_STABLE_VERSION.fullmatch(name))
                                                and not Path(name).exists())
    tree = _debian_tree(name) if is_from_debian else Path(name)
    if not (tree / _IMAGE).is_file():
        raise UsageError(f"the kernel is {', '.join(DEBIAN_KERNELS)}, a version such as 6.18.15 or "
                         f"a built tree, but there is no {tree / _IMAGE}")
    modules = {module: tree / path for module, path in _MODULES.items()
               if (tree / path).is_file() and not _is_built_in(tree, path)}
    if replacements is not None:
        modules = _replace(modules, replacements)
    return Kernel((tree / _IMAGE).absolute(), modules,
                  stock=is_from_debian and replacements is None,
                  vmlinux=tree / "vmlinux" if (tree / "vmlinux").is_file() else None,
                  built_in_info=tree / "modules.builtin.modinfo")


def debian_source(series: str) -> Path:
    """The source of the very version that find() gives. Never write to it."""
    binaries = _debian_tree(series)
    version = _package_version(binaries / _IMAGE)
    package = "linux-source-" + ".".join(re.findall(r"\d+", version)[:2])

    def fill(tree: Path) -> None:
        cache.announce(f"fetching the source of Debian's {version} kernel (once)")
        scratch = tree / "scratch"
        for release in DEBIAN_KERNELS[series]:
            apt = debian.Apt(scratch, "deb", release)
            if version in apt.versions(package):
                break
        else:
            raise LabError(f"Debian no longer offers {package} {version}; remove {binaries} "
                           "to move to its current kernel")
        apt.unpack(f"{package}={version}")
        cache.run(["tar", "-xf", scratch / f"usr/src/{package}.tar.xz", "-C", tree,
                   "--strip-components=1", "--no-same-owner"])
        shutil.rmtree(scratch)

    # make would misread the "~" or ":" of a version in a path.
    return cache.entry(f"debian-source-{cache.key(version)}", fill)


def _package_version(image: Path) -> str:
    """Debian puts it in the text that "uname -v" prints, which the image holds uncompressed."""
    version = re.search(rb" Debian (\d\S+) \(", image.read_bytes())
    if not version:
        raise LabError(f"{image} does not name its Debian version")
    return version[1].decode()


def _is_built_in(tree: Path, module_path: str) -> bool:
    """A tree may still hold a module from before it was reconfigured."""
    listing = tree / "modules.builtin"
    return listing.is_file() and f"kernel/{module_path}" in listing.read_text().split()


def _replace(modules: dict[str, Path], directory: Path) -> dict[str, Path]:
    given = {path.stem.replace("-", "_"): path for path in directory.glob("*.ko")}
    if not given.keys() & _MODULES.keys():
        raise UsageError(f"{directory} holds no KVM module (kvm.ko, kvm-intel.ko, kvm-amd.ko)")
    for module in given.keys() & _MODULES.keys() - modules.keys():
        raise UsageError(f"cannot replace {module}: it is not a module in this kernel")
    return {module: given.get(module, path) for module, path in modules.items()}


def _debian_entry(name: str) -> Path:
    return cache.root() / f"debian-linux-{name}"


def _debian_tree(name: str) -> Path:
    """The package's files, laid out like a built tree."""

    def fill(tree: Path) -> None:
        cache.announce(f"fetching Debian's {name} kernel (once)")
        scratch = tree / "scratch"
        find_package = _find_latest if name in DEBIAN_KERNELS else _find_version
        _unpack_packages(*find_package(name, scratch))
        _install(next(path for path in scratch.glob("**/vmlinuz*") if path.is_file()),
                 tree / _IMAGE)
        for path in _MODULES.values():
            for module in scratch.glob(f"**/kernel/{path}*"):
                _install(module, tree / path)
        shutil.rmtree(scratch)

    return cache.entry(_debian_entry(name).name, fill)


def _find_latest(series: str, scratch: Path) -> tuple[debian.Apt, str]:
    update_errors = []
    for release, metapackage in DEBIAN_KERNELS[series].items() if debian.mirrors() else ():
        apt = debian.Apt(scratch, "deb", release)
        if apt.versions(metapackage):
            return apt, _image_package(apt, metapackage)
        update_errors.append(apt.update_errors)
    raise LabError("\n".join([f"apt knows no Debian mirror that has the {series} kernel; give "
                              "--kernel a built tree, such as the one that scripts/small-kernel "
                              "prints", *filter(None, update_errors)]))


def _image_package(apt: debian.Apt, metapackage: str) -> str:
    package = re.search(r"Depends: (linux-image-\S+)", apt.run("apt-cache", "depends", metapackage))
    if not package:
        raise LabError(f"Debian's {metapackage} names no kernel")
    return package[1]


def _find_version(version: str, scratch: Path) -> tuple[debian.Apt, str]:
    offered: set[str] = set()
    update_errors = []
    for release in debian.RELEASES if debian.mirrors() else ():
        apt = debian.Apt(scratch, "deb", release)
        images = _bootable_images(apt)
        if version in images:
            return apt, images[version]
        offered |= images.keys()
        update_errors.append(apt.update_errors)
    if not offered:
        raise LabError("\n".join(["apt knows no Debian mirror that has kernels",
                                  *filter(None, update_errors)]))
    in_order = sorted(offered, key=lambda text: [int(part) for part in re.findall(r"\d+", text)])
    raise UsageError(f"no Debian mirror has Linux {version}; they have {', '.join(in_order)}")


def _bootable_images(apt: debian.Apt) -> dict[str, str]:
    """The packages, by Linux's version. A mirror may keep an image after its modules have gone."""
    found = apt.search(r"^linux-(image|modules)-[0-9]+\.[0-9]+\..*-cloud-amd64$")
    return {fields["Version"].partition("-")[0]: name for name, fields in found.items()
            if name.startswith("linux-image-")
            and found.keys() >= set(re.findall(r"linux-modules-[^\s,]+", fields["Depends"] or ""))}


def _unpack_packages(apt: debian.Apt, image_package: str) -> None:
    # Later kernels come in parts.
    parts = re.findall(r"Depends: (linux-(?:binary|modules)-\S+)",
                       apt.run("apt-cache", "depends", image_package))
    apt.unpack(image_package, *parts)


def _install(origin: Path, copy: Path) -> None:
    data = origin.read_bytes()
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_bytes(lzma.decompress(data) if origin.suffix == ".xz" else data)
