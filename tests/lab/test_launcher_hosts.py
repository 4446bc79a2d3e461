# SPDX-License-Identifier: GPL-2.0-only
"""Where the lab gets its parts, on hosts with other apt sources or with none."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Iterator, NamedTuple

import pytest
from loopback_http import Server, serving
from suite_runs import BINARY, LAB, ROOT, Done, capture, cases, copy_checkout, lab_result

FIND_KERNEL = "print(kernels.find('6.12').image.read_text())"


class Package(NamedTuple):
    name: str
    version: str = "1"
    depends: str = "kmod"
    kernel: str = ""  # the text of its image


def latest(metapackage: str, kernel: str) -> list[Package]:
    return [Package(metapackage, depends="linux-image-1"), Package("linux-image-1", kernel=kernel)]


def publish(root: Path, suite: str, origin: str, packages: list[Package]) -> None:
    """An unsigned repository."""
    index = root / "dists" / suite / "main/binary-amd64/Packages"
    index.parent.mkdir(parents=True)
    pool = root / f"pool-{suite}"
    for package in packages:
        stage = pool / package.name
        for folder in "DEBIAN", "boot":
            (stage / folder).mkdir(parents=True)
        (stage / "DEBIAN/control").write_text(
            f"Package: {package.name}\nVersion: {package.version}\nArchitecture: amd64\n"
            f"Depends: {package.depends}\nMaintainer: -\nDescription: -\n")
        (stage / "boot/vmlinuz").write_text(package.kernel)
        subprocess.check_output(["dpkg-deb", "--build", stage])
    index.write_text(capture("dpkg-scanpackages", pool.name, cwd=root).stdout)
    (index.parents[2] / "Release").write_text(
        f"Origin: {origin}\nSuite: {suite}\nComponents: main\nArchitectures: amd64\n"
        f"Date: Sat, 01 Jan 2000 00:00:00 UTC\nSHA256:\n "
        f"{hashlib.sha256(index.read_bytes()).hexdigest()} {index.stat().st_size} "
        "main/binary-amd64/Packages\n")


def apt_environment(folder: Path, name: str, sources: str) -> dict[str, str]:
    """For a host that has only these sources, and has not fetched their lists."""
    for made in "parts", "lists/partial":
        (folder / made).mkdir(parents=True)
    (folder / "parts" / name).write_text(sources)
    (folder / "apt.conf").write_text(
        f'Dir::Etc {{ SourceList "/dev/null"; SourceParts "{folder}/parts"; Parts "/dev/null"; }};'
        f'Dir::State::Lists "{folder}/lists"; Dir::Cache "{folder}";\n')
    return {"PATH": os.environ["PATH"], "APT_CONFIG": str(folder / "apt.conf"),
            "VPMU_CHECK_CACHE": str(folder / "cache"), "VPMU_CHECK_MIRROR": "file:///nowhere"}


def launcher(code: str, environment: dict[str, str]) -> Done:
    return capture(sys.executable, "-c", f"from vpmu_lab import *\nfrom vpmu_lab import cli, "
                   f"debian, emulator, kernels, qemu\n{code}",
                   env=environment | {"PYTHONPATH": str(ROOT / "lab")})


@pytest.fixture(scope="module")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    folder = tmp_path_factory.mktemp("served")
    of_12 = "linux-image-6.12-cloud-amd64"
    for suite in "oldstable", "bookworm":
        publish(folder / "mirror", suite, "Debian", latest(of_12, "of Debian 12"))
    publish(folder / "mirror", "trixie-backports", "Debian", [
        Package("linux-image-6.18.9+deb13-cloud-amd64", "6.18.9-1~bpo13+1", kernel="nine"),
        Package("linux-image-6.18.15+deb13-cloud-amd64", "6.18.15-1~bpo13+1", kernel="fifteen"),
        Package("linux-image-7.0.4+deb13-cloud-amd64", "7.0.4-1~bpo13+1",
                depends="linux-modules-7.0.4+deb13-cloud-amd64 (= 7.0.4-1~bpo13+1)")])
    publish(folder / "only13", "trixie", "Debian",
            latest("linux-image-cloud-amd64", "of Debian 13"))
    publish(folder / "vendor/debian", "bookworm", "Vendor", latest(of_12, "other"))
    publish(folder / "ubuntu", "noble", "Ubuntu", latest("other", ""))
    with serving(folder) as serving_server:
        yield serving_server


@pytest.mark.parametrize("has_lists", [True, False])
@pytest.mark.parametrize("name, sources, kernel", [
    ("a.list", "deb [trusted=yes] URL/vendor/debian bookworm main\n"
               "deb [signed-by=/dev/null] URL/gone/debian bookworm main\n"
               "# deb URL/old bookworm main\n"
               "deb [ arch=amd64 trusted=yes ] URL/mirror oldstable main\n", "of Debian 12"),
    ("a.sources", "# Ours\n\nTypes: deb\nURIs: URL/ubuntu\nSuites: noble\nComponents: main\n"
                  "Enabled: no\n\n\nTypes: deb\nURIs: URL/only13\n# A remark\nSuites: trixie\n"
                  "Components: main\nTrusted: yes\n", "of Debian 13"),
], ids=["oldstable", "trixie"])
def test_the_kernel_comes_from_the_hosts_own_debian_mirror(
        server: Server, tmp_path: Path, name: str, sources: str, kernel: str,
        has_lists: bool) -> None:
    environment = apt_environment(tmp_path, name, sources.replace("URL", server.url))
    if has_lists:
        capture("apt-get", "update", env=environment)
    done = launcher(FIND_KERNEL, environment)
    assert done.stdout == f"{kernel}\n", done.stderr
    assert any((tmp_path / "lists").glob("*Release")) == has_lists


def test_any_version_that_the_mirror_has_whole_can_be_named(server: Server, tmp_path: Path) -> None:
    environment = apt_environment(tmp_path, "a.list",
                                  f"deb [trusted=yes] {server.url}/mirror bookworm main\n")
    assert launcher(FIND_KERNEL.replace("6.12", "6.18.9"), environment).stdout == "nine\n"
    refused = capture(LAB, "exec", "--kernel", "7.0.4", "--", "true", env=environment)
    assert refused.returncode == 2 and refused.stderr.endswith("they have 6.18.9, 6.18.15\n")


@pytest.mark.parametrize("name, entry, trust", [
    ("a.list", "deb [signed-by=/a.gpg,/b.gpg] http://host/ x main", "signed-by: /a.gpg,/b.gpg\n"),
    ("a.sources", "Types: deb\nSigned-By:\n BEGIN\n .\n END\nSuites: x\n",
     "Signed-By:\n BEGIN\n .\n END\n"),
])
def test_a_mirrors_own_keys_are_kept(tmp_path: Path, name: str, entry: str, trust: str) -> None:
    (tmp_path / name).write_text(entry)
    assert launcher(f"print(debian._trust('{tmp_path / name}:1'), end='')", {}).stdout == trust


def test_elsewhere_it_asks_for_the_pinned_releases(server: Server, tmp_path: Path) -> None:
    environment = apt_environment(tmp_path, "a.list",
                                  f"deb [trusted=yes] {server.url}/ubuntu noble main\n")
    build = capture(LAB, "build", env=environment)
    assert build.returncode == 5 and f"{tmp_path}/cache/downloads/qemu-7.2." in build.stderr
    assert f"{tmp_path}/cache/downloads/linux-6.12." in launcher(FIND_KERNEL, environment).stderr
    old = capture(LAB, "exec", "--kernel", "6.1", "--", "true", env=environment)
    assert old.returncode == 5 and "no Debian mirror that has the 6.1 kernel" in old.stderr


def test_elsewhere_it_runs_on_the_small_kernel_and_qemus_own_firmware(tmp_path: Path) -> None:
    """This host's sources and firmware stand in for those of the pinned releases."""
    shutil.copy(capture(LAB, "build").stdout.strip(), tmp_path / "qemu")
    done = launcher(f"""
import pathlib, shutil, sys
here = pathlib.Path({str(tmp_path)!r})
for name in emulator._FIRMWARE:
    shutil.copy(next(path for folder in qemu._FIRMWARE for path in pathlib.Path(folder).glob(name)),
                here)
qemu._FIRMWARE, emulator.build = (), lambda: here / "qemu"
debian.mirrors, kernels._debian_entry = list, lambda series: here / "absent"
sys.exit(cli.main(["exec", "--", "uname -r; vpmu-check run count.branches.gp0"]))
""", os.environ | {"LINUX": "6.12"})
    assert done.returncode == 0 and "Verdict: PASS. 1 passed" in done.stdout, done.stderr
    assert "cloud" not in done.stdout.split()[0]


def test_a_binary_with_shared_libraries_runs_there(tmp_path: Path) -> None:
    tree = copy_checkout(tmp_path)
    assert "with shared libraries" in capture("make", "-C", tree, "STATIC=no").stdout
    binary = tree / BINARY.relative_to(ROOT)
    assert "libjansson" in capture("ldd", binary).stdout
    assert cases(lab_result(f"--binary {binary}", "count.instructions", "overflow.pmi"), "pass")
