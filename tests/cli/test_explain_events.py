# SPDX-License-Identifier: GPL-2.0-only
"""What "explain" says about the architectural events, and the page that is made from it."""

import re
import subprocess

import pytest
from event_tables import linux_tables
from suite_runs import BINARY, ROOT


def explain(*names):
    return subprocess.check_output([BINARY, "explain", *names], text=True)


def test_every_event_has_a_whole_entry():
    names = re.findall(r"^Events:(.*)", explain(), re.MULTILINE)[0].split()
    assert len(names) >= 13
    for name in names:
        labels = re.findall(r"^  (\w+) +\S", explain(name), re.MULTILINE)
        assert labels[:5] == ["counts", "omits", "asserted", "Intel", "AMD"], name


def test_slots_is_the_event_and_then_both_vendors_tests():
    event, tests = explain("slots").split("\n  tests ")
    assert "event 0xa4, unit mask 0x01; or fixed counter 3" in event
    assert "slots.width: " in tests and "slots.dispatch: " in tests


def test_a_test_in_the_area_is_still_a_test():
    assert explain("slots.width").startswith("slots.width\n  proves ")


def test_the_page_says_what_explain_says():
    page = subprocess.check_output([ROOT / "scripts/event-page"], text=True)
    saved = (ROOT / "docs/tested/architectural-events.md").read_text()
    assert saved == page, "run 'make event-page'"


@pytest.mark.parametrize("address, name, subject", [
    ("0x3f6", "MSR_PEBS_LD_LAT_THRESHOLD", "load latency"),
    ("0x3f7", "MSR_PEBS_FRONTEND", "FRONTEND_RETIRED"),
    ("0xc0011020", "MSR_AMD64_LS_CFG", "SpecLockMap"),
    ("0x3e3", "MSR_OMR_0+3", "off-module response"),
    ("0x14ce", "MSR_ARCH_LBR_CTL", "architectural LBRs"),
])
def test_a_register_that_guests_lack_is_explained(address, name, subject):
    text = " ".join(explain(address).split())
    assert text.startswith(f"{name} ({address}) ") and subject in text
    assert "KVM does not give it to guests" in text
    assert explain(name) == explain(address)


def test_every_extra_register_of_linuxs_tables_is_explained():
    lists = {found for path in linux_tables().rglob("*.json")
             for found in re.findall(r'"MSRIndex": "(.*)"', path.read_text())}
    addresses = {int(word, 16) for found in lists for word in found.split(",")} - {0}
    assert 0x3f6 in addresses
    for address in addresses:
        assert "'vpmu-check events list' marks" in " ".join(explain(hex(address)).split())
