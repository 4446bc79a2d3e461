# SPDX-License-Identifier: GPL-2.0-only
"""The cases that are known to fail are right: with the patches in lab/fixes, they pass."""

import pytest
from suite_runs import ROOT, capture, cases, lab_result, linux_source, small_kernel_with


@pytest.mark.slow
@pytest.mark.parametrize("kernel", ["6.12", "newest"])
@pytest.mark.parametrize("cpu", ["intel-tsx", "intel-sampling", "amd"])
def test_with_every_fix_nothing_fails(cpu: str, kernel: str) -> None:
    fixed = small_kernel_with("--fixes", "--together", kernel=kernel)
    assert "migrate.port_overflow.gp5" in cases(lab_result(f"--cpu {cpu} {fixed}", "--strict"),
                                                "pass")


@pytest.mark.slow
@pytest.mark.parametrize("kernel, other", [("6.12", "newest"), ("newest", "6.12")])
def test_the_fixes_pass_checkpatch(kernel: str, other: str) -> None:
    """The sign-off is for whoever sends one, and Debian's source has no commits to look up."""
    source = linux_source(kernel)
    fixes = [path for path in (ROOT / "lab/fixes").glob("*.patch")
             if f"Kernels: {other}" not in path.read_text()]
    done = capture("scripts/checkpatch.pl", "--no-signoff", "--ignore=UNKNOWN_COMMIT_ID", *fixes,
                   cwd=source)
    assert fixes and done.returncode == 0, done.stdout


@pytest.mark.slow
def test_looking_at_a_halted_vcpu_does_not_pass_for_a_wakeup() -> None:
    """This fix raises the PMI whenever KVM_RUN returns, as it does when the suite looks."""
    result = lab_result(small_kernel_with("--fixes", "pio-overflow-survives-restore"), "--strict",
                        "overflow.on_hlt.gp0", "migrate.port_overflow", status=1)
    assert list(cases(result, "known")) == ["overflow.on_hlt.gp0"] and not cases(result, "fail")


@pytest.mark.slow
@pytest.mark.parametrize("cpu", ["intel-tsx", "cascadelake", "amd"])
def test_with_every_fix_nothing_fails_on_the_mediated_vpmu(cpu: str) -> None:
    fixed = small_kernel_with("--fixes", "--together", kernel="newest")
    mediated = "--param kvm_intel.enable_mediated_pmu=1 --param kvm_amd.enable_mediated_pmu=1"
    assert "mediated.nested" in cases(lab_result(f"--cpu {cpu} {mediated} {fixed}", "--strict"),
                                      "pass")
