# SPDX-License-Identifier: GPL-2.0-only
"""What a whole "make check" prints and saves."""

import json
from pathlib import Path

from suite_runs import ROOT, capture, cases


def test_a_healthy_check_fits_on_a_screen_and_its_results_in_a_mebibyte(tmp_path: Path) -> None:
    done = capture("make", "-C", ROOT, "--no-print-directory", "check", "TARGET=lab",
                   f"ARGS=--output {tmp_path}")
    output = done.stdout + done.stderr
    assert done.returncode == 0, output
    assert len(output.splitlines()) <= 40, output

    saved = list(tmp_path.iterdir())
    assert [path.stat().st_size < 1 << 20 for path in saved] == [True, True]
    for path in saved:
        for case in cases(json.loads(path.read_text()), "known").values():
            assert f"KNOWN  {case.get('title', case['reason']).splitlines()[0]} (" in output
