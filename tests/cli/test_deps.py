# SPDX-License-Identifier: GPL-2.0-only
"""scripts/deps, with stand-ins for the package tools."""

import os
from pathlib import Path

import pytest
from suite_runs import ROOT, Done, capture

ON_DEBIAN_12 = 'VERSION_ID="12"' in Path("/etc/os-release").read_text()


def deps(tools: Path, *groups: str, uid: int = 0, **variables: str) -> Done:
    """Only gcc is installed; what apt-get is asked lands in tools/apt.log."""
    for name, body in {"dpkg-query": "echo installed gcc; echo config-files make",
                       "apt-get": f'echo "$*" >>{tools}/apt.log', "id": f"echo {uid}"}.items():
        (tools / name).write_text(f"#!/bin/sh\n{body}\n")
        (tools / name).chmod(0o755)
    return capture(ROOT / "scripts" / "deps", *groups, start_new_session=True,
                   env={"PATH": f"{tools}:{os.environ['PATH']}", **variables})


@pytest.mark.skipif(not ON_DEBIAN_12, reason="it installs only on Debian 12")
def test_root_installs_just_what_is_missing(tmp_path: Path) -> None:
    assert deps(tmp_path, "build").returncode == 0
    asked = (tmp_path / "apt.log").read_text().splitlines()[-1].split()
    assert {"install", "make", "linux-source-6.12"} <= set(asked) and "gcc" not in asked


@pytest.mark.skipif(not ON_DEBIAN_12, reason="it installs only on Debian 12")
def test_a_user_who_cannot_be_asked_gets_the_command(tmp_path: Path) -> None:
    done = deps(tmp_path, "build", uid=1000)
    assert done.returncode == 2 and "sudo apt-get install" in done.stderr
    assert not (tmp_path / "apt.log").exists()


def test_deps_no_only_lists(tmp_path: Path) -> None:
    done = deps(tmp_path, "build", DEPS="no", LINUX="/some/tree")
    assert done.returncode == 0 and "libnuma-dev" in done.stderr
    assert "linux-source" not in done.stderr and not (tmp_path / "apt.log").exists()


def test_the_default_source_is_needed_when_it_is_named_too(tmp_path: Path) -> None:
    assert "linux-source-6.12" in deps(tmp_path, "build", DEPS="no", LINUX="6.12").stderr


def test_an_unknown_group_is_refused(tmp_path: Path) -> None:
    done = deps(tmp_path, "nothing")
    assert done.returncode == 2 and "'nothing'" in done.stderr
