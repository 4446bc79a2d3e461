# SPDX-License-Identifier: GPL-2.0-only
"""events sweep, with Linux's own tables, on the emulated CPUs."""
import functools
import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

import pytest

ROOT = Path(__file__).resolve().parents[2]
SWEEP = "vpmu-check events sweep --format json"
NOT_TRIGGERED = "not triggered by this workload"
FRONT_END = "de_no_dispatch_per_slot.no_ops_from_frontend"  # event 0x1a0
# Exact, rare, cycle-like and clock-like events, for where the whole table would take too long.
SAMPLE = {
    "icelakex": "br_inst_retired.all_branches br_inst_retired.far_branch br_misp_retired.cond "
                "inst_retired.any cpu_clk_unhalted.thread cpu_clk_unhalted.ref_tsc",
    "amdzen4": "ex_ret_instr ex_ret_brn_far ex_ret_brn_misp ls_not_halted_cyc ls_not_halted_p0_cyc",
}
BUSY = "--condition busy --condition nmi-watchdog"


@functools.cache
def script(name: str, *args: str) -> str:
    return subprocess.check_output([ROOT / "scripts" / name, *args], text=True).strip()


@pytest.fixture(scope="module", name="tree")
def two_models(tmp_path_factory: pytest.TempPathFactory) -> Path:
    linux = Path(script("linux-source")) / "tools/perf/pmu-events/arch/x86"
    tree = tmp_path_factory.mktemp("tree")
    shutil.copy(linux / "mapfile.csv", tree)
    for model in SAMPLE:
        # These hold no core event, and take an emulated CPU long to read.
        shutil.copytree(linux / model, tree / model,
                        ignore=shutil.ignore_patterns("uncore-*", "*metric*"))
    return tree


