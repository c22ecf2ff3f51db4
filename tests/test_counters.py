"""--counter, through PAPI's software events, which need no PMU."""

import os

import pytest
from harness import execute, memwhere, one_line_error, record, report

FAULTS, TIME = "perf::PAGE-FAULTS", "perf::TASK-CLOCK"


@pytest.fixture
def counted(program):
    binary = program("counted.c", "-lpapi")
    if execute(binary, "own_papi", FAULTS, status=None).returncode:
        pytest.skip("PAPI has turned its perf_event component off on this machine")
    return binary


def test_counters_go_by_function_path_and_thread(counted):
    record(counted, "faults", options=["--counter", FAULTS, "--counter", TIME])

    def faults(grouping, label):
        return sum(row["counters"][FAULTS] for row in report("profile", "--by", grouping)["rows"]
                   if label in row["name"])

    assert faults("function", "fault_in") == pytest.approx(40000, rel=0.1)
    assert faults("path", "on_thread") == pytest.approx(30000, rel=0.1)
    assert faults("thread", "thread 0") == pytest.approx(10000, rel=0.1)
    assert report("profile")["counters"][TIME] > 0
    assert "FAULTS" in memwhere("report", "--by", "function", "profile").stdout.split("STALL")[1]


def test_program_that_uses_papi_itself_keeps_working(counted):
    own = int(record(counted, "own_papi", FAULTS, options=["--counter", FAULTS]).stdout)
    assert own == pytest.approx(10000, rel=0.1)
    assert report("profile")["counters"][FAULTS] >= 20000


def test_program_that_reuses_the_counters_descriptors_keeps_its_files(counted):
    record("prlimit", "--nofile=64", counted, "reuses_descriptors",
           options=["--counter", FAULTS, "--counter", TIME])
    assert [text for text in report("profile")["warnings"] if "PAPI counters" in text]


def test_counters_leave_the_low_descriptors_to_the_program(counted):
    assert record(counted, "lowest_descriptor", options=["--counter", FAULTS]).stdout == "3\n"


def test_unknown_event_fails_before_the_program_starts():
    result = memwhere("run", "--counter", "NO_SUCH_EVENT", "echo", "ran", status=1)
    one_line_error(result, "NO_SUCH_EVENT", "papi_avail")
    assert not os.listdir()


def test_papi_is_loaded_only_on_request():
    assert "papi" not in record("cat", "/proc/self/maps").stdout.replace(os.getcwd(), "")
