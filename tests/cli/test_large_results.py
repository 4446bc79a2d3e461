# SPDX-License-Identifier: GPL-2.0-only
"""Results at the size limit are read in little memory."""

import json
import resource

import pytest
from saved_results import ROOT, vpmu

GOLDEN = ROOT / "tests" / "golden" / "in"
SIZE_LIMIT = 64 << 20


def address_space(mib: int):
    """Does what "ulimit -v" does."""
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (mib << 20, mib << 20))


@pytest.fixture(name="largest", scope="module")
def largest_result(tmp_path_factory):
    """A real result, with its cases repeated under new names up to the size limit."""
    saved = json.loads((GOLDEN / "released" / "intel.json").read_text())
    rests = [json.dumps(case, separators=(",", ":")).removeprefix('{"name":"')
             for case in saved["cases"] if case["status"] == "pass"]
    head = json.dumps({"format_version": 1, "host": saved["host"], "cases": []})[:-2] + "\n"
    lines, size = [], len(head)
    while size < SIZE_LIMIT - 100_000:
        lines.append(f'{{"name":"n{len(lines)}.{rests[len(lines) % len(rests)]}')
        size += len(lines[-1]) + 2
    path = tmp_path_factory.mktemp("largest") / "result.json"
    path.write_text(head + ",\n".join(lines) + "\n]}\n")
    yield path
    path.unlink()


def test_two_results_at_the_size_limit_compare_in_little_memory(largest):
    done = vpmu("compare", largest, largest, preexec_fn=address_space(768))
    assert (done.returncode, done.stderr) == (0, "")


def test_a_lack_of_memory_is_not_blamed_on_the_file(largest):
    done = vpmu("report", largest, preexec_fn=address_space(100))
    assert (done.returncode, done.stderr) == (3, "vpmu-check: out of memory\n")


def test_an_error_in_the_last_case_names_its_line(largest, tmp_path):
    text = largest.read_text().removesuffix("}\n]}\n") + ",oops}\n]}\n"
    path = tmp_path / "bad.json"
    path.write_text(text)
    done = vpmu("report", path, preexec_fn=address_space(512))
    path.unlink()
    line = text.count("\n") - 1
    assert done.returncode == 2 and f"invalid JSON at line {line}, column" in done.stderr
    assert "near 'oops'" in done.stderr
