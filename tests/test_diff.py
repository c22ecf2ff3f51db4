"""`memwhere diff`: its figures, what it calls significant, its gate, and rebuilds."""

import json
import shutil
from pathlib import Path

import pytest
from harness import (PROGRAMS, compile_program, label_of, line_of, memwhere, one_line_error, record,
                     report)
from synthetic import write_process

BEFORE = {"better": 40, "worse": 10, "steady": 20, "dropped": 5}
AFTER = {"better": 10, "worse": 20, "steady": 21, "added": 7}


def write(path, seconds, **process):
    return write_process(path, [(name, time, 150) for name, time in seconds.items()], **process)


def diff(*arguments):
    return json.loads(memwhere("diff", "--format", "json", *arguments).stdout)


def compare(before, after, *options):
    return diff(*options, write("a.mwp", before), write("b.mwp", after))


def significant(result):
    return {row["name"] for row in result["variables"] if row["significant"]}


def test_figures_follow_from_the_samples():
    result = compare(BEFORE, AFTER)
    assert [(row["name"], row["change"], row["significant"], round(row["before_seconds"], 2),
             round(row["after_seconds"], 2)) for row in result["variables"]] == [
        ("better", "gained", True, 40, 10), ("worse", "lost", True, 10, 20),
        ("added", "new", True, 0, 7), ("dropped", "gone", True, 5, 0),
        ("steady", "same", False, 20, 21)]
    assert [result[f"{kind}_seconds"] for kind in ("gained", "lost", "new", "gone")
            ] == pytest.approx([30, 10, 7, 5], rel=1e-4)
    assert result["total"]["before_seconds"] == report("a.mwp")["stall_seconds"]
    assert result["total"]["after_seconds"] == report("b.mwp")["stall_seconds"]


def test_text_marks_the_significant_rows_and_fits_80_columns():
    hostile = "\x1b[2J\n" + "x" * 200
    text = memwhere("diff", write("a.mwp", BEFORE), write("b.mwp", {**AFTER, hostile: 1})).stdout
    rows = [line.split() for line in text.split("\n")]
    assert ["*", "gained", "better", "40.0", "s", "10.0", "s", "-30.0"] in [row[:8] for row in rows]
    assert ["same", "steady"] in [row[:2] for row in rows]
    assert all(len(line) <= 80 and line.isprintable() for line in text.split("\n"))


def test_profile_does_not_differ_from_itself():
    result = compare(BEFORE, BEFORE, "--noise", 0)
    assert {row["change"] for row in [result["total"], *result["variables"]]} == {"same"}
    assert not significant(result)


def test_noise_is_allowed_for_however_many_samples_there_are():
    assert not significant(compare({"x": 1000}, {"x": 1100}))
    assert significant(compare({"x": 1000}, {"x": 1100}, "--noise", "5%"))


def test_more_variables_need_a_larger_change():
    """3,250 samples against 3,500 are 3.0 standard deviations apart."""
    assert significant(compare({"x": 13}, {"x": 14}, "--noise", 0))
    others = {f"other{number}": 1 for number in range(100)}
    assert not significant(compare({"x": 13, **others}, {"x": 14, **others}, "--noise", 0))


@pytest.mark.parametrize("timings, expected", [(2, set()), (1000, {"x"})])
def test_stall_that_rests_on_few_timings_is_doubted(timings, expected):
    """The time is the same, but its loads were slow in one run and fast in the other."""
    for path, latency_ns in (("a.mwp", 150), ("b.mwp", 2)):
        write_process(path, [("x", 10, latency_ns, 1 << 30, 0, timings)])
    assert significant(diff("a.mwp", "b.mwp")) == expected


@pytest.mark.parametrize("after, limit, status", [
    ({"x": 10, "y": 135}, 10, 3), ({"x": 10, "y": 135}, 50, 0),
    ({"x": 10, "y": 45}, 0, 0),
    ({"x": 10, "y": 95}, 0, 0),  # within noise
    ({"x": 20, "y": 90}, 5, 3),  # the total is within noise, but a variable is not
    ({"x": 50, "y": 50}, 5, 0),  # moved from one variable to another
    ({"x": 10, "renamed": 95}, 0, 0)])
