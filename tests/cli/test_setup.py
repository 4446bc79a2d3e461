# SPDX-License-Identifier: GPL-2.0-only
"""scripts/deps, linux-source and download, on hosts made of stand-ins for their package tools."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path
from typing import Iterator

import pytest
from loopback_http import Server, serving
from suite_runs import ROOT, Done, capture

PINNED = "linux-6.12.1.tar.xz"
DEBIAN_13 = "linux-source-6.12 linux-source-6.19"
UBUNTU_24_04 = "linux-source-6.8.0"
UBUNTU_25_04 = "linux-source-6.8.0 linux-source-6.14.0"


def write_linux(tarball: Path, series: str) -> Path:
    tree = tarball.parent / "linux"
    (tree / "tools/testing/selftests/kvm").mkdir(parents=True)
    (tree / "Makefile").write_text("VERSION = {}\nPATCHLEVEL = {}\n".format(*series.split(".")))
    subprocess.check_call(["tar", "-caf", tarball, "-C", tarball.parent, "linux"])
    shutil.rmtree(tree)
    return tarball


class Host:
    """A copy of the scripts with its own /usr/src, cache and pins. It starts with no tool."""

    def __init__(self, folder: Path, server: Server) -> None:
        self.folder, self.server = folder, server
        self.usr_src, self.tools = folder / "src", folder / "tools"
        self.download = folder / "cache/downloads" / PINNED
        for made in self.usr_src, self.tools, folder / "scripts":
            made.mkdir()
        shutil.copytree(ROOT / "packages", folder / "packages")
        for name in "common.sh", "deps", "download", "linux-source":
            copy = Path(shutil.copy(ROOT / "scripts" / name, folder / "scripts"))
            copy.write_text(copy.read_text().replace("/usr/src", str(self.usr_src)))
        self.hash = hashlib.sha256(
            write_linux(server.folder / PINNED, "6.12").read_bytes()).hexdigest()
        (folder / "packages/pinned").write_text(f"linux {self.hash} {server.url}/{PINNED}\n")
        for name in "dpkg-query", "apt-get", "apt-cache", "dnf", "rpm":
            self.tool(name, "exit 1")
        self.tool("id", "echo 0")

    def tool(self, name: str, body: str) -> None:
        (self.tools / name).write_text(f"#!/bin/sh\n{body}\n")
        (self.tools / name).chmod(0o755)

    def use_apt(self, sources: str, has_lists: bool = True) -> None:
        """Only gcc is installed."""
        self.tool("dpkg-query",
                  "printf '%s\\n' 'installed dpkg' 'installed gcc' 'config-files make'")
        self.tool("apt-get", f'echo "$*" >>{self.folder}/asked')
        self.tool("apt-cache", f"{'true' if has_lists else f'test -e {self.folder}/asked'} && "
                               f"printf '%s\\n' {sources}; true")

    def use_dnf(self, kernel: str) -> None:
        self.tool("rpm", '[ "$4" = gcc ]')
        self.tool("dnf", f'echo "$*" >>{self.folder}/asked; case $2 in repoquery) echo {kernel};; '
                         f"download) cp {self.folder}/kernel-*.src.rpm .;; esac")

    def asked(self) -> set[str]:
        log = self.folder / "asked"
        return set(log.read_text().splitlines()[-1].split()) if log.exists() else set()

    def run(self, script: str, *arguments: str, **variables: str) -> Done:
        return capture(self.folder / "scripts" / script, *arguments, start_new_session=True, env={
            "PATH": f"{self.tools}:{os.environ['PATH']}",
            "VPMU_CHECK_CACHE": str(self.folder / "cache"), **variables})

    def series(self, **variables: str) -> str:
        done = self.run("linux-source", "6.12", **variables)
        assert done.returncode == 0, done.stderr
        return ".".join(Path(done.stdout.strip(), "Makefile").read_text().split()[2::3])


@pytest.fixture
def host(tmp_path: Path) -> Iterator[Host]:
    with serving(tmp_path / "served") as server:
        yield Host(tmp_path, server)


@pytest.mark.parametrize("has_lists", [True, False])
@pytest.mark.parametrize("offered, installed", [(DEBIAN_13, {"linux-source-6.12"}),
                                                (UBUNTU_24_04, set()),
                                                (UBUNTU_25_04, {"linux-source-6.14.0"})])
def test_apt_installs_just_what_is_missing(host: Host, offered: str, installed: set[str],
                                           has_lists: bool) -> None:
    host.use_apt(offered, has_lists)
    assert host.run("deps", "build").returncode == 0
    assert {"install", "make", "libnuma-dev"} <= host.asked() and "gcc" not in host.asked()
    assert {name for name in host.asked() if name.startswith("linux-source")} == installed


def test_dnf_installs_by_its_own_names(host: Host) -> None:
    host.use_dnf("6.17.1")
    assert host.run("deps", "build", "lab").returncode == 0
    assert {"install", "make", "numactl-devel", "glib2-devel"} <= host.asked()
    assert not {"gcc", "-", "libnuma-dev", "dpkg-dev"} & host.asked()


def refuse(host: Host, manager: str, name: str) -> Path:
    """The tool installs nothing when asked for that package. Returns the list of what it did."""
    host.use_dnf("6.17.1") if manager == "dnf" else host.use_apt(DEBIAN_13)
    host.tool(manager, f'case " $* " in *" {name} "*) echo No match for {name}; exit 1;; esac\n'
                       f'echo "$*" >>{host.folder}/installed')
    return host.folder / "installed"


@pytest.mark.parametrize("manager", ["apt-get", "dnf"])
def test_a_missing_optional_package_stops_nothing_else(host: Host, manager: str) -> None:
    installed = refuse(host, manager, "clustershell")
    done = host.run("deps", "test")
    assert done.returncode == 0 and "No match for clustershell" in done.stderr
    assert done.stderr.count("Going on without") == 1 and "without clustershell" in done.stderr
    assert {"python3-pytest", "chromium", "gdb"} <= set(installed.read_text().split())

    refuse(host, manager, "python3-pytest")
    assert host.run("deps", "test").returncode == 2


def test_ubuntus_stub_for_a_snap_is_not_installed(host: Host) -> None:
    host.use_apt(UBUNTU_24_04)
    host.tool("apt-cache", '[ "$*" != "policy chromium" ] || echo "  Candidate: (none)"')
    done = host.run("deps", "test")
    assert done.returncode == 0 and "Going on without chromium." in done.stderr
    assert "gdb" in host.asked() and "chromium" not in host.asked()


def test_a_user_who_lacks_only_optional_packages_goes_on(host: Host) -> None:
    host.use_dnf("6.17.1")
    host.tool("rpm", '[ "$4" != gdb ]')
    host.tool("id", "echo 1000")
    done = host.run("deps", "test")
    assert done.returncode == 0 and "without gdb" in done.stderr and not host.asked()


def test_a_failed_installation_shows_why(host: Host) -> None:
    host.tool("dnf", "echo No match for meson; exit 1")
    done = host.run("deps", "lab")
    assert done.returncode == 2 and "No match for meson" in done.stderr and "CRB" in done.stderr


@pytest.mark.parametrize("manager", ["apt-get", "dnf"])
def test_a_user_who_cannot_be_asked_gets_the_command(host: Host, manager: str) -> None:
    host.use_dnf("6.17.1") if manager == "dnf" else host.use_apt(DEBIAN_13)
    host.tool("id", "echo 1000")
    done = host.run("deps", "build")
    assert done.returncode == 2 and f"sudo {manager} install" in done.stderr and not host.asked()


@pytest.mark.parametrize("linux, needs_source", [("", True), ("6.12", True), ("/a/tree", False)])
def test_deps_no_only_lists(host: Host, linux: str, needs_source: bool) -> None:
    host.use_apt(DEBIAN_13)
    done = host.run("deps", "build", DEPS="no", LINUX=linux)
    assert done.returncode == 0 and "libnuma-dev" in done.stderr and not host.asked()
    assert ("linux-source-6.12" in done.stderr) == needs_source


def test_an_unknown_group_is_refused(host: Host) -> None:
    done = host.run("deps", "nothing")
    assert done.returncode == 2 and "'nothing'" in done.stderr


def test_every_package_has_a_column_for_each_tool() -> None:
    for listing in (ROOT / "packages").glob("*.txt"):
        assert {len(line.removesuffix("\toptional").split())
                for line in listing.read_text().splitlines()
                if not line.startswith("#")} == {2}, listing


def test_the_distributions_source_comes_first_if_it_is_new_enough(host: Host) -> None:
    host.use_apt(UBUNTU_25_04)
    write_linux(host.usr_src / "linux-source-6.8.0.tar.gz", "6.8")
    assert "install linux-source-6.14.0" in host.run("linux-source").stderr
    write_linux(host.usr_src / "linux-source-6.14.0.tar.gz", "6.14")
    assert host.series() == "6.14" and not host.server.requests
    assert host.series(LINUX="pinned") == "6.12"


def test_an_older_distribution_downloads_the_pinned_release_once(host: Host) -> None:
    host.use_apt(UBUNTU_24_04)
    write_linux(host.usr_src / "linux-source-6.8.0.tar.gz", "6.8")
    assert (host.series(), host.series()) == ("6.12", "6.12")
    assert host.server.requests == [f"/{PINNED}"]


@pytest.mark.parametrize("kernel, has_source, series", [("6.17.1", True, "6.17"),
                                                        ("6.17.1", False, "6.12"),
                                                        ("5.14.0", True, "6.12")])
def test_dnf_gives_its_source_package_if_it_can(host: Host, kernel: str, has_source: bool,
                                                series: str) -> None:
    host.use_dnf(kernel)
    if has_source:
        write_linux(host.folder / "linux-6.17.1.tar.xz", "6.17")
        (host.folder / "kernel.spec").write_text(
            "Name: kernel\nVersion: 1\nRelease: 1\nSummary: -\nLicense: -\n"
            "Source: linux-6.17.1.tar.xz\n%description\n")
        subprocess.check_call(["rpmbuild", "--quiet", "-bs", "kernel.spec", "-D_topdir .",
                               f"-D_sourcedir {host.folder}", f"-D_srcrpmdir {host.folder}"],
                              cwd=host.folder)
    assert host.series() == series
    host.tool("dnf", f"touch {host.folder}/asked-again")
    assert host.series() == series and not (host.folder / "asked-again").exists()


@pytest.mark.parametrize("mishap, cause", [("wrong", "is not the pinned release"),
                                           ("cut", "curl: (18)"), ("missing", "404"),
                                           ("offline", "curl: (7)")])
def test_a_bad_download_leaves_nothing_and_says_what_to_do(host: Host, mishap: str,
                                                           cause: str) -> None:
    served = host.server.folder / PINNED
    release = served.read_bytes()
    host.server.cuts_transfers = mishap == "cut"
    if mishap == "wrong":
        write_linux(served, "6.13")
    elif mishap == "missing":
        served.unlink()
    elif mishap == "offline":
        host.server.socket.shutdown(2)  # it keeps the port, and refuses
    done = host.run("linux-source")
    assert (done.returncode, done.stdout) == (2, "")
    for part in cause, f"{host.server.url}/{PINNED}", host.hash, f" {host.download}\n":
        assert part in done.stderr
    assert {path.suffix for path in (host.folder / "cache").rglob("*")
            if path.name != "downloads"} == {".lock"}

    host.download.write_bytes(release)
    assert host.series() == "6.12"


def test_a_wrong_file_put_there_by_hand_is_refused_and_kept(host: Host) -> None:
    host.download.parent.mkdir(parents=True)
    write_linux(host.download, "6.13")
    done = host.run("linux-source")
    assert done.returncode == 2 and "replace or remove it" in done.stderr and host.download.exists()


def test_a_mirror_stands_in_for_the_pinned_address(host: Host) -> None:
    (host.server.folder / "ours").mkdir()
    (host.server.folder / PINNED).rename(host.server.folder / "ours" / PINNED)
    assert host.series(VPMU_CHECK_MIRROR=f"{host.server.url}/ours/") == "6.12"
