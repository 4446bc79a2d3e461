# SPDX-License-Identifier: GPL-2.0-only
"""scripts/mutants without the lab: its patches, its verdicts and its table."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from suite_runs import ROOT, linux_source, mutants
from vpmu_common import Error
from vpmu_mutants import cli, modules, patches, runner, runs, table, verdicts

Verdict = verdicts.Verdict
DIFF = "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n"


def result(vendor="intel", **statuses):
    cases = [{"name": name, "status": status, "expected": "1", "observed": "2"}
             for name, status in statuses.items()]
    return {"complete": True, "host": {"vendor": vendor}, "cases": cases}


def run_of(vendor="intel", **statuses):
    return runs.parse_run(0, json.dumps(result(vendor, **statuses)), "")


@pytest.mark.parametrize("before, after, verdict", [
    ("pass", "fail", Verdict.CAUGHT),
    ("pass", "timeout", Verdict.CAUGHT),
    ("pass", "known", Verdict.CAUGHT),
    ("pass", "pass", Verdict.SURVIVED),
    ("pass", "error", Verdict.SURVIVED),
    ("pass", "skip", Verdict.SURVIVED),
    ("pass", "blocked", Verdict.SURVIVED),
    ("fail", "fail", Verdict.SURVIVED),
    ("known", "fail", Verdict.SURVIVED),
    ("skip", "fail", Verdict.SURVIVED),
    ("error", "fail", Verdict.SURVIVED),
])
def test_only_a_pass_turned_failure_catches(before, after, verdict):
    assert verdicts.judge_mutant(run_of(a=before), run_of(a=after)).verdict == verdict


@pytest.mark.parametrize("blame, verdict", [("kvm", Verdict.CAUGHT), ("unknown", Verdict.CAUGHT),
                                            ("cpu", Verdict.MISBLAMED),
                                            ("host", Verdict.MISBLAMED)])
def test_a_mutant_must_not_be_blamed_on_the_machine(blame, verdict):
    after = result(a="fail", b="fail")
    after["cases"][1]["blame"] = blame
    run = runs.parse_run(1, json.dumps(after), "")
    assert verdicts.judge_mutant(run_of(a="pass", b="pass"), run).verdict == verdict


def test_a_case_that_the_baseline_lacks_does_not_catch():
    judgement = verdicts.judge_mutant(run_of(a="pass"), run_of(a="pass", b="fail"))
    assert judgement.verdict == Verdict.SURVIVED


def test_the_message_is_a_failure_before_a_timeout():
    judgement = verdicts.judge_mutant(run_of(a="pass", b="pass"), run_of(a="timeout", b="fail"))
    assert judgement.detail == "b (fail): expected 1; observed 2"


@pytest.mark.parametrize("judge", [verdicts.judge_mutant, verdicts.judge_fix])
@pytest.mark.parametrize("status, output, verdict", [
    (5, json.dumps(result(a="fail", b="pass")), Verdict.CRASHED),
    (1, json.dumps(result(a="fail", b="pass") | {"complete": False}), Verdict.ERROR),
    (4, json.dumps(result() | {"untestable": "no PMU"}), Verdict.ERROR),
    (1, json.dumps(result(a="fail", b="pass"))[:-9], Verdict.ERROR),
    (1, "[]", Verdict.ERROR),
    (2, "", Verdict.ERROR),
])
def test_a_broken_run_proves_nothing(judge, status, output, verdict):
    judgement = judge(run_of(a="pass", b="fail"), runs.parse_run(status, output, ""))
    assert judgement.verdict == verdict and judgement.detail


@pytest.mark.parametrize("after, verdict, cases", [
    ({"a": "pass", "b": "pass"}, Verdict.PROVED, ["a"]),
    ({"a": "fail", "b": "pass"}, Verdict.UNPROVED, []),
    ({"a": "skip", "b": "pass"}, Verdict.UNPROVED, []),
    ({"a": "pass", "b": "fail"}, Verdict.HARMFUL, ["b"]),
])
def test_a_fix_must_mend_a_case_and_break_none(after, verdict, cases):
    judgement = verdicts.judge_fix(run_of(a="fail", b="pass"), run_of(**after))
    assert (judgement.verdict, [case.name for case in judgement.cases]) == (verdict, cases)


class ScriptedLab:
    """Gives case "a" the listed statuses, one for each run of a patch on a CPU."""

    def __init__(self, script, upstream=None):
        self.script = script
        self.upstream = upstream or {}

    def run_suite(self, config, patch):
        cpu = config.cpu
        status = self.script[patch.name, cpu].pop(0) if patch else "pass"
        if status == "unbuilt":
            raise modules.BuildError("does not compile")
        return run_of(cpu.split("-")[0], a=status)

    def run_upstream(self, config, patch):
        return self.upstream.get(patch and patch.name, 0)


def run_table(lab, vendors, cpus, upstream=False):
    chosen = [patches.Patch(name, f"About {name}.", tuple(words.split()), DIFF)
              for name, words in vendors.items()]
    tester = runner.Runner(lab, verdicts.judge_mutant, upstream)
    with ThreadPoolExecutor(2) as pool:
        plan = tester.plan(chosen, cpus, pool)
        return cli.print_table(tester, plan, table.Table(plan, False, upstream), pool)


def test_a_mutant_must_be_caught_on_each_of_its_vendors(capsys):
    lab = ScriptedLab({("both", "intel-x"): ["fail"], ("both", "amd"): ["pass"],
                       ("one", "amd"): ["fail"]}, upstream={"one": 1})
    assert run_table(lab, {"both": "intel amd", "one": "amd"}, ["intel-x", "amd"], True) == 1
    assert capsys.readouterr().out.splitlines() == [
        "bug   cpu      verdict   upstream  cases that caught it",
        "both  intel-x  caught    missed    a",
        "    a (fail): expected 1; observed 2",
        "both  amd      SURVIVED  missed",
        "    About both.",
        "one   amd      caught    caught    a",
        "    a (fail): expected 1; observed 2",
        "",
        "1 of 2 mutants caught on every emulated CPU that they were run on (3 runs)",
        "upstream's selftests caught 1",
        "not caught: both",
    ]


@pytest.mark.parametrize("statuses, exit_status", [
    (["fail"], 0), (["unbuilt"], 1), (["timeout", "timeout"], 0), (["timeout", "pass"], 1),
])
def test_exit_status(statuses, exit_status):
    lab = ScriptedLab({("bug", "amd"): list(statuses)})
    assert run_table(lab, {"bug": "amd"}, ["amd"]) == exit_status
    assert not lab.script["bug", "amd"]


WARNED = "lab: the kernel complained: WARNING: at pmu.c:1\n--- the lab's console ---\n" + "x\n" * 50


@pytest.mark.parametrize("status, log, verdict, detail", [
    (1, ["WARNING: at pmu.c:1"], Verdict.CAUGHT, "b (fail): expected 1; observed 2\n"),
    (5, ["WARNING: at pmu.c:1"], Verdict.CAUGHT, "b (fail): expected 1; observed 2\n"),
    (1, [], Verdict.CRASHED, ""),
])
def test_a_warning_is_shown_and_is_a_catch_if_a_case_has_it(status, log, verdict, detail):
    after = result(a="fail", b="fail")
    after["cases"][1]["kernel_log"] = log
    run = runs.parse_run(status, json.dumps(after), WARNED)
    baseline = run_of(a="pass", b="pass")
    judgement = verdicts.judge_mutant(baseline, run)
    assert judgement.verdict == verdict
    assert judgement.detail == f"{detail}the kernel complained: WARNING: at pmu.c:1"
    assert verdicts.judge_fix(baseline, run).verdict == Verdict.CRASHED


def default_run(exit_status, status="fail", **fields):
    after = result(a=status)
    after["cases"][0] |= fields
    return runs.parse_run(exit_status, json.dumps(after), "")


INTERMITTENT, STEADY, PASSED = (default_run(1, passes=7, runs=8), default_run(1, passes=0, runs=8),
                                default_run(0, "pass"))


@pytest.mark.parametrize("run, verdict", [
    (INTERMITTENT, Verdict.CAUGHT),
    (STEADY, Verdict.STEADY),
    (default_run(1), Verdict.STEADY),
    (default_run(1, passes=7, runs=8, blame="cpu"), Verdict.MISBLAMED),
    (PASSED, Verdict.SURVIVED),
    (default_run(0, "known", passes=7, runs=8), Verdict.SURVIVED),
    (default_run(3, passes=7, runs=8), Verdict.SURVIVED),
])
def test_a_default_run_must_fail_and_call_it_intermittent(run, verdict):
    assert verdicts.judge_default_run(PASSED, run).verdict == verdict


class RecordingLab:
    """Gives the listed runs in turn, and notes what each was asked for."""

    case_globs = ()

    def __init__(self, baseline, *given):
        self.baseline, self.given, self.asked = baseline, list(given), []

    def run_suite(self, config, patch, *options):
        if not patch:
            return replace(self.baseline, vendor=config.cpu)
        self.asked.append((config, options))
        return self.given.pop(0)


def run_plan(lab, judge, cpus=("amd",), **options):
    tester = runner.Runner(lab, judge, **options)
    with ThreadPoolExecutor(1) as pool:
        patch = patches.Patch("bug", "", patches.VENDORS, DIFF, area="filter")
        plan = tester.plan([patch], cpus, pool)
        return cli.print_table(tester, plan, table.Table(plan, False, False), pool)


@pytest.mark.parametrize("misses, exit_status", [([STEADY], 0), ([STEADY, PASSED], 1)])
def test_seeds_take_turns_on_the_cpus_and_95_in_100_must_be_caught(misses, exit_status, capsys):
    lab = RecordingLab(PASSED, *misses, *[INTERMITTENT] * 19)
    assert run_plan(lab, verdicts.judge_default_run, patches.VENDORS, seeds=20) == exit_status
    assert [(config.cpu, config.seed) for config, _ in lab.asked[:3]] == [
        ("intel", 1), ("amd", 2), ("intel", 3)]
    assert (f"that failed: {20 - exit_status} of 20 ({100 - 5 * exit_status}.0%)\n"
            f"and called the failure intermittent: {19 - exit_status} of 20"
            ) in capsys.readouterr().out


def test_a_default_run_must_pass_unmodified():
    with pytest.raises(Error, match="a default run exits 1"):
        run_plan(RecordingLab(STEADY), verdicts.judge_default_run, seeds=1)


@pytest.mark.parametrize("given, exit_status", [([PASSED], 1), ([STEADY, INTERMITTENT], 0)])
def test_only_a_default_run_that_stopped_too_soon_is_made_again(given, exit_status):
    lab = RecordingLab(PASSED, *given)
    assert run_plan(lab, verdicts.judge_default_run, seeds=1, fail_fast=True) == exit_status
    assert [options for _, options in lab.asked] == [("--fail-fast",), ()][:len(given)]


@pytest.mark.parametrize("misses", [0, 1, 2])
def test_fail_fast_widens_its_run_until_there_is_a_catch(misses):
    baseline = run_of(**{"count.a": "pass", "filter.a": "pass", "filter.b": "known", "c": "skip"})
    lab = RecordingLab(baseline, *[baseline] * misses, run_of(**{"filter.a": "fail"}))
    assert run_plan(lab, verdicts.judge_mutant, fail_fast=True) == 0
    fast = "--fail-fast", "--exclude=filter.b"
    assert [(config.cases, options) for config, options in lab.asked] == [
        (("filter",), fast), ((), fast), ((), ())][:misses + 1]


def test_the_intermittent_mutants_are_named_so():
    every = [patch for kernel in patches.KERNELS
             for patch in patches.select([], patches.MUTANTS, kernel)]
    assert all(patch.is_intermittent == patch.name.startswith("intermittent-") for patch in every)


def test_each_mutant_is_in_the_folder_of_one_of_the_suites_areas():
    areas = {area for path in ROOT.glob("x86/*.c")
             for area in re.findall(r'\.name = "(\w+)\.', path.read_text())}
    for kernel in patches.KERNELS:
        assert {patch.area for patch in patches.select([], patches.MUTANTS, kernel)} <= areas


def test_a_table_with_no_rows_is_an_error():
    with pytest.raises(Error, match="none of these patches"):
        run_table(ScriptedLab({}), {"bug": "amd"}, ["intel"])


def test_upstream_must_pass_unmodified():
    with pytest.raises(Error, match="upstream's selftests exit 1"):
        run_table(ScriptedLab({}, upstream={None: 1}), {"bug": "amd"}, ["amd"], True)


@pytest.mark.parametrize("names, folded", [
    ("a.gp0 a.gp1 a.gp2 a.gp5 a.fixed1", "a.gp[0-2,5] a.fixed1"),
    ("a b c d.gp0 d.gp1 e", "a b c and 3 more"),
    ("", ""),
])
def test_folding(names, folded):
    assert table.fold_cases(names.split()) == folded


@pytest.mark.parametrize("vary", [
    lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n"), str.rstrip,
])
def test_patch_header(tmp_path, vary):
    path = tmp_path / "mine.patch"
    path.write_bytes(vary(f"Bug: Two\n  lines.\nVendors: AMD\n\n{DIFF}").encode())
    assert patches.read_patch(path) == patches.Patch("mine", "Two lines.", ("amd",), DIFF)


def test_a_bare_diff_is_for_both_vendors(tmp_path):
    (tmp_path / "bare.diff").write_text(DIFF)
    assert mutants("list", tmp_path / "bare.diff").stdout == "bare  intel amd  \n"


def test_a_header_that_is_not_utf8_is_still_listed(tmp_path):
    (tmp_path / "old.patch").write_bytes(f"Bug: 5 \xb5s late.\n{DIFF}".encode("latin-1"))
    assert mutants("list", tmp_path / "old.patch").stdout.endswith("s late.\n")


@pytest.mark.parametrize("text, complaint", [
    ("Bug: no diff\n", "holds no unified diff"),
    (f"Vendors: arm\n{DIFF}", "not 'arm'"),
    (DIFF + " " * patches.MAX_BYTES, "larger than"),
], ids=["no-diff", "vendor", "size"])
def test_bad_patch(tmp_path, text, complaint):
    (tmp_path / "bad.patch").write_text(text)
    done = mutants(tmp_path / "bad.patch")
    assert done.returncode == 2 and "bad.patch" in done.stderr and complaint in done.stderr


def test_selection():
    listed = mutants("list", "lvtpc-*", "lvtpc-not-masked").stdout.splitlines()
    assert [line.split()[0] for line in listed] == ["lvtpc-masked-on-amd", "lvtpc-not-masked"]
    done = mutants("no-such-bug")
    assert done.returncode == 2 and "'no-such-bug'" in done.stderr


def test_each_kernel_gets_its_own_form_of_a_patch(tmp_path):
    (tmp_path / "a.patch").write_text(f"Bug: old\nKernels: 6.12\n{DIFF}")
    (tmp_path / "a.newest.patch").write_text(f"Bug: new\nKernels: newest\n{DIFF}")
    (tmp_path / "b.patch").write_text(f"Bug: only\nKernels: newest\n{DIFF}")
    for kernel, found in {"6.12": {"a": "old"}, "newest": {"a": "new", "b": "only"}}.items():
        assert {p.name: p.summary for p in patches.select([], tmp_path, kernel)} == found
    with pytest.raises(Error, match="try --kernel newest"):
        patches.select(["b"], tmp_path, "6.12")


@pytest.mark.parametrize("kernel", ["6.12", pytest.param("newest", marks=pytest.mark.slow)])
@pytest.mark.parametrize("folder", [patches.MUTANTS, patches.FIXES], ids=["mutants", "fixes"])
def test_every_patch_is_described_distinct_and_applies(folder, kernel):
    source = linux_source(kernel)
    every = patches.select([], folder, kernel)
    assert len({patch.diff for patch in every}) == len(every)
    for patch in every:
        assert patch.summary, patch.name
        modules.apply_patch(patch, source, "--dry-run")