def test_gate(after, limit, status):
    result = memwhere("diff", "--fail-above", limit, write("a.mwp", {"x": 10, "y": 90}),
                      write("b.mwp", after), status=status)
    assert "total" in result.stdout and ("stall rose" in result.stderr) == (status == 3)


def test_gate_does_not_pass_a_run_that_lacks_a_rank():
    inputs = write("a.mwp", BEFORE), write("b.mwp", AFTER, rank=0, ranks=2)
    assert "after: only 1 of 2 ranks" in memwhere("diff", *inputs).stderr
    assert "b.mwp is incomplete" in memwhere("diff", "--fail-above", 5, *inputs, status=1).stderr


@pytest.mark.parametrize("arguments, status, word", [
    ([], 2, "two profiles"), (["absent"], 1, "absent"), (["a.mwp", "--format", "csv"], 2, "csv"),
    *[(["a.mwp", "--fail-above", text], 2, "--fail-above") for text in ("-1", "nan", "5x", "")]])
def test_wrong_request_gets_one_line(arguments, status, word):
    one_line_error(memwhere("diff", write("a.mwp", BEFORE), *arguments, status=status), word)


def build(text):
    Path("rebuilt.c").write_text(text)
    compile_program(Path("rebuilt.c").resolve(), "app")


SOURCE = (PROGRAMS / "rebuilt.c").read_text()
MOVED = "\n" + SOURCE


def test_variables_match_after_a_rebuild_in_place():
    """Each line moves to where the next one was, two change places, and one is edited."""
    lines = MOVED.replace("WORDS * 9", "WORDS * 10").split("\n")
    first, second, early, late, resized = (
        line_of("rebuilt.c", mark) for mark in ("first", "second", "early", "late", "resized"))
    lines[first], lines[second] = lines[second], lines[first]
    for directory, text in (("before", SOURCE), ("after", "\n".join(lines))):
        build(text)
        memwhere("run", "-o", directory, "./app")

    result = diff("before", "after")
    names = {row["before_name"]: row["name"] for row in result["variables"]}
    assert result["warnings"] == [] and names["table"] == "table"
    for old, new in ((first, second + 1), (second, first + 1), (resized, resized + 1)):
        assert names[f"rebuilt.c:{old}"] == f"rebuilt.c:{new}"
    for line in (early, late):
        (name,) = [name for name in names if name and name.endswith(f" < rebuilt.c:{line}")]
        assert names[name].endswith(f" < rebuilt.c:{line + 1}")


@pytest.fixture
def rank():
    """A profile that nothing has read yet, without a copy of the binary."""
    build(SOURCE)
    record("./app", env={"PMI_RANK": "0", "PMI_SIZE": "1", "MEMWHERE_COPY_LIMIT": "0"})


def test_names_outlive_the_build_once_a_report_has_read_them(rank):
    report("profile")
    expected = report("profile", "--by", "thread")
    assert label_of("rebuilt.c", "first") in str(expected)
    build(MOVED)
    shutil.copytree("profile", "copy", copy_function=shutil.copy)
    memwhere("merge", "-o", "merged.mwdb", "profile")
    for source in ("profile", "copy", "merged.mwdb"):
        assert report(source, "--by", "thread") == expected


def test_names_that_were_never_read_are_missed_aloud(rank):
    build(MOVED)
    assert "before: " in memwhere("diff", "profile", "profile").stderr
    assert not list(Path("profile").glob(".names-*"))


@pytest.mark.parametrize("mishap", ["stale", "damaged"])
def test_kept_names_never_replace_the_samples(rank, mishap):
    samples = report("profile")["time_samples"]
    (kept,) = Path("profile").glob(".names-*")
    if mishap == "stale":
        write("profile/late.mwp", {"x": 1})
        samples += 250
    else:
        kept.write_bytes(kept.read_bytes()[:-40])
    build(MOVED)
    result = report("profile")
    assert result["time_samples"] == samples and "rebuilt" in str(result["warnings"])