def in_lab(tree: Path, options: str, *commands: str, mutant: str = "") -> list[Any]:
    """Runs the sweeps in one boot. Each result gains "exit", and its cases are by event."""
    kernel = (["--kernel", script("small-kernel"), "--modules", script("mutants", "build", mutant)]
              if mutant else [])
    done = subprocess.run(
        [ROOT / "scripts/lab", "exec", *options.split(), *kernel, "--file", f"{tree}:/tmp/tree",
         "--", "".join(f"{command}; echo @$?@; " for command in commands)],
        stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    parts = done.stdout.replace("\n@", "\0").replace("@\n", "\0").split("\0")
    runs = [{**json.loads(text), "exit": int(status)}
            for text, status in zip(parts[::2], parts[1::2])]
    for run in runs:
        run["cases"] = {case["name"].split(".", 2)[2]: case for case in run["cases"]
                        if not case["name"].startswith("sweep.list")}
    return runs


def with_list(*lines: str, globs: str, table: str = "tree") -> str:
    return f"printf '%s\\n' {' '.join(lines)} >list; {SWEEP} {table} --filter list {globs}"


def model_for(cpu: str) -> str:
    return "amdzen4" if cpu.startswith("amd") else "icelakex"


def having(run: Any, status: str) -> set[str]:
    return {name for name, case in run["cases"].items() if case["status"] == status}


def outcomes(run: Any) -> dict[str, str]:
    """Such as "agrees" or "denied" for a pass, and otherwise the status."""
    return {name: case["note"].split(":")[0] if case["status"] == "pass" else case["status"]
            for name, case in run["cases"].items()}


def test_a_clean_sweep_of_intel(tree: Path) -> None:
    run, other = in_lab(tree, "--cpu intel", f"{SWEEP} tree", f"{SWEEP} tree/amdzen4 ex_ret_instr")
    assert run["exit"] == 0 and len(having(run, "pass")) >= 40
    assert having(run, "pass") >= {
        "inst_retired.any", "cpu_clk_unhalted.thread", "cpu_clk_unhalted.ref_tsc",
        "br_inst_retired.near_call", "br_inst_retired.near_return", "br_inst_retired.cond_ntaken",
        "br_misp_retired.cond", "br_misp_retired.indirect", "mem_inst_retired.all_stores",
        "mem_inst_retired.lock_loads", "mem_load_retired.l3_miss", "uops_retired.stall_cycles"}
    assert run["cases"]["br_inst_retired.far_branch"]["reason"] == NOT_TRIGGERED
    assert "needs an extra register" in run["cases"]["frontend_retired.l2_miss"]["reason"]
    assert "needs a counter" in run["cases"]["topdown.slots"]["reason"]
    assert other["exit"] == 4 and "another vendor" in other["untestable"]


def test_a_clean_sweep_of_amd(tree: Path) -> None:
    run, = in_lab(tree, "--cpu amd", f"{SWEEP} tree")
    assert run["exit"] == 0 and len(having(run, "pass")) >= 35
    assert having(run, "pass") >= {FRONT_END, "ex_ret_instr", "ls_dispatch.ld_st_dispatch"}
    # Every VMRUN is a far branch of the guest's, which is no sign that the workload has any.
    assert run["cases"]["ex_ret_brn_far"]["reason"] == NOT_TRIGGERED


@pytest.mark.parametrize("cpu, mutant, untouched, caught", [
    ("intel", "unit-mask-not-programmed", "br_inst_retired.all_branches", {
        "mem_inst_retired.all_loads": "counts on the host and not in the guest",
        "br_inst_retired.far_branch": "counts in the guest and not on the host",
        "br_inst_retired.near_call": "too many"}),
    ("amd", "amd-high-event-bits-dropped", "ex_ret_instr", {FRONT_END: "0x4101a0"}),
    ("amd", "amd-high-event-bits-not-programmed", "ex_ret_instr", {
        FRONT_END: "counts on the host and not in the guest"}),
    pytest.param("intel", "fixed1-counts-instructions", "cpu_clk_unhalted.thread_p",
                 {"cpu_clk_unhalted.thread": "too few"}, marks=pytest.mark.slow),
])
def test_a_sweep_catches_a_mutant(tree: Path, cpu: str, mutant: str, untouched: str,
                                  caught: dict[str, str]) -> None:
    run, = in_lab(tree, f"--cpu {cpu}", f"{SWEEP} tree {untouched} {' '.join(caught)}",
                  mutant=mutant)
    assert run["exit"] == 1
    assert outcomes(run) == {untouched: "agrees", **dict.fromkeys(caught, "fail")}
    for name, words in caught.items():
        assert words in run["cases"][name]["observed"]


@pytest.mark.parametrize("cpu, conditions", [
    ("amd-noisy", ""),
    *(pytest.param(cpu, BUSY, marks=pytest.mark.slow)
      for cpu in ["amd-noisy", "intel-noisy", "atom"]),
])
def test_noise_raises_no_alarm(tree: Path, cpu: str, conditions: str) -> None:
    model = model_for(cpu)
    run, = in_lab(tree, f"--cpu {cpu} --kernel {script('small-kernel')} {conditions}",
                  f"{SWEEP} tree/{model} {SAMPLE[model]}")
    assert run["exit"] == 0
    assert outcomes(run) == {name: "skip" if "far" in name else "agrees" for name in run["cases"]}


@pytest.mark.slow
@pytest.mark.parametrize("cpu", ["intel-noisy", "atom", "amd-noisy"])
def test_noise_raises_no_alarm_in_a_whole_table(tree: Path, cpu: str) -> None:
    run, = in_lab(tree, f"--cpu {cpu}", f"{SWEEP} --strict tree/{model_for(cpu)}")
    assert run["exit"] == 0 and len(having(run, "pass")) >= 25


def test_a_host_with_no_free_counter_blocks(tree: Path) -> None:
    runs = in_lab(tree, "--cpu amd --condition pinned-event=6", f"{SWEEP} tree ex_ret_instr",
                  with_list("deny", "ex_ret_instr", globs="ex_ret_instr ex_ret_brn"))
    assert [run["exit"] for run in runs] == [4, 4]
    for run in runs:
        assert having(run, "blocked") == run["cases"].keys()
        assert "hold every counter" in run["cases"]["ex_ret_instr"]["reason"]


def test_a_user_needs_perf_only_to_compare(tree: Path) -> None:
    as_user = f"su user -c '{SWEEP} /tmp/tree ex_ret_instr"
    refused, listed, allowed = in_lab(
        tree, "--cpu amd", f"sysctl -qw kernel.perf_event_paranoid=3; {as_user}'",
        f"echo allow >list; {as_user} --filter /tmp/list'",
        f"sysctl -qw kernel.perf_event_paranoid=2; {as_user}'")
    assert refused["exit"] == 4 and "perf_event_paranoid" in refused["remedy"]
    assert outcomes(listed) == {"ex_ret_instr": "denied"}
    assert outcomes(allowed) == {"ex_ret_instr": "agrees"}


def test_a_list_holds_in_the_guest(tree: Path) -> None:
    listed = ["cpu_clk_unhalted.thread", "br_inst_retired.cond", "br_inst_retired.far_branch"]
    unlisted = ["cpu_clk_unhalted.thread_p", "cpu_clk_unhalted.ref_tsc", "br_misp_retired.cond"]
    globs = " ".join(listed + unlisted)
    allow, deny = in_lab(tree, "--cpu intel", with_list("allow", *listed[:2], globs=globs),
                         with_list("deny", *listed, globs=globs))
    assert (allow["exit"], deny["exit"]) == (0, 0)
    for run, named, others in [(allow, "allowed", "denied"), (deny, "denied", "allowed")]:
        assert outcomes(run) == {**dict.fromkeys(listed, named), **dict.fromkeys(unlisted, others),
                                 "br_inst_retired.far_branch": "skip"}


def measured(case: Any) -> dict[str, int]:
    return {m["name"].removeprefix("sweep."): m["value"] for m in case["measurements"]}


def test_each_cpu_is_swept_and_keeps_its_counts(tree: Path) -> None:
    """Both sides use CPU 1's lossy counter, so only the measurements show it."""
    run, = in_lab(tree, "--cpu intel --break-counter 1:gp0",
                  f"{SWEEP} tree --cpus all br_inst_retired.cond br_inst_retired.far_branch")
    counts = {name.removeprefix("br_inst_retired."): measured(case)
              for name, case in run["cases"].items()}
    assert counts.keys() == {"cond.cpu0", "cond.cpu1", "far_branch.cpu0", "far_branch.cpu1"}
    for name in "host_high", "agrees":
        assert 0 < counts["cond.cpu1"][name] < counts["cond.cpu0"][name]
    assert counts["far_branch.cpu0"].keys() == {"host_low", "host_high", "guest"}


def test_codes_and_masked_entries_hold_in_the_guest(tree: Path) -> None:
    listed = ["inst_retired.any_p", "cpu_clk_unhalted.thread", "br_inst_retired.near_call",
              "br_inst_retired.all_branches", "br_misp_retired.all_branches", "raw.0x81d0"]
    unlisted = ["br_inst_retired.cond", "inst_retired.any", "cpu_clk_unhalted.thread_p"]
    # The pipeline's file has no event for loads, 0x81d0.
    shared = ["0xc0", "0x81d0", "fixed1", "br_misp_retired.all_branches"]
    masked = [*shared, "event=0xc4,mask=0,match=0", "event=0xc4,mask=0x10,match=0x10,exclude"]
    lists = [["allow", *masked], ["deny", *masked], ["deny", *shared, "0xc4", "0x2c4"]]
    runs = in_lab(tree, "--cpu intel", *(
        with_list(*lines, globs=" ".join(listed + unlisted), table="tree/icelakex/pipeline.json")
        for lines in lists))
    for run, (named, others) in zip(runs, [("allowed", "denied"), *[("denied", "allowed")] * 2]):
        assert run["exit"] == 0
        assert outcomes(run) == {**dict.fromkeys(listed, named), **dict.fromkeys(unlisted, others)}
    denied = measured(runs[1]["cases"]["inst_retired.any_p"])
    assert denied["denied"] == 0 < denied["unfiltered"]


def test_masked_entries_allow_all_of_zen_4(tree: Path) -> None:
    entries = [entry for file in (tree / "amdzen4").glob("*.json")
               for entry in json.loads(file.read_text())]
    codes = {e["EventCode"] for e in entries if "EventCode" in e and "Unit" not in e}
    lines = [f"event={code},mask=0,match=0" for code in sorted(codes - {"0xc2"})]
    run, = in_lab(tree, "--cpu amd",
                  with_list("allow", *lines, globs=f"{FRONT_END} ex_ret_instr ex_ret_brn"))
    assert run["exit"] == 0
    assert outcomes(run) == {
        FRONT_END: "allowed", "ex_ret_instr": "allowed", "ex_ret_brn": "denied"}


BUT_CONDITIONAL = with_list(
    "deny", "event=0xc4,mask=0,match=0", "event=0xc4,mask=0x10,match=0x10,exclude",
    globs="br_inst_retired.cond br_inst_retired.near_call")


@pytest.mark.slow
def test_a_masked_list_catches_a_mutant(tree: Path) -> None:
    run, = in_lab(tree, "--cpu intel", BUT_CONDITIONAL, mutant="filter-ignores-excludes")
    assert outcomes(run) == {"br_inst_retired.cond": "fail", "br_inst_retired.near_call": "denied"}
    assert "the deny list excludes it" in run["cases"]["br_inst_retired.cond"]["expected"]


@pytest.mark.slow
def test_a_masked_list_is_skipped_where_kvm_takes_none(tree: Path) -> None:
    run, = in_lab(tree, "--cpu intel --kernel 6.1", BUT_CONDITIONAL)
    assert len(having(run, "skip")) == 2
    assert "masked" in run["cases"]["br_inst_retired.cond"]["reason"].lower()


def test_a_list_check_catches_a_mutant(tree: Path) -> None:
    """The mutant judges every fixed counter by the first one's bit."""
    globs = "inst_retired.any cpu_clk_unhalted.thread"
    allowed, denied = in_lab(tree, "--cpu intel",
                             with_list("allow", "cpu_clk_unhalted.thread", globs=globs),
                             with_list("deny", "cpu_clk_unhalted.thread", globs=globs),
                             mutant="filter-fixed-uses-bit0")
    for run, observed in (allowed, "only without the list"), (denied, "the guest counted"):
        assert run["exit"] == 1 and having(run, "fail") == {"cpu_clk_unhalted.thread"}
        assert observed in run["cases"]["cpu_clk_unhalted.thread"]["observed"]
