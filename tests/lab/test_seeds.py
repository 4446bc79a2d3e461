# SPDX-License-Identifier: GPL-2.0-only
"""No seed makes a CPU with every quirk fail. All the runs of a vendor start from one snapshot."""

import pytest
from suite_runs import LAB, capture, small_kernel


@pytest.mark.slow
@pytest.mark.parametrize("cpu", ["intel", "amd"])
@pytest.mark.parametrize("seed", range(1, 101))
def test_no_false_failure(seed: int, cpu: str) -> None:
    done = capture(LAB, "run", *f"--cpu {cpu} --quirk all --seed {seed}".split(),
                   "--kernel", small_kernel())
    assert done.returncode == 0, done.stdout + done.stderr
