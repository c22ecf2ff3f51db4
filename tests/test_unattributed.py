"""Stall at unknown addresses, and time in code that cannot be analyzed."""

import shutil
from pathlib import Path

import perfdata as perf
import pytest
from harness import TESTS, advice, line_of, memwhere, profile, report
from pytest import approx
from synthetic import write_process
from synthetic_samples import write_unattributed_process

SOURCE = "unattributed.c"


def get_unanalyzed_shares_by_function():
    return {row["name"]: row["unanalyzed_seconds"] / row["cpu_seconds"]
            for row in report("profile", "--by", "function")["rows"] if row["cpu_seconds"]}


def test_stall_on_a_raw_mapping_is_a_finding_with_its_line(program):
    summary = memwhere("run", "-o", "profile", program(SOURCE), "raw_mapping").stderr
    line = line_of("work.h", "follow")
    finding = advice("profile")[0]
    assert [finding[key] for key in ("property", "variable", "file", "line")] == [
        "UnknownAddresses", "[unknown]", "work.h", line]
    assert "UnknownAddresses" in summary and f"work.h:{line}" in summary
    text = memwhere("report", "profile").stdout
    assert "1  [unknown]" in text and f"work.h:{line}" in text


def test_unknown_addresses_are_ranked_in_the_text_but_not_among_the_json_variables():
    write_unattributed_process("profile/1.mwp", known_seconds=5, unknown_seconds=3)
    text = memwhere("report", "profile").stdout
    assert "1  grid" in text and "2  [unknown]" in text
    assert [variable["name"] for variable in report("profile")["variables"]] == ["grid"]


def test_minor_stall_at_unknown_addresses_is_not_listed():
    write_unattributed_process("profile/1.mwp", known_seconds=99, unknown_seconds=1)
    assert "[unknown]" not in memwhere("report", "profile").stdout
    assert [finding["property"] for finding in advice("profile")] == ["MemoryBound"]


def test_time_after_an_undecodable_instruction_is_unanalyzed(program, clock):
    result = profile(program(SOURCE), "undecodable", clock=clock)
    shares = get_unanalyzed_shares_by_function()
    assert shares["decodable_loop"] == 0
    assert shares["loop_after_apx"] > 0.9 and shares["loop_around_apx"] > 0.9
    assert result["unanalyzed_share"] == approx(2 / 3, abs=0.1)


@pytest.mark.parametrize("protection", ["none", "full"])
def test_probe_does_not_make_its_function_undecodable(program, protection):
    result = profile(program(SOURCE, f"-fcf-protection={protection}"), "generated",
                     options=["--probe", "decodable_loop"])
    assert result["probes"][0]["calls"] > 0
    assert get_unanalyzed_shares_by_function()["decodable_loop"] == 0


def test_time_in_generated_code_is_unanalyzed(program, clock):
    result = profile(program(SOURCE), "generated", clock=clock)
    assert get_unanalyzed_shares_by_function()["[generated code]"] == 1
    assert result["unanalyzed_share"] == approx(1 / 2, abs=0.1)
    assert report("profile", "--under", "decodable_loop")["unanalyzed_share"] == 0


def test_unanalyzed_time_is_not_presented_as_time_without_stall():
    write_unattributed_process("profile/1.mwp", unanalyzed_seconds=8, compute_seconds=2)
    memwhere("merge", "-o", "job.mwdb", "profile")
    assert report("profile")["unanalyzed_share"] == report("job.mwdb")["unanalyzed_share"] == 0.8
    text = memwhere("report", "--by", "function", "profile").stdout
    assert "at least 0% of CPU time   unanalyzed: 80%" in text and "(unanalyzed)" in text
    assert "not what holds this back" not in text
    assert "stall of 80% of the sampled time is unknown" in memwhere("advise", "profile").stderr


def test_fully_analyzed_profile_has_a_share_of_zero():
    write_unattributed_process("profile/1.mwp", compute_seconds=10)
    result = report("profile")
    assert result["unanalyzed_share"] == 0
    assert "unanalyzed" not in memwhere("report", "profile").stdout


def test_share_in_a_mixed_merge_is_of_the_processes_that_recorded_it():
    write_unattributed_process("profile/1.mwp", unanalyzed_seconds=8, compute_seconds=2)
    write_process("profile/2.mwp", [("grid", 10, 150)], pid=2)
    assert report("profile")["unanalyzed_share"] == approx(0.8)


@pytest.mark.parametrize("source", ["job", "job.mwdb", "imported.mwdb"])
def test_share_is_null_in_old_profiles_and_imports(source):
    shutil.copytree(TESTS / "fixtures/format-1", ".", dirs_exist_ok=True)
    Path("perf.data").write_bytes(perf.perf_data([perf.sample(8)]))
    memwhere("import", "-o", "imported.mwdb", "perf.data")
    result = report(source, "--by", "function")
    assert result["unanalyzed_share"] is None and result["missing_cpu_seconds"] is None
    assert {row["unanalyzed_seconds"] for row in result["rows"]} == {None}
