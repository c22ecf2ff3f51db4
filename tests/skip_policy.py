"""A pytest plugin: with MEMWHERE_STRICT_SKIPS set, a test may skip only for a machine's limits.

The hardware recordings are optional too. Any other skip, as for a missing package, fails.
"""

import os
import re

import pytest

EXPECTED_REASON = re.compile(
    r"this (machine|kernel|processor)|these two processors|with one core|depends on the nodes"
    r"|\broot\b|namespace|the POSIX (clock|timer)|the file system does not|loader for 32-bit"
    r"|MEMWHERE_RECORDINGS")


def fail_unexpected_skip(report):
    if not report.skipped or not os.environ.get("MEMWHERE_STRICT_SKIPS"):
        return
    _, _, reason = report.longrepr
    if not EXPECTED_REASON.search(reason):
        report.outcome = "failed"
        report.longrepr = f"unexpected skip: {reason}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    fail_unexpected_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    fail_unexpected_skip((yield).get_result())
