"""run --paused, memwhere_pause() and memwhere_resume()."""

import pytest
from harness import (BIG, BRIEF, PROGRAMS, TESTS, allocated_at, execute, label_of, memwhere,
                     profile, record, report)

PAUSED = ("--paused",)


@pytest.fixture
def pauses(program):
    return program("pauses.c")


def variable(result, mark):
    return allocated_at(result, label_of("pauses.c", mark))


def test_only_the_resumed_part_counts(pauses, clock):
    result = profile(pauses, "once", clock=clock, options=PAUSED)
    assert result["cpu_seconds"] == pytest.approx(BRIEF, abs=0.08)
    assert result["paused_seconds"] >= 2 * BRIEF
    assert variable(result, "seen")["share"] > 0.9
    unseen = variable(result, "unseen")
    assert (unseen["time_samples"], unseen["access_samples"], unseen["bytes"]) == (0, 0, BIG)
    assert "sampling was paused for" in memwhere("report", "profile").stdout


def test_stretches_shorter_than_a_period(pauses, has_perf):
    if not has_perf:
        pytest.skip("the POSIX clock has too few ticks to judge by")
    seconds = float(record(pauses, "often", options=(*PAUSED, "--rate", "1000")).stdout)
    result = report("profile")
    assert result["cpu_seconds"] == pytest.approx(seconds, rel=0.2)
    assert result["time_samples"] == pytest.approx(1000 * seconds, rel=0.5)
    stacks = memwhere("report", "--by", "function", "profile").stdout
    assert "spin_seen" in stacks and "spin_unseen" not in stacks


def test_page_faults_of_pauses_are_left_out(pauses, has_perf):
    result = profile(pauses, "faults", options=PAUSED)
    assert 2000 <= result["page_faults"] + 2 < 2500
    if has_perf:
        assert variable(result, "unseen_pages")["page_faults"] == 0
        assert variable(result, "seen_pages")["page_faults"] == pytest.approx(2000, rel=0.5)


def test_child_of_a_paused_process_is_paused(pauses):
    result = profile(pauses, "forked")
    assert result["cpu_seconds"] == pytest.approx(BRIEF, abs=0.08)
    assert variable(result, "unseen")["time_samples"] == 0


def test_run_without_pauses_says_so():
    result = profile("true")
    assert result["paused_seconds"] == 0 and not result["warnings"]


def test_fortran_module():
    execute("gfortran", "-O2", "-std=f2008", "-Wall", "-Werror",
            TESTS.parent / "include/memwhere.f90", PROGRAMS / "pauses_fortran.f90", "-o", "pauses")
    execute("./pauses")
    assert profile("./pauses", options=PAUSED)["cpu_seconds"] == pytest.approx(0.1, abs=0.05)
