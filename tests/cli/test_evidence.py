# SPDX-License-Identifier: GPL-2.0-only
"""A case's evidence, in each format that "report" writes."""

import html
import json
from xml.etree import ElementTree

import pytest
from saved_results import EVIDENCE, HOSTILE, failure, result, save, vpmu

FORMATS = ["text", "ktap", "junit", "html"]
MEASURED = ["count.branches: 16 branches (must be 15 to 17)", "amd-vmrun: up to 2",
            "pmi.skid: 3 branches (must be at most 40); in 5 runs least -1, median 2, greatest 9",
            "expected 5, observed 0xffff000000000005"]
DISCARDED = ("count.branches at x86/count.c:40: expected 15 branches; observed 19; "
             "set aside: an extra VM exit")


def shown(output: str, *arguments) -> str:
    done = vpmu("report", "--format", output, *arguments)
    assert done.stderr == ""
    return html.unescape(done.stdout)


@pytest.mark.parametrize("output", FORMATS)
def test_a_failure_has_its_source_check_and_trace_and_a_doubt_shows(output):
    text = shown(output, EVIDENCE)
    for part in ("x86/overflow.c:118", "rdpmc#2", "an SMI in every try",
                 "  WRMSR MSR_F15H_PERF_CTR0 (0xc0010201) <- 0xfffffffffffb", "48 bits, mediated"):
        assert part in text
    assert output == "junit" or "4 passed (1 in doubt, 1 after a failed try)" in text


@pytest.mark.parametrize("output", FORMATS)
def test_only_verbose_shows_measurements_and_discarded_failures(output):
    brief, verbose = shown(output, EVIDENCE), shown(output, "-v", EVIDENCE)
    assert [part for part in [*MEASURED, "an extra VM exit"] if part in brief] == []
    assert [part for part in [*MEASURED, DISCARDED, "x86/msr.c:12"] if part not in verbose] == []


@pytest.mark.parametrize("output", ["text", "ktap", "html"])
def test_many_failures_get_one_hint(tmp_path, output):
    changes = {"a.b": failure("1") | {"rerun": "--seed 7 a.b"}, "c.d": failure("2")}
    text = shown(output, *save(tmp_path, result("n1", changes)))
    assert text.count("--trace") == text.count("vpmu-check reproduce") == 1
    assert "vpmu-check run --trace --seed 7 a.b" in text and "reproduce --seed 7 a.b" in text


@pytest.mark.parametrize("case", [
    {"status": "known"}, {"status": "error"},
    failure() | {"command": "vpmu-check events sweep core.json"}])
def test_no_hint_where_it_would_not_help(tmp_path, case):
    assert "--trace" not in shown("text", *save(tmp_path, result("n1", {"a.b": case})))


def test_a_known_bug_takes_one_line_unless_more_is_asked_for():
    assert "\nKNOWN  The global control resets to 0 (msr.reset on fixture)\nDOUBT" in shown(
        "text", EVIDENCE)
    for option in ("-v", "--strict"):
        assert "check id  rdmsr.MSR_CORE_PERF_GLOBAL_CTRL" in shown("text", option, EVIDENCE)


def test_each_failing_case_keeps_its_own_trace(tmp_path):
    changes = {f"a.gp{n}": failure() | {"trace": [f"step {n}"]} for n in range(6)}
    text = shown("text", *save(tmp_path, result("n1"), result("n2", changes)))
    assert [n for n in range(6) if f"trace     step {n}\n" not in text] == []


@pytest.mark.parametrize("output", FORMATS)
def test_only_verbose_shows_the_trace_of_a_case_that_did_not_fail(tmp_path, output):
    changes = {"a.passed": {}, "a.doubtful": {"doubt": "an SMI"}, "a.skipped": {"status": "skip"},
               "a.known": {"status": "known"}, "a.failed": failure(),
               "a.hung": {"status": "timeout"}, "a.flaky": {"runs": 2, "passes": 1}}
    files = save(tmp_path, result("n1", {name: case | {"trace": [f"steps of {name}"]}
                                         for name, case in changes.items()}))
    brief, verbose = shown(output, *files), shown(output, "-v", *files)
    assert [name for name in changes if f"steps of {name}" in brief] == list(changes)[3:]
    assert [name for name in changes if f"steps of {name}" in verbose] == list(changes)


def test_a_regression_has_its_source_and_check(tmp_path):
    evidence = {"source": "x86/a.c:7", "check": "rdpmc#2"}
    files = save(tmp_path, result("old", {"a.b": {}}), result("new", {"a.b": failure() | evidence}))
    assert "source    x86/a.c:7\n      check id  rdpmc#2\n" in vpmu("compare", *files).stdout
    assert json.loads(vpmu("compare", "--format", "json", *files).stdout)["regressed"] == [
        {"name": "a.b", "old": "pass", "new": "fail", **evidence}]


def test_a_fleet_gives_the_range_of_each_measurement(tmp_path):
    hosts = [result(f"n{value}", {"a.b": {
        "measurements": [{"name": "skid", "value": value, "min": 0, "max": 10 * value}],
        "allowances": {"smi": value}}}) for value in (4, 9, 2)]
    text = shown("text", "-v", *save(tmp_path, *hosts))
    assert "skid: 2 to 9 (must be 0 to 90) on 3 hosts" in text and "smi: up to 9" in text


def test_evidence_stays_text(tmp_path):
    texts = dict.fromkeys(("source", "check", "title", "doubt", "expected", "observed", "reason",
                           "name", "unit"), HOSTILE)
    evidence = {**texts, "values": {HOSTILE: 1}, "allowances": {HOSTILE: 1}, "trace": [HOSTILE],
                "measurements": [texts | {"value": 1}], "discarded": [texts]}
    changes = {status: evidence | {"name": status, "status": status}
               for status in ("pass", "fail", "known")}
    changes["one.line"] = {"status": "known", "title": HOSTILE}
    files = save(tmp_path, result("n1", changes))
    for options in ([], ["-v"]):
        text, ktap, junit, page = (vpmu("report", "--format", output, *options, *files).stdout
                                   for output in FORMATS)
        assert "\x1b" not in text + ktap + junit + page
        assert ktap.count("ok 1 ") == 1 and page.count("<script>") == 1
        assert len(list(ElementTree.fromstring(junit).iter("testcase"))) == 13


def test_skipping_measurements_changes_nothing_else(tmp_path):
    awkward = '],"measurements":[ \\" }\\'
    case = {"measurements": [{"name": awkward, "value": 1}], "allowances": {awkward: 1},
            **failure(awkward)}
    content = result("n1", {"a.b": case, "c.d": case})
    (tmp_path / "compact.json").write_text(json.dumps(content, separators=(",", ":")))
    text = shown("text", tmp_path / "compact.json")
    assert f"observed  {awkward}\n" in text and text == shown("text", *save(tmp_path, content))


@pytest.mark.parametrize("damage", [lambda text: text.replace('"amd-vmrun":2}}', '"a":2}?'),
                                    lambda text: text[:text.index('"unit"')]])
def test_skipping_measurements_moves_no_error(tmp_path, damage):
    path = tmp_path / "damaged.json"
    path.write_text(damage(EVIDENCE.read_text()))
    assert vpmu("report", path).stderr == vpmu("report", "-v", path).stderr != ""
