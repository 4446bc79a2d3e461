# SPDX-License-Identifier: GPL-2.0-only
"""Tables as people save them, broken tables, and tables past the limits."""
import json
import os
import re
from collections.abc import Callable
from pathlib import Path

import pytest
from event_tables import DATA, copy_of_data, edit, events, listed, oprofile_table, refusal

PIPELINE = "tree/alder/pipeline.json"
MAPFILE = "tree/mapfile.csv"
EVENTS = "oprofile/i386/alder/events"
MASKS = "oprofile/i386/alder/unit_masks"


def recase_hex(text: str, recase: Callable[[str], str]) -> bytes:
    return re.sub(r"0x\w+|(?<=cmask=)\w+|(?<=-6-)[^,:]+,", lambda m: recase(m[0]), text).encode()


VARIANTS: dict[str, Callable[[str], bytes]] = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16le": lambda text: ("\ufeff" + text).encode("utf-16-le"),
    "utf-16be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "upper-hex": lambda text: recase_hex(text, str.upper),
    "lower-hex": lambda text: recase_hex(text, str.lower),
    "tabs": lambda text: (text.replace("    ", "\t") if text[0] in "[{" else
                          text.replace(" ", "\t")).encode(),
    "spaces": lambda text: text.replace("\t", "    ").replace("\n", "  \n").encode(),
    "blank-lines": lambda text: ("\n" + text.replace("\n", "\n \t\n\n")).encode(),
    "no-last-newline": lambda text: text.rstrip().encode(),
}


def everything(data: Path, with_lines: bool) -> str:
    tables = [["tree", "--cpu-id", "GenuineIntel-6-5E"], ["tree/cedar"], ["perfmon.json"],
              ["oprofile/i386/alder"]]
    results = [events(command, *table, "--format", "json", cwd=data)
               for table in tables for command in ("list", "lint")]
    assert [result.returncode for result in results] == [0] * len(results)
    text = "".join(result.stdout for result in results)
    return text if with_lines else re.sub(r'"line": \d+', "", text)


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_reads_like_the_clean_table(tmp_path: Path, variant: str) -> None:
    copy = copy_of_data(tmp_path)
    for file in filter(Path.is_file, copy.rglob("*")):
        file.write_bytes(VARIANTS[variant](file.read_text()))
    with_lines = variant != "blank-lines"
    assert everything(copy, with_lines) == everything(DATA, with_lines)


def test_a_mapfile_from_a_spreadsheet(tmp_path: Path) -> None:
    tree = copy_of_data(tmp_path) / "tree"
    (tree / "mapfile.csv").write_text(',,,\n"AuthenticAMD-25-[0-9]{1,2}", "v1","cedar","core",,\n')
    assert "ex_ret_instr" in listed(tree, "--cpu-id", "AuthenticAMD-25-11")


