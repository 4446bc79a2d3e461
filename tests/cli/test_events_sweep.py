# SPDX-License-Identifier: GPL-2.0-only
"""What "events sweep" decides without a guest, so on any host. tests/lab has the rest."""
import codecs
import json
import os
import re
import shlex
from pathlib import Path
from typing import Any

import pytest
from event_tables import DATA, OPROFILE, TREE, event, events, refusal, write_json
from saved_results import vpmu

ALDER = TREE / "alder"
DENY = DATA / "deny.list"


def cases(*args: object, under: str = "sweep.") -> dict[str, Any]:
    result = events("sweep", *args, "--format", "json")
    assert result.returncode != 2, result.stderr
    return {case["name"].removeprefix(under): case for case in json.loads(result.stdout)["cases"]
            if case["name"].startswith(under)}


def faults(table: Path, path: Path) -> dict[str, str]:
    return {name: case["observed"]
            for name, case in cases(table, "--filter", path, under="sweep.list").items()
            if case["status"] != "pass"}


def write_list(folder: Path, *lines: str) -> Path:
    (folder / "my list").write_text("\n".join(lines))
    return folder / "my list"


def write_table(folder: Path, names: list[str]) -> Path:
    """Each event has an encoding of its own."""
    (folder / "table.json").write_text(json.dumps([
        {"EventName": name, "EventCode": hex(1 + i // 256), "UMask": hex(i % 256), "Counter": "0"}
        for i, name in enumerate(names)]))
    return folder / "table.json"


@pytest.mark.parametrize("glob, selected", [
    ("Inst_Retired.*", {"inst_retired.any", "inst_retired.any_p"}),
    ("INST_RETIRED", {"inst_retired.any", "inst_retired.any_p"}),
    ("sweep.count.inst_retired.any", {"inst_retired.any"}),
])
def test_globs_select_events_or_cases(glob: str, selected: set[str]) -> None:
    assert cases(ALDER, glob, under="sweep.count.").keys() == selected


def test_case_names_suit_ktap_whatever_the_table_says(tmp_path: Path) -> None:
    table = write_table(tmp_path, ["A.B", "a_b", "A.B", "a_b-2", "ok 1 # SKIP", "é*"])
    names = re.findall(r"^(?:not )?ok \d+ (\S+)", events("sweep", table, "--format=ktap").stdout,
                       re.M)
    assert names == [f"sweep.count.{name}"
                     for name in ["a.b", "a_b-2", "a.b-3", "a_b_2", "ok_1___skip", "___"]]
    assert list(cases(table, "sweep.count.a.b-3")) == ["count.a.b-3"]


def test_a_list_is_checked_against_the_table() -> None:
    assert faults(ALDER, DENY) == {
        ".no_such.event": "the table has no NO_SUCH.EVENT",
        ".fill_queue.reads":
            "listing FILL_QUEUE.READS also denies FILL_QUEUE.CYCLES_WITH_READS, FILL_QUEUE.BURSTS",
    }
    assert cases(ALDER, "--filter", DENY)["list.no_such.event"]["where"] == f"{DENY}:6"


def test_a_fault_in_the_list_fails_and_its_rerun_line_works(tmp_path: Path) -> None:
    path = write_list(tmp_path, "allow", "NO_SUCH.EVENT")
    result = events("sweep", TREE, "--cpu-id", "GenuineIntel-6-4E", "--filter", path, "inst_*",
                    "--output", tmp_path / "saved")
    assert result.returncode == 1 and "the table has no NO_SUCH.EVENT" in result.stdout
    rerun = re.findall(r"rerun +(.*)", result.stdout)[0]
    assert rerun in vpmu("report", *(tmp_path / "saved").iterdir()).stdout
    again = vpmu(*shlex.split(rerun)[1:])
    assert again.returncode == 1 and "the table has no NO_SUCH.EVENT" in again.stdout


@pytest.mark.parametrize("names, expected", [
    (["fill_queue.reads", "FILL_QUEUE.BURSTS", "FILL_QUEUE:CYCLES_WITH_READS"], {}),
    # A guest cannot program the twin that needs AnyThread, so only one way round does harm.
    (["CPU_CLK_UNHALTED.THREAD_P"], {}),
    (["CPU_CLK_UNHALTED.THREAD_P_ANY"], {
        ".cpu_clk_unhalted.thread_p_any":
            "listing CPU_CLK_UNHALTED.THREAD_P_ANY also allows CPU_CLK_UNHALTED.THREAD_P"}),
    (["INST_RETIRED.ANY_P"], {}),
    (["UNC_RING.CLOCKS"], {".unc_ring.clocks": "UNC_RING.CLOCKS is an uncore event"}),
    ([], {}),
])
def test_names_that_kvm_can_and_cannot_tell_apart(tmp_path: Path, names: list[str],
                                                  expected: dict[str, str]) -> None:
    assert faults(ALDER, write_list(tmp_path, "allow", *names)) == expected


def notes(table: Path, path: Path) -> list[str]:
    return [case.get("note") or case["status"]
            for case in cases(table, "--filter", path, under="sweep.list.").values()]


MISSES = "event 0x2e with unit mask 0x41: LONGEST_LAT_CACHE.MISS"
HIGH_MASKS = "event 0x2e with (unit mask & 0xf0) == 0x40: LONGEST_LAT_CACHE.MISS"


@pytest.mark.parametrize("line, meaning", [
    *((line, MISSES) for line in [
        "0x412e", "0X412E", "16686", "r412e", "0x412eULL, /* misses */", "event=0x2e,umask=0x41",
        "/* misses */ 0x412e,", "/* not\n0xc4 # or // this\n*/ 0x412e", "0x412e # /* or this",
        "cpu/event=0x2e,umask=0x41/", "select = 46  umask = 65", "0xff0000000000412e"]),
    *((line, HIGH_MASKS) for line in [
        "event=0x2e,mask=0xf0,match=0x40", "0xf00000000000402e",
        "KVM_PMU_ENCODE_MASKED_ENTRY(0x2e, /* mask */ 0xf0, 0x40, false)",
        "KVM_PMU_ENCODE_MASKED_ENTRY(0x2e, 0xf0, 0x40, false), // misses"]),
    *((line, "fixed counter 0: INST_RETIRED.ANY") for line in [
        "fixed0", "Fixed 0", "fixed=0", "fixed_counter_bitmap=0x1"]),
    ("fixed_counter_bitmap=9", "the fixed counters of bitmap 0x9: INST_RETIRED.ANY, TOPDOWN.SLOTS"),
    ("0x77", "event 0x77 with unit mask 0x00: no event of the table"),
])
def test_each_way_to_write_an_entry(tmp_path: Path, line: str, meaning: str) -> None:
    assert notes(ALDER, write_list(tmp_path, "deny", line)) == [f"denies {meaning}"]


def test_the_top_of_an_amd_event_is_in_bits_35_to_32(tmp_path: Path) -> None:
    path = write_list(tmp_path, "allow", "0x100001ea0", "event=0x1a0,umask=0x1e", "0x1ea0")
    assert [note.split(": ")[1] for note in notes(TREE / "cedar", path)] == [
        "de_empty_slots.backend", "de_empty_slots.backend", "no event of the table"]


def test_a_fixed_counter_does_nothing_on_amd(tmp_path: Path) -> None:
    path = write_list(tmp_path, "deny", "fixed0", "fixed_counter_bitmap=0")
    assert faults(TREE / "cedar", path) == {".fixed0": "fixed0: AMD has no fixed counters"}


def test_a_fixed_counter_of_kvm_or_of_the_table_has_an_effect(tmp_path: Path) -> None:
    path = write_list(tmp_path, "deny", "fixed2", "fixed3", "fixed_counter_bitmap=0xffffffff")
    assert faults(ALDER, path) == {}
    assert list(faults(write_table(tmp_path, ["A"]), path)) == [".fixed3"]


@pytest.mark.parametrize("action, verb", [("allow", "allows"), ("deny", "denies")])
def test_a_second_name_is_no_other_event(tmp_path: Path, action: str, verb: str) -> None:
    fixed = {"EventCode": "0", "Counter": "Fixed counter 0"}
    names = [event("NEW"), event("OLD"), event("INST_RETIRED.ANY", **fixed),
             event("INST_RETIRED.PREC_DIST", **fixed)]
    path = write_list(tmp_path, action, "NEW", "INST_RETIRED.ANY")
    assert faults(write_json(tmp_path / "table.json", names), path) == {}
    table = write_json(tmp_path / "table.json", [*names, event("EDGES", EdgeDetect="1")])
    assert faults(table, path) == {".new": f"listing NEW also {verb} EDGES"}
    assert faults(table, write_list(tmp_path, action, "EDGES", "NEW")) == {}


def test_json_says_what_lines_do(tmp_path: Path) -> None:
    assert notes(ALDER, DATA / "codes.filter") == notes(ALDER, DATA / "codes.list")
    assert faults(ALDER, DATA / "codes.filter") == {}
    struct = write_json(tmp_path / "filter", {
        "action": 1, "nevents": 1, "fixed_counter_bitmap": 1, "flags": 1, "events": [0x2e]})
    assert notes(ALDER, struct) == ["denies fixed counter 0: INST_RETIRED.ANY",
                                    "denies event 0x2e with any unit mask: LONGEST_LAT_CACHE.MISS"]


def test_flags_say_what_a_number_with_no_mask_is(tmp_path: Path) -> None:
    lines = ["deny", "0x2e", "0xff000000000000c4"]
    assert "my list:2: warning: 0x2e is taken as a plain entry" in \
        events("sweep", ALDER, "--filter", write_list(tmp_path, *lines)).stderr
    path = write_list(tmp_path, *lines, "flags=KVM_PMU_EVENT_FLAG_MASKED_EVENTS")
    assert events("sweep", ALDER, "--filter", path).stderr == ""
    assert "any unit mask" in notes(ALDER, path)[0]


@pytest.mark.parametrize("lines, fault", [
    (["0x4300c4"], "so KVM ignores it"), (["event=0x1c4"], "so KVM ignores it"),
    (["flags=0", "0xff000000000000c4"], "so KVM ignores it"),
    (["0xff000000004300c4"], "so KVM refuses the list"),
    (["event=0x1c4,mask=0,match=0"], "so KVM refuses the list"),
    (["event=0xc4,mask=0xf0,match=0x41"], "bits outside its mask"),
    *(([line], "neither KVM nor the table has such a fixed counter")
      for line in ["fixed31", "fixed4", "fixed_counter_bitmap=0xf0"]),
    (["0x300"], "perf's name for a fixed counter"),
    (["0x1c4", "event=0xc4,mask=1,match=0,exclude"], "it excludes nothing"),
    (["LONGEST_LAT_CACHE.MISS", "event=0x2e,mask=1,match=1,exclude"],
     "line 3 does, so listing LONGEST_LAT_CACHE.MISS has no effect"),
])
def test_an_entry_that_does_nothing_fails(tmp_path: Path, lines: list[str], fault: str) -> None:
    observed, = faults(ALDER, write_list(tmp_path, "deny", *lines)).values()
    assert fault in observed


def test_a_code_lists_all_that_share_it(tmp_path: Path) -> None:
    assert faults(ALDER, write_list(tmp_path, "deny", "FILL_QUEUE.READS", "0x160")) == {}


def test_a_code_that_the_table_lacks_is_swept_too(tmp_path: Path) -> None:
    path = write_list(tmp_path, "deny", "0x77", "event=0x77", "0xc4", "fixed_counter_bitmap=3")
    assert list(cases(ALDER, "--filter", path, under="sweep.filter.raw.")) == ["0x77", "fixed1"]


def test_masked_entries_fit_where_names_do_not(tmp_path: Path) -> None:
    table = write_table(tmp_path, [f"E.N{i}" for i in range(400)])
    path = write_list(tmp_path, "allow", "event=1,mask=0,match=0", "event=2,mask=0,match=0")
    assert [note.split(" and ")[1] for note in notes(table, path)] == ["248 more", "136 more"]
    assert faults(table, path) == {}
    assert faults(table, write_list(tmp_path, "allow", *map(hex, range(1, 200)),
                                    *(f"E.N{i}" for i in range(1, 103)))) == {"-size": "301"}


def test_atoms_reference_cycles_take_an_entry_and_no_fixed_counter(tmp_path: Path) -> None:
    table = write_json(tmp_path / "atom.json", [
        event("CPU_CLK_UNHALTED.REF_TSC", EventCode="0", UMask="3", Counter="Fixed counter 2"),
        event("CPU_CLK_UNHALTED.REF", EventCode="0x3c"),
        event("TWIN", EventCode="0x3c", CounterMask="1")])
    assert faults(table, write_list(tmp_path, "deny", "CPU_CLK_UNHALTED.REF")) == {
        ".cpu_clk_unhalted.ref": "listing CPU_CLK_UNHALTED.REF also denies TWIN"}


def test_cpus_repeats_each_event() -> None:
    cpus = sorted(os.sched_getaffinity(0))[:2]
    assert list(cases(ALDER, "inst_retired.any", "--cpus", ",".join(map(str, cpus)))) == [
        f"count.inst_retired.any.cpu{cpu}" for cpu in cpus]


def test_a_list_suits_an_oprofile_table(tmp_path: Path) -> None:
    path = write_list(tmp_path, "deny", "INST_RETIRED", "nothing")
    assert faults(OPROFILE, path).keys() == {".nothing"}


@pytest.mark.parametrize("count, expected", [(300, {}), (301, {"-size": "301"})])
def test_kvm_takes_300_entries(tmp_path: Path, count: int, expected: dict[str, str]) -> None:
    names = [f"E.N{i}" for i in range(count)]
    path = write_list(tmp_path, "deny", *names, "e.n0", "E_N1")
    assert faults(write_table(tmp_path, names), path) == expected


@pytest.mark.parametrize("saved", [
    lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    lambda text: text.encode("utf-16"),
    lambda text: text.replace("\n", " \n\n\t").replace("deny", "DENY").encode(),
], ids=["bom-crlf", "utf-16", "blanks-case"])
def test_a_list_reads_the_same_however_it_was_saved(tmp_path: Path, saved: Any) -> None:
    (tmp_path / "list").write_bytes(saved(DENY.read_text()))
    assert faults(ALDER, tmp_path / "list") == faults(ALDER, DENY)


@pytest.mark.parametrize("lines, cause", [
    (["# nothing"], ': empty: a list starts with "allow" or "deny"'),
    (["", "A.B"], ':2: the first line must be "allow" or "deny", not "A.B"'),
    (["allow", "A.B", "deny"], ':3: a second "deny"'),
    (["deny", "A.B C.D"], ":2: give one event name a line"),
    (["deny", "A.B,C.D"], ":2: give one event name a line"),
    (["deny", "0xc0, 0xc4"], ":2: give one event name a line, or one code"),
    (["deny", "/* two", "lines */", "0xc0, /* and */ 0xc4"], ":4: give one event name a line"),
    (["deny", "0xc0 /*/", "0xc4"], ":2: this comment never ends"),
    (["deny", "event=1,umask=010"], ':2: umask is "010", which C takes for octal'),
    (['{"action": 1, "nevents": 3, "events": [1]}'], ': "nevents" must be 1'),
    (["deny", "0xzz"], ':2: code is "0xzz", not a number'),
    (["deny", "0x1" + "0" * 16], ":2: code is"),
    (["deny", "event=0x1000"], ':2: event is "0x1000", not a number from 0 to 0xfff'),
    (["deny", "event=0xc4,umask"], ':2: umask is ""'),
    (["deny", "event=0xc4,cmask=1"], ':2: KVM\'s filter has no "cmask"'),
    (["deny", "event=0xc4,mask=0xf0"], ':2: "event=0xc4,mask=0xf0" is not one entry'),
    (["deny", "event=0xc4,umask=1,exclude"], ':2: "event=0xc4,umask=1,exclude" is not one'),
    (["deny", "event=1,select=2"], ":2: event is given twice"),
    (["deny", "="], ":2: KVM's filter has no"),
    (["deny", "fixed32"], ':2: fixed is "32"'),
    (["deny", "KVM_PMU_ENCODE_MASKED_ENTRY(1, 2, 3)"], ":2: expected KVM_PMU_ENCODE"),
    (["deny", "flags=0", "event=1,mask=0,match=0"], ":3: a masked entry, but flags is 0"),
    (["deny", "flags=0", "flags=1"], ":3: flags is given twice"),
    (['{"events": []}'], ': the list has no "action"'),
    (['{"action": 2}'], ":1: the action must be"),
    (['{"action": 1,', '"event": []}'], ':2: unknown key "event"'),
    (['{"action": 1, "events": [1,', '{"select": 1, "cmask": 1}]}'], ":2: KVM's filter has no"),
    (['{"action": 1, "events": [-1]}'], ':1: "-1" is neither a name nor a code'),
    (['{"action": 1, "events": [[1]]}'], ':1: "[1]" is neither a name nor a code'),
    (["deny", "A" * 256], ":2: the name is longer than the limit of 255 bytes"),
    (["deny", *map(str, range(4097))], ":4098: more than the limit of 4096 names"),
])
def test_a_broken_list_gets_its_line_and_cause(tmp_path: Path, lines: list[str],
                                               cause: str) -> None:
    path = write_list(tmp_path, *lines)
    assert f"{path}{cause}" in refusal("sweep", ALDER, "--filter", path)


@pytest.mark.parametrize("args, cause", [
    ([], "name a table"),
    ([DATA / "absent"], "No such file"),
    ([ALDER, "no_such*"], "no core event matches 'no_such*'"),
    ([TREE, "--cpu-id", "skylake"], "--cpu-id takes Vendor-FAMILY-MODEL"),
    ([ALDER, "--format", "html"], "--format takes"),
    ([ALDER, "--filter", DATA / "absent"], "No such file"),
    ([ALDER, "--filter", DENY, "--filter", DENY], "give --filter once"),
    ([ALDER, "--cpus", "first"], "--cpus"),
    ([ALDER, "--jobs", "0"], "--jobs takes"),
    ([ALDER, "--thorough"], "--thorough"),
])
def test_bad_command_lines(args: list[object], cause: str) -> None:
    assert cause in refusal("sweep", *args)
    assert events("sweep", "--bisect", *args).returncode == 128
