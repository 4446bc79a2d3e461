# SPDX-License-Identifier: GPL-2.0-only
"""vpmu-check compare, of two folders."""

import json

import pytest
from gate import gate, junit_cases, outcome
from saved_results import HOSTILE, absent, cost, failure, result, save, vpmu

BAD_BRANCHES = {f"count.branches.gp{number}": failure() for number in range(4)}


@pytest.fixture(name="folders")
def folder_maker(tmp_path):
    def make(old: list[dict], new: list[dict]) -> list:
        save(tmp_path / "old", *old)
        save(tmp_path / "new", *new)
        return [tmp_path / "old", tmp_path / "new"]
    return make


def verdicts(*arguments) -> dict:
    hosts = json.loads(vpmu("compare", "--format", "json", *arguments).stdout)["hosts"]
    return {host["name"]: host["verdict"] for host in hosts}


def test_hosts_pair_by_their_names_and_not_by_their_files(folders):
    hosts = [result("a", BAD_BRANCHES), result("b")]
    assert gate(*folders(hosts, hosts[::-1])) == 0


@pytest.mark.parametrize("old, new, status, others", [
    ([result("b")], [], 1, {"b": "FAIL"}),
    ([result("b")], [absent("b")], 1, {"b": "FAIL"}),
    ([], [result("b")], 3, {"b": "INCONCLUSIVE"}),
    ([absent("b")], [result("b")], 3, {"b": "INCONCLUSIVE"}),
    ([], [result("b", BAD_BRANCHES)], 1, {"b": "FAIL"}),
    ([result("b")], [result("c")], 1, {"b": "FAIL", "c": "INCONCLUSIVE"}),
])
def test_a_host_with_only_one_result_does_not_pass(folders, old, new, status, others):
    both = folders([result("a"), *old], [result("a"), *new])
    assert gate(*both) == status
    assert verdicts(*both) == {"a": "PASS", **others}


def test_results_of_one_host_name_pair_by_file(folders):
    old = [result("lab", BAD_BRANCHES), result("lab"), result("lab")]
    both = folders(old, [result("lab", BAD_BRANCHES), result("lab", BAD_BRANCHES)])
    assert verdicts(*both) == {"lab:result0": "PASS", "lab:result1": "FAIL", "lab:result2": "FAIL"}
    assert "they pair by file name" in vpmu("compare", *both).stdout


def test_an_unreadable_file_costs_only_its_host(folders):
    old, new = folders([result("a"), result("b")], [result("a")])
    (new / "b.json").write_text('{"format_version": 1, "ho')
    compared = vpmu("compare", old, new)
    assert compared.returncode == 2 and compared.stderr.count("b.json: truncated") == 1
    assert verdicts(old, new) == {"a": "PASS", "b": "FAIL"}


@pytest.fixture(name="upgrade")
def upgraded_fleet(folders):
    """n1 to n3 regress alike and n4 in its own way; n4 and n5 get costlier, and n5 smaller."""
    old = [result(f"n{number}", {"cost.x": cost(1000), "x.known": {}}) for number in range(1, 6)]
    changes = [BAD_BRANCHES] * 3 + [{"count.branches.gp0": failure("5"), "cost.x": cost(3000)},
                                    {"cost.x": cost(2000)}]
    known = {"x.known": {"status": "known", "title": "Old."}, "cost.x": cost(1000)}
    new = [result(f"n{number}", known | own, microcode="0x2")
           for number, own in enumerate(changes, 1)]
    new[4]["host"]["virtual_pmu"]["gp_counters"] = 4
    return ["--accept-known", *folders(old, new)]


def test_identical_changes_show_once(upgrade):
    text = " ".join(vpmu("compare", *upgrade).stdout.split())
    for part in ("microcode 0x2b000603 -> 0x2 guest", "general counters 8 -> 4 on n5",
                 "Regressed (4 cases on 4 hosts)", "pass -> fail count.branches.gp0 on n[1-4]",
                 "count.branches.gp[0-3] hosts 3: n[1-3] expected 1000 observed 999",
                 "host n4 expected 1000 observed 5", "pass -> known: Old. x.known on n[1-5]",
                 "-> 3000 (2995 to 3005) ns on n[4-5]", "Failed hosts: n[1-4]",
                 "FAIL. 5 hosts: 1 passed, 4 failed. In all, 13 regressions, 5 accepted"):
        assert text.count(part) == 1, part


def test_json_names_the_hosts_of_each_change(upgrade):
    data = json.loads(vpmu("compare", "--format", "json", *upgrade).stdout)
    assert data["regressed"][0] == {"name": "count.branches.gp0", "old": "pass", "new": "fail",
                                    "hosts": ["n1", "n2", "n3", "n4"]}
    assert [(each["new"], each["hosts"]) for each in data["costlier"]] == [(3000, ["n4", "n5"])]


def test_junit_has_each_host_and_each_case_once(upgrade):
    cases = junit_cases(vpmu("compare", "--format", "junit", *upgrade).stdout)
    assert {key: outcome(case) for key, case in cases.items() if outcome(case) != "pass"} == {
        **{("hosts", f"n{number}"): "failure" for number in range(1, 5)},
        **{("cases", name): "failure" for name in BAD_BRANCHES},
        ("cases", "x.known"): "skipped",
        ("warnings", "guest PMU"): "skipped", ("warnings", "cost.x"): "skipped"}
    assert len(cases) == 5 + 11 + 2
    text = cases["cases", "count.branches.gp0"].findtext("failure")
    assert "on n[1-4]" in text and "observed  999" in text and "observed  5" in text


def test_names_and_messages_stay_text(folders):
    changed = {HOSTILE: failure(HOSTILE), "filter.deny": {"status": "skip", "reason": HOSTILE}}
    new = [result(HOSTILE, changed, microcode=HOSTILE), {**absent("b"), "absent": HOSTILE}]
    both = folders([result(HOSTILE), result("b")], new)
    assert gate(*both) == 1
    text, junit, page = (vpmu("compare", "--format", output, *both).stdout
                         for output in ("text", "junit", "html"))
    assert "\x1b" not in text + junit + page and page.count("<script>") == 1
    assert ("hosts", HOSTILE.replace("\x1b", "\ufffd")) in junit_cases(junit)