@pytest.mark.parametrize("file, old, new, cause", [
    (PIPELINE, '"0xc4",', '"0xc4",,', "not valid JSON"),
    (PIPELINE, '"Branches."', '"Branches.', "not valid JSON"),
    (PIPELINE, '"0xc4",', '"0xc4", "EventCode": "0xc5",', "duplicate object key"),
    (PIPELINE, '"0xc4"', '"c4"', 'EventCode is "c4", not a'),
    (PIPELINE, '"0xc4"', '"-1"', 'EventCode is "-1", not a'),
    (PIPELINE, '"0xc4"', '"0x"', 'EventCode is "0x", not a'),
    (PIPELINE, '"0xc4"', '"0xc4,zz"', 'EventCode is "0xc4,zz", not a'),
    (PIPELINE, '"0xc4"', '"0x1' + "0" * 16 + '"', "not a 64-bit number"),
    (PIPELINE, '"0xc4"', "null", "EventCode must be a string"),
    (PIPELINE, '"TOPDOWN.SLOTS"', "[]", "EventName must be a string"),
    (PIPELINE, '"0,2,3"', '"0-3"', 'Counter is "0-3"'),
    (PIPELINE, "counter 3", "counter 99", 'Counter is "Fixed counter 99"'),
    (PIPELINE, "    {", "    7, {", "must be a JSON object"),
    (PIPELINE, "Branches.", "Bra\0nches.", "NUL byte"),
    (PIPELINE, "TOPDOWN.SLOTS", "N" * 256, "limit of 255 bytes"),
    (PIPELINE, '"0xc4"', "[" * 100000, "limit of 16"),
    (PIPELINE, '"0xc4"', "[" + "0," * 1000000, "limit of 1000000 values"),
    ("perfmon.json", '"Events": [', '"Events": 1, "Rest": [', "Events must be an array"),
    (EVENTS, "event:0x60", "event:0xZZ", 'the event is "0xZZ"'),
    (EVENTS, "event:0x60 ", "", 'no "event:"'),
    (EVENTS, "event:0x60", "event:0x60 event:0x61", '"event:" is given twice'),
    (EVENTS, "um:slow", "um:fast", 'unit_masks has no "name:fast"'),
    (EVENTS, "um:slow", "um slow", 'expected key:value, but found "um"'),
    (EVENTS, "counters:0,2,3", "counters:0,,3", 'counters is "0,,3"'),
    (EVENTS, "i386/common", "i386/rare", 'cannot include "i386/rare"'),
    (EVENTS, "i386/common", "i386/alder", "include loop"),
    (EVENTS, "by kind", "x" * 4096, "limit of 4096 bytes"),
    (MASKS, "include:i386/common", "0x1 stray", 'no "name:" line above it'),
    (MASKS, "0x10 Loads", "0x1g Loads", 'the mask is "0x1g"'),
    (MASKS, "0x10 Loads", "0x10 extra:inv", "name must follow"),
    (MASKS, "cmask=c", "cmask=", "not a hex number"),
    (MASKS, "type:bitmask", "type:bits", 'the type is "bits"'),
    (MASKS, "name:sent", "name:none type:bitmask\nname:sent", "none has no masks"),
    (MAPFILE, "(4E|5E)", "(4E|5E", "bad pattern"),
    (MAPFILE, "(4E|5E)", "((4{99}){99}){99}", "too many repeats"),
    (MAPFILE, "(4E|5E)", "4" + "+" * 40, "too many repeats"),
    (MAPFILE, "(4E|5E)", "4" * 128, "limit of 128 bytes"),
    (MAPFILE, "v1,alder,core", "alder", "expected Family-model,"),
], ids=lambda value: repr(value[:24]))
def test_a_broken_table_gets_its_file_line_and_cause(tmp_path: Path, file: str, old: str, new: str,
                                                     cause: str) -> None:
    path = copy_of_data(tmp_path) / file
    line = edit(path, old, new)
    for command in "list", "lint":
        message = refusal(command, path)
        assert message.startswith(f"vpmu-check: {path}:{line}: ") and cause in message


@pytest.mark.parametrize("name, content, cause", [
    ("t.json", b" \n", ":1: the file is empty"),
    ("t.json", b'\n{"Metrics": []}', ":2: not an event table"),
    ("t.json", b'[\n{"EventName": "caf\xe9"}]', ":2: not valid JSON: unable to decode byte 0xe9"),
    ("t.json", b"\xff\xfe[\0]", ": cannot convert from UTF-16"),
    ("unit_masks", b"# caf\xe9\nname:caf\xe9", ":2: the line is not UTF-8"),
    ("mapfile.csv", b"Family-model,Version,Filename,EventType\n", ": no row has"),
])
def test_files_that_are_no_table(tmp_path: Path, name: str, content: bytes, cause: str) -> None:
    (tmp_path / name).write_bytes(content)
    assert f"{tmp_path / name}{cause}" in refusal("list", tmp_path / name)


@pytest.mark.parametrize("text, cause", [
    ("Filename,Family-model,Version,EventType\ncedar,AuthenticAMD-25-1,v1,core\n",
     ":1: Filename is column 1, but"),
    ("Family-model,Filename,Version,EventType\nAuthenticAMD-25-1,cedar,v1,core\n",
     ":1: Filename is column 2, but"),
    ("AuthenticAMD-25-1,v1,core,cedar\n", ': no row has the EventType "core" or "hybridcore";'),
])
def test_a_mapfile_with_its_columns_in_another_order(tmp_path: Path, text: str, cause: str) -> None:
    path = copy_of_data(tmp_path) / MAPFILE
    path.write_text(text)
    order = "the columns must be in the order Family-model,Version,Filename,EventType"
    assert f"{path}{cause} {order}" in refusal("list", path, "--cpu-id", "AuthenticAMD-25-1")


def test_an_entry_with_no_name_is_not_dropped_in_silence(tmp_path: Path) -> None:
    path = copy_of_data(tmp_path) / PIPELINE
    edit(path, "EventName", "Name")
    assert f"{path}:2: warning: this entry has no EventName" in events("list", path).stderr


