# SPDX-License-Identifier: GPL-2.0-only
"""The list and show subcommands of "events", and how a table is chosen."""
from __future__ import annotations

import json
import re
from pathlib import Path

import pytest
from event_tables import (OPROFILE, PERFMON, TREE, as_json, copy_of_data, edit, events, listed,
                          refusal, write_json)

ALDER = TREE / "alder"
CEDAR = TREE / "cedar"


@pytest.mark.parametrize("table, name, selector, gp, fixed, obstacle", [
    (ALDER, "INST_RETIRED.ANY", 0xc0, [], [0], None),
    (ALDER, "UOPS_RETIRED.SLOW_CYCLES", 0x0c8002c2, [0, 2, 3], [], None),
    (ALDER, "FILL_QUEUE.BURSTS", 0x01040160, [0, 1, 2, 3], [], None),
    (ALDER, "CPU_CLK_UNHALTED.THREAD_P_ANY", 0x20003c, [0, 1, 2, 3], [], "AnyThread"),
    (ALDER, "OCR.READS.DRAM", 0x1b7, [0, 1, 2, 3], [], "extra register"),
    (ALDER, "TOPDOWN.SLOTS", 0x400, [], [3], "a counter"),
    (TREE / "birch", "LOADS.ALL", 0x81d1, [0, 1, 2, 3], [], "hybrid"),
    (CEDAR, "fp_pipe_use.total2", 0x400, "any", [], None),
    (CEDAR, "de_empty_slots.backend", 0x100001ea0, "any", [], None),
    (PERFMON, "BRANCHES.TAKEN_BACK", 0x1c4, list(range(10)), [], None),
    (PERFMON, "BRANCHES.TAKEN", 0x100000001c4, list(range(10)), [], "second unit mask"),
    (PERFMON, "UOPS.TWO", 0x10020001ae, list(range(10)), [], "Equal"),
    (PERFMON, "UOPS.LATE", 0x2ae, [8, 9], [], "a counter"),
    (OPROFILE, "CPU_CLK_UNHALTED", 0x3c, "any", [], None),
    (OPROFILE, "uops_retired_slow_cycles", 0x0c8002c2, [0, 2, 3], [], None),
    (OPROFILE, "fill_queue.starts", 0x01040160, [0, 1, 2, 3], [], None),
    (OPROFILE, "sent", 0x30a1, "any", [], None),
    (OPROFILE, "sent.0x20", 0x20a1, "any", [], None),
])
def test_selector_counters_and_guest(table: Path, name: str, selector: int, gp: object,
                                     fixed: object, obstacle: str | None) -> None:
    event = listed(table)[name]
    assert int(event["selector"], 16) == selector
    assert event["counters"] == {"gp": gp, "fixed": fixed}
    assert event["guest"]["usable"] == (obstacle is None)
    assert obstacle is None or obstacle in event["guest"]["reason"]


@pytest.mark.parametrize("table", [ALDER, CEDAR, PERFMON])
def test_every_json_field_knows_its_line(table: Path) -> None:
    keys = {"name": "EventName", "event": "EventCode", "umask": "UMask", "cmask": "CounterMask",
            "brief": "BriefDescription", "counters": "Counter", "umask_ext": "UMaskExt"}
    for name, event in listed(table).items():
        lines = Path(event["where"]["name"]["file"]).read_text().split("\n")
        assert f'"{name}"' in lines[event["where"]["name"]["line"] - 1]
        for field in keys.keys() & event["where"].keys():
            assert f'"{keys[field]}":' in lines[event["where"][field]["line"] - 1]


def test_an_oprofile_event_knows_both_of_its_files() -> None:
    where = listed(OPROFILE)["fill_queue.starts"]["where"]
    assert where["event"] == {"file": str(OPROFILE / "events"), "line": 4}
    assert where["cmask"] == {"file": str(OPROFILE / "unit_masks"), "line": 8}
    included = listed(OPROFILE)["CPU_CLK_UNHALTED"]["where"]["event"]
    assert included == {"file": str(OPROFILE.parent / "common/events"), "line": 2}


