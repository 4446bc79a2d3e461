# SPDX-License-Identifier: GPL-2.0-only
"""scripts/mutants build, on the real small kernel."""

from pathlib import Path

import pytest
from suite_runs import mutants

HEADER = "--- a/arch/x86/kvm/svm/pmu.c\n+++ b/arch/x86/kvm/svm/pmu.c\n@@ -20 +20 @@\n"


def build(*words):
    done = mutants("build", *words)
    assert done.returncode == 0, done.stderr
    folders = done.stdout.splitlines()
    return [{path.name: path.read_bytes() for path in Path(folder).iterdir()} for folder in folders]


def differing(one, other):
    return {name for name in one if one[name] != other[name]}


def test_each_mutant_has_its_own_bug_and_no_other():
    common, intel, amd = build("filter-misses-running", "restore-truncates",
                               "amd-reserved-bits-fault")
    assert differing(common, intel) == {"kvm.ko", "kvm-intel.ko"}
    assert differing(common, amd) == {"kvm.ko", "kvm-amd.ko"}
    assert differing(intel, amd) == {"kvm-intel.ko", "kvm-amd.ko"}


@pytest.mark.parametrize("hunk, complaint", [
    ("-no such line\n+other\n", "does not apply"),
    ('-#include "pmu.h"\n+#error broken on purpose\n', "broken on purpose"),
], ids=["apply", "compile"])
def test_a_bad_patch_gives_no_modules(tmp_path, hunk, complaint):
    (tmp_path / "bad.patch").write_text(HEADER + hunk)
    done = mutants("build", tmp_path / "bad.patch")
    assert (done.returncode, done.stdout) == (2, "") and complaint in done.stderr


@pytest.mark.slow
def test_a_patch_to_a_header_reaches_the_vendor_module():
    header, other = build("counter-past-the-end", "filter-misses-running")
    assert "kvm-intel.ko" in differing(header, other)
