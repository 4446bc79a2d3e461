# SPDX-License-Identifier: GPL-2.0-only
"""Orders the tests, and ends the output with one line of totals, which .ci/run reads."""

from __future__ import annotations

import os

import pytest

# Container images often set it, and it hides what a user's buffered output does at a closed pipe.
os.environ.pop("PYTHONUNBUFFERED", None)


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """The lab's files take minutes each. With those first, no worker waits long for the last."""
    items.sort(key=lambda item: not item.nodeid.startswith("tests/lab/"))


def pytest_unconfigure(config: pytest.Config) -> None:
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return
    passed, failed, errors, skipped = (len(reporter.stats.get(outcome, []))
                                       for outcome in ("passed", "failed", "error", "skipped"))
    print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