def test_text_list_with_globs() -> None:
    assert events("list", ALDER, "uops_r*", "OCR*").stdout.splitlines() == [
        "NAME                      ENCODING                                        SELECTOR       "
        "COUNTERS  GUEST",
        "OCR.READS.DRAM            event=0xb7,umask=0x01,offcore_rsp=0x3fbc000001  0x1b7          "
        "gp0-3     no: needs an extra register, which KVM does not offer",
        "UOPS_RETIRED.SLOW_CYCLES  event=0xc2,umask=0x02,cmask=12,inv=1            0xc8002c2      "
        "gp0,2-3   yes",
    ]
    assert "no core event matches 'nope*'" in refusal("list", ALDER, "OCR*", "nope*")


def test_usable_and_pmu_narrow_the_list() -> None:
    assert listed(ALDER).keys() - listed(ALDER, "--usable").keys() == {
        "OCR.READS.DRAM", "TOPDOWN.SLOTS", "CPU_CLK_UNHALTED.THREAD_P_ANY"}
    assert listed(TREE / "birch", "--pmu", "cpu_core")["LOADS.ALL"]["selector"] == "0x81d0"


def test_show_gives_what_perf_programs_and_what_the_table_says() -> None:
    expected = f"""INST_RETIRED.ANY
  brief     Instructions, on their fixed counter.
  encoding  event=0xc0
  written   event=0x00,umask=0x01 in the table; for this name, perf uses the encoding above
  selector  0xc0
  counters  fixed0
  guest     yes
  source    {ALDER}/pipeline.json:3
"""
    assert events("show", ALDER, "inst_retired:any").stdout == expected
    assert events("show", "INST_RETIRED.ANY", ALDER).stdout == expected


def test_show_finds_default_masks_and_both_pmus() -> None:
    assert events("show", OPROFILE, "inst_retired").stdout.startswith("inst_retired.any_p\n")
    both = as_json("show", TREE / "birch", "loads.all")["events"]
    assert [event["pmu"] for event in both] == ["cpu_core", "cpu_atom"]


def test_show_explains_a_name_that_it_cannot_show() -> None:
    assert "unit RING, not of the core" in refusal("show", ALDER, "unc_ring.clocks")
    assert "  FILL_QUEUE.BURSTS\n" in refusal("show", ALDER, "burst")


@pytest.mark.parametrize("cpu, model", [
    ("GenuineIntel-6-4E", "alder"),
    ("genuineintel-6-05e-3", "alder"),
    ("GenuineIntel-6-4E-F", "alder"),  # a later row matches too
    ("GenuineIntel-6-55-4", "alder"),
    ("GenuineIntel-6-55-B", "birch"),
    ("AuthenticAMD-25-A0-1", "cedar"),
])
def test_cpu_id_picks_the_first_row_that_matches(cpu: str, model: str) -> None:
    assert as_json("list", TREE, "--cpu-id", cpu)["table"] == str(TREE / model)


@pytest.mark.parametrize("cpu, cause", [
    ("GenuineIntel-6-55", "depends on the stepping"),
    ("GenuineIntel-6-4", "no table for GenuineIntel-6-4;"),
    ("xAuthenticAM-25-1", "no table for"),
    ("skylake", "--cpu-id takes Vendor-FAMILY-MODEL"),
    ("GenuineIntel-6-55-4-1", "--cpu-id takes Vendor-FAMILY-MODEL"),
])
def test_cpu_id_that_picks_nothing(cpu: str, cause: str) -> None:
    assert cause in refusal("list", TREE, "--cpu-id", cpu)


@pytest.mark.parametrize("pattern", [
    "GenuineIntel-6-4E|AuthenticAMD-25-1", "AuthenticAMD-25-12?", "AuthenticAMD-25-19*",
    "(Authentic|Other)AMD-25-1", "^authenticamd-25-1$"])
def test_a_pattern_need_not_start_with_the_id(tmp_path: Path, pattern: str) -> None:
    tree = copy_of_data(tmp_path) / "tree"
    (tree / "mapfile.csv").write_text(f"{pattern},v1,cedar,core\n")
    assert as_json("list", tree, "--cpu-id", "AuthenticAMD-25-1")["table"] == str(tree / "cedar")


