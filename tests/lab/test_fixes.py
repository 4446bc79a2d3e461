# SPDX-License-Identifier: GPL-2.0-only
"""The cases that are known to fail are right: with the patches in lab/fixes, they pass."""

import pytest
from suite_runs import cases, lab_result, small_kernel_with


@pytest.mark.slow
@pytest.mark.parametrize("cpu", ["intel-tsx", "amd"])
def test_with_every_fix_nothing_fails(cpu: str) -> None:
    result = lab_result(f"--cpu {cpu} {small_kernel_with('--fixes', '--together')}", "--strict")
    assert "migrate.port_overflow.gp5" in cases(result, "pass")


@pytest.mark.slow
def test_looking_at_a_halted_vcpu_does_not_pass_for_a_wakeup() -> None:
    """This fix raises the PMI whenever KVM_RUN returns, as it does when the suite looks."""
    result = lab_result(small_kernel_with("--fixes", "pio-overflow-survives-restore"), "--strict",
                        "overflow.on_hlt.gp0", "migrate.port_overflow", status=1)
    assert list(cases(result, "known")) == ["overflow.on_hlt.gp0"] and not cases(result, "fail")