def test_folders_that_are_no_table(tmp_path: Path) -> None:
    copy = copy_of_data(tmp_path)
    (copy / MASKS).unlink()
    assert f"{copy / MASKS}: missing" in refusal("list", copy / EVENTS)
    os.mkfifo(copy / "tree/cedar/pipe.json")
    assert "pipe.json: not a regular file" in refusal("list", copy / "tree/cedar")
    (copy / "other.json").write_bytes((copy / "perfmon.json").read_bytes())
    assert "a table of its own" in refusal("list", copy)


def test_the_size_limit(tmp_path: Path) -> None:
    path = tmp_path / "big.json"
    path.write_text('[{"EventName": "a"}]'.ljust(16 << 20))
    assert list(listed(path)) == ["a"]
    os.truncate(path, 1 << 36)
    assert "larger than the limit of 16 MiB" in refusal("list", path)


def test_an_include_loop_through_another_table(tmp_path: Path) -> None:
    first = oprofile_table(tmp_path / "i386/a", "include:i386/b\n")
    second = oprofile_table(tmp_path / "i386/b", "\ninclude:i386/a\n")
    assert f"{second}/events:2: include loop: {first}/events" in refusal("list", first)


def test_limits_on_includes(tmp_path: Path) -> None:
    for n in range(9):
        oprofile_table(tmp_path / f"i386/{n}", f"include:i386/{n + 1}\n" * 100)
    oprofile_table(tmp_path / "i386/9", "event:0x1 um:m name:e : Once\n")
    (tmp_path / "i386/1/unit_masks").write_text("name:m type:mandatory\n0x0 No unit mask\n")
    assert len(events("list", tmp_path / "i386/1").stdout.splitlines()) == 2
    assert "8/events:1: includes are nested deeper than the limit of 8" in \
        refusal("list", tmp_path / "i386/0")

    for n in range(65):
        oprofile_table(tmp_path / f"leaf/{n}", "")
    wide = oprofile_table(tmp_path / "i386/wide", "".join(f"include:leaf/{n}\n" for n in range(65)))
    assert "events:65: more than the limit of 64 included files" in refusal("list", wide)


def test_masks_cannot_multiply_events_without_limit(tmp_path: Path) -> None:
    table = oprofile_table(tmp_path / "t", "event:0x1 um:m name:e\n" * 5000,
                           "name:m type:exclusive\n" + "0x1 text\n" * 5000)
    assert "more than the limit of 50000 events" in refusal("lint", table)


def test_oprofile_tables_for_amd(tmp_path: Path) -> None:
    table = oprofile_table(tmp_path / "x86-64/family10",
                           "event:0x1c0 counters:0,1 um:m name:X87 : x87 operations\n"
                           "event:0xf000 ext:ibs_fetch um:m name:IBS_FETCH : Fetch samples\n",
                           "name:m type:mandatory default:0x1\n0x1 No unit mask\n")
    assert {name: e["selector"] for name, e in listed(table).items()} == {"X87": "0x1000001c0"}
    assert events("lint", table).returncode == 0
    assert events("lint", table, "--cpu-id", "GenuineIntel-6-4E").returncode == 1


def test_a_file_named_dash_is_not_standard_input(tmp_path: Path) -> None:
    (tmp_path / "-").write_text('[{"EventName": "in_file", "EventCode": "0x1"}]')
    result = events("list", "-", cwd=tmp_path, input='[{"EventName": "piped"}]')
    assert result.returncode == 0 and "in_file" in result.stdout


def test_blanks_and_controls_become_one_space(tmp_path: Path) -> None:
    # U+00A1 follows the no-break space, and the last byte of "à" is that of a no-break space.
    text = "\u00a0a\x1b\x7f b\u0080\u009f\u00a0~\u00a1à \t"
    (tmp_path / "core.json").write_text(json.dumps([{"EventName": "e", "BriefDescription": text}]))
    assert listed(tmp_path)["e"]["brief"] == "a b ~\u00a1à"


def test_a_path_that_is_not_utf8_is_valid_in_json(tmp_path: Path) -> None:
    path = tmp_path / os.fsdecode(b"\xc3\xa9\xe9.json")
    path.write_text('[{"EventName": "e"}]')
    assert listed(path)["e"]["where"]["name"]["file"] == str(tmp_path / "é\ufffd.json")