def test_a_tree_defaults_to_the_host(tmp_path: Path) -> None:
    info = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.M))
    host = "{}-{}-{:X}-{:X}".format(info["vendor_id"], info["cpu family"], int(info["model"]),
                                    int(info["stepping"]))
    tree = copy_of_data(tmp_path) / "tree"
    (tree / "mapfile.csv").write_text(f"{host},v1,cedar,core\n.*,v1,alder,core\n")
    assert as_json("list", tree)["table"] == str(tree / "cedar")


def test_other_ways_to_name_a_table(tmp_path: Path) -> None:
    assert listed(OPROFILE / "unit_masks") == listed(f"{OPROFILE}/") == listed(OPROFILE)
    assert listed(TREE / "mapfile.csv", "--cpu-id", "GenuineIntel-6-4E") == listed(ALDER)
    assert "CPU_CLK_UNHALTED" in events("list", ".", cwd=OPROFILE).stdout
    assert "UOPS.TWO" in events("list", "/dev/stdin", input=PERFMON.read_text()).stdout
    bare = tmp_path / "bare.json"
    bare.write_text(json.dumps(json.loads(PERFMON.read_text())["Events"]))
    assert listed(bare)["BRANCHES.TAKEN"]["selector"] == "0x100000001c4"


def test_a_wide_umask_holds_the_second_mask_on_a_cpu_that_has_one(tmp_path: Path) -> None:
    table = tmp_path / "pipeline.json"
    table.write_text('[{"EventName": "B", "EventCode": "0xc4", "UMask": "0x101", "Counter": "9"}]')
    assert listed(table)["B"]["selector"] == "0x100000001c4"
    edit(table, '"9"', '"3"')
    assert "too wide" in listed(table)["B"]["guest"]["reason"]


def test_a_table_cannot_drive_the_terminal(tmp_path: Path) -> None:
    table = tmp_path / "t.json"
    table.write_text(json.dumps([{"EventName": "a\x1b[2J", "BriefDescription": "b\n\x9b%s",
                                  "\x1b": ""}]))
    for command in ("list", table), ("show", table, "a [2J"), ("lint", table):
        output = events(*command).stdout
        assert "a [2J" in output and not {"\x1b", "\x9b"} & set(output)


@pytest.mark.parametrize("args, cause", [
    ([], "Usage:"),
    (["frob"], "unknown command 'frob'"),
    (["list"], "name a table"),
    (["list", "/no/such"], "/no/such: No such file"),
    (["list", ALDER, "--against", ALDER], "unknown option --against"),
    (["list", ALDER, "--format", "xml"], "text or json"),
    (["list", ALDER / "metrics.json"], "no core events"),
    (["list", OPROFILE.parent], "no event table here"),
    (["show", ALDER], "one table and one event"),
    (["diff", ALDER], "two tables"),
])
def test_bad_command_lines(args: list[object], cause: str) -> None:
    assert cause in refusal(*args)


@pytest.mark.parametrize("name", ["list", "show", "lint", "diff", "sweep"])
def test_help(name: str) -> None:
    assert f"\n  {name} " in events("--help").stdout
    assert f"Usage: vpmu-check events {name} " in events(name, "--help").stdout


def test_amds_merge_event_is_no_event_and_flops_take_a_pair(tmp_path: Path) -> None:
    table = write_json(tmp_path / "zen.json", [
        {"EventName": name, "EventCode": code, "BriefDescription": "It counts."}
        for name, code in [("flops", "0x03"), ("high", "0x103"), ("merge", "0xfff")]])
    flops, high, merge = events("list", table).stdout.splitlines()[1:]
    assert flops.endswith("yes, but on Zen it takes a pair of counters") and high.endswith("yes")
    assert "no: event 0xfff is no event" in merge
    assert "a pair of counters" in events("show", table, "flops").stdout
    assert {name: entry["needs_pair"] for name, entry in listed(table, "--usable").items()} == {
        "flops": True, "high": False}
    assert not listed(table, "--cpu-id", "GenuineIntel-6-55")["flops"]["needs_pair"]
