# SPDX-License-Identifier: GPL-2.0-only
"""The build and the check of the layers, in a copy of the tree."""

import os
from pathlib import Path

import pytest
from suite_runs import capture, copy_checkout


@pytest.fixture
def tree(tmp_path: Path) -> Path:
    return copy_checkout(tmp_path)


def append(path: Path, text: str) -> None:
    path.write_text(path.read_text() + text)


def test_deleting_a_file_takes_its_tests_out_of_the_binary(tree: Path) -> None:
    assert capture("make", "-C", tree).returncode == 0
    assert "ring.middle" in capture(tree / "build/vpmu-check", "list").stdout
    (tree / "x86/ring.c").unlink()
    assert capture("make", "-C", tree).returncode == 0
    assert "ring.middle" not in capture(tree / "build/vpmu-check", "list").stdout


def test_the_version_names_the_commit_of_an_archive(tree: Path) -> None:
    (tree / ".commit").write_text("0123456789abcdef" * 2 + "01234567\n")
    assert capture("make", "-C", tree).returncode == 0
    assert capture(tree / "build/vpmu-check", "--version").stdout.endswith("+g0123456789ab\n")


def test_a_test_cannot_include_the_librarys_own_headers(tree: Path) -> None:
    append(tree / "x86/ring.c", '#include "util/array.h"\n')
    assert "util/array.h: No such file" in capture("make", "-C", tree).stderr


@pytest.mark.parametrize("path, text, complaint", [
    ("lib/case/trace.c", '#include "vm/pool.h"', "vm is not below case"),
    ("lib/case/bounds.c", '#include "vpmu/meter.h"', "vm is not below case"),
    ("include/vpmu/guest.h", '#include "vpmu/meter.h"', "these include each other"),
    ("lib/vm/pmi.c", "void run_plan(void); void *upward = run_plan;", "runner is not below vm"),
    ("x86/ring.c", '#include "../lib/util/buffer.h"', "tests see only include/"),
])
def test_lint_refuses_a_use_of_a_higher_layer(tree: Path, path: str, text: str,
                                              complaint: str) -> None:
    append(tree / path, text + "\n")
    # A change to a header rebuilds most objects, which is much quicker without optimisation.
    done = capture("make", "-C", tree, "CFLAGS=-O0", "lint-layers")
    assert done.returncode and complaint in done.stderr, done.stderr


def test_the_systems_kvm_headers_are_not_used(tree: Path) -> None:
    """Ubuntu 22.04's are of Linux 5.15. The compiler reads C_INCLUDE_PATH just before them."""
    for header in "linux/kvm.h", "linux/bits.h", "linux/stddef.h", "asm/kvm.h":
        (tree / "old" / header).parent.mkdir(parents=True, exist_ok=True)
        (tree / "old" / header).write_text("#error too old\n")
    users = ["lib/host/host", "lib/host/kvm", "lib/vm/machine"]
    for name in users:
        (tree / f"{name}.c").touch()
    done = capture("make", "-C", tree, *(f"build/obj/{name}.o" for name in users),
                   env={**os.environ, "C_INCLUDE_PATH": str(tree / "old")})
    assert done.returncode == 0, done.stderr
    assert done.stdout.count(" CC ") == len(users)


def test_make_says_why_the_binary_is_not_static(tree: Path) -> None:
    compiler = tree / "cc"
    compiler.write_text('#!/bin/sh\n[ "$1" != -print-file-name=libnuma.a ] || exec echo libnuma.a\n'
                        'exec cc "$@"\n')
    compiler.chmod(0o755)
    done = capture("make", "-C", tree, f"CC={compiler}")
    assert done.returncode == 0
    assert "build/vpmu-check is not static, since this system has no libnuma.a." in done.stderr
    assert "libnuma.so" in capture("ldd", tree / "build/vpmu-check").stdout

    (tree / "build/vpmu-check").unlink()
    asked_for = capture("make", "-C", tree, "STATIC=no")
    assert asked_for.returncode == 0 and "not static" not in asked_for.stderr
