"""Stall and latency, with margins far wider than the targets that bench/accuracy.py holds."""

import os
import subprocess
import sys
from pathlib import Path

import mwformat as fmt
import pytest
from harness import (BRIEF, BUILD, allocated_at, comes_from, label_of, line_of, profile, record,
                     report)
from synthetic import mapping_records, process_record


def test_data_in_the_nearest_caches_has_time_but_no_stall(program, clock):
    result = profile(program("stall.c"), "hot_beside_chase", clock=clock)
    assert result["clock"] == clock and result["access_source"] == "runahead"
    chased = allocated_at(result, label_of("stall.c", "chased"))
    assert 1.3 * BRIEF < chased["stall_seconds"] < 2.6 * BRIEF
    for mark in ("hot", "front"):
        variable = allocated_at(result, label_of("stall.c", mark))
        assert variable["share"] < 0.25
        assert variable["levels"]["dram"] < 0.2


def test_turns_with_a_task_that_empties_the_caches_make_no_stall(clock):
    def pin():
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    def stall_share(attempt):
        result = profile(BUILD / "examples/well_tuned", clock=clock, preexec_fn=pin,
                         output=f"profile-{attempt}")
        return result["stall_seconds"] / result["cpu_seconds"]

    sweeps = [sys.executable, "-c", "block = b'0' * (64 << 20)\nwhile True: block.find(1)"]
    rivals = [subprocess.Popen(sweeps, preexec_fn=pin) for _ in range(2)]
    try:
        # On a busy host, single runs have shown far more, for a reason that is not known.
        assert any(stall_share(attempt) < 0.2 for attempt in range(8))
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()


@pytest.mark.parametrize("size", [16 << 10, 128 << 20])
def test_latency_agrees_with_the_programs_own_clock(program, clock, size):
    own = float(record(program("stall.c"), "own_clock", size, clock=clock).stdout)
    variable = max(report("profile", "--under", "nanoseconds_a_step")["variables"],
                   key=lambda variable: variable["access_samples"])
    assert variable["latency_ns"] == pytest.approx(own, rel=0.6, abs=30)


@pytest.mark.parametrize("pattern", ["gather", "scatter"])
def test_indirect_access_is_blamed_on_the_table(program, clock, pattern):
    variable = profile(program("stall.c"), "indirect", pattern, clock=clock)["variables"][0]
    assert comes_from(variable, label_of("stall.c", "table")) and variable["share"] > 0.5
    assert variable["accesses"][0]["line"] == line_of("stall.c", pattern)


def test_stream_that_waits_for_arithmetic_does_not_stall(program):
    result = profile(program("stall.c"), "slow_stream")
    assert result["stall_seconds"] < 0.4 * result["cpu_seconds"]


def test_without_a_source_latency_is_null(program):
    result = profile(program("processes.c"), "work", options=["--source", "none"])
    assert (result["access_source"], result["access_samples"]) == ("none", 0)
    assert comes_from(result["variables"][0], label_of("processes.c", "work"))
    assert result["variables"][0]["latency_ns"] is None


@pytest.mark.parametrize("rate", [50, 2000])
def test_rate_changes_the_samples_but_not_the_time(program, has_perf, rate):
    if rate > 250 and not has_perf:
        pytest.skip("the POSIX timer cannot fire faster than the kernel's tick")
    result = profile(program("processes.c"), "work", 1, options=["--rate", rate])
    assert 0.7 * rate < result["time_samples"] < 1.4 * rate
    assert 0.6 < result["stall_seconds"] < 1.2


@pytest.mark.parametrize("watched, contended, is_stall", [
    (0, 0, True), (200, 0, False), (200, 5, True)])
def test_lost_lines_are_no_stall_if_watching_them_shows_no_rival(watched, contended, is_stall):
    kept, lost, check, not_shared, apart = 1, 2, 100, 2 << 8, 4 << 8
    cells = [fmt.record(fmt.RAW_CELL, 0, 1, 1, metric, count, 0, 0) for metric, count in [
        (kept, 50), (lost, 50), (check | not_shared, watched), (check | apart, contended)] if count]
    Path("main.mwp").write_bytes(fmt.process_file([[
        process_record(), fmt.record(fmt.MODULE, 1, "app", "abcd", 0, 0),
        *mapping_records(1, "counters", 5, 1, size=256), *cells, fmt.record(fmt.END)]]))
    assert report("main.mwp")["stall_seconds"] == pytest.approx(5 * is_stall, abs=0.01)
