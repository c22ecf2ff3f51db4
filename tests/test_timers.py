"""Probes, MPI calls and OpenMP regions in reports, from profiles whose figures are made up."""

import csv
import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from pytest import approx

from harness import TESTS, line_of, memwhere, one_line_error, report
from synthetic_timers import (CALLS, COST, COUNTED, JUMPED_INTO, MATCHES, MPI_CALL, OFF,
                              PROBE, RECEIVED, S, SELF, SENT, SIZES, SOURCE, STATE, TIMED,
                              TOO_SHORT, WAIT, Process, build_places, write_job)

SCHEMA = json.loads((TESTS.parent / "docs" / "memwhere.schema.json").read_text())
KEYS = "probes", "mpi_calls", "regions", "refused_probes", "unmatched_globs"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build_places(tmp_path_factory.mktemp("timers"))


def checked(source, *options):
    result = report(source, *options)
    Draft202012Validator(SCHEMA).validate(result)
    return result


def text(source, *options):
    return memwhere("report", *options, source).stdout


def has(entry, **expected):
    assert {key: entry[key] for key in expected} == approx(expected, rel=1e-5)


def test_probe_adds_up_its_clones_and_cells(program):
    process = Process(program)
    process.probe("solve", 3, 4 * S, S)
    process.probe("solve", 1, S)
    process.probe("solve", 2, 2 * S, at="in_solve")
    process.timer(PROBE, "solve", "solve", (COST, 0, S // 2))
    (probe,) = checked(process.write())["probes"]
    has(probe, function="solve", file=SOURCE, calls=6, timed_calls=6, seconds=7, self_seconds=4,
        cost_seconds=0.5, partial=False, removed=False, ranks=None, threads=None)
    assert probe["line"] - line_of(SOURCE, "solve") in (0, 1)


def test_probes_that_were_not_timed_throughout(program):
    process = Process(program)
    process.timer(PROBE, "counted", "solve", (CALLS, 9, 0), (STATE, 1, 0, COUNTED))
    process.timer(PROBE, "partly", "exchange", (CALLS, 9, S), (SELF, 4, S), (STATE, 1, 0, OFF))
    process.timer(PROBE, "idle", "main", (STATE, 1, 0, TIMED))
    process.probe("tiny", 7, -50, at="in_main")
    partly, tiny, counted, idle = checked(process.write())["probes"]
    has(partly, function="partly", calls=9, timed_calls=4, seconds=1, partial=True, removed=True)
    has(tiny, function="tiny", seconds=0, self_seconds=0)
    has(counted, function="counted", calls=9, seconds=None, self_seconds=None, partial=False)
    has(idle, function="idle", calls=0, seconds=None)


def test_glob_is_unmatched_only_if_no_process_has_a_match(program):
    for rank in range(2):
        process = Process(program, rank)
        process.timer(PROBE, "some*", "", (MATCHES, 1, rank))
        process.timer(PROBE, "none*", "", (MATCHES, 1, 0))
        process.timer(PROBE, "solve", "solve", (STATE, 1, 0, TOO_SHORT))
        process.timer(PROBE, "solve", "in_solve", (STATE, 1, 0, TOO_SHORT))
        process.write()
    result = checked("profile")
    assert result["unmatched_globs"] == ["none*"] and result["probes"] == []
    (refusal,) = result["refused_probes"]
    assert refusal["function"] == "solve" and "shorter than a jump" in refusal["reason"]


@pytest.mark.parametrize("clone_calls, expected_calls", [(0, None), (5, 5)])
def test_calls_of_a_refused_function_are_not_zero(program, clone_calls, expected_calls):
    process = Process(program)
    process.timer(PROBE, "solve", "solve", (STATE, 1, 0, TOO_SHORT))
    process.timer(PROBE, "solve", "in_solve", (STATE, 1, 0, COUNTED), (CALLS, clone_calls, 0))
    directory = process.write()
    (probe,) = checked(directory)["probes"]
    has(probe, calls=expected_calls, seconds=None, partial=True)
    csv_row = text(directory, "--by", "probe", "--format", "csv").splitlines()[1]
    assert csv_row.split(",")[3] == str(expected_calls or "")
    assert "a clone was refused" in text(directory, "--by", "probe")


def test_probe_has_the_variables_under_it(program):
    process = Process(program)
    process.stall("grid", "in_main in_solve first_send in_solve", 4)
    process.stall("halo", "in_main first_send", 2)
    process.stall("ints", "in_main in_scale_int", 1)
    process.stall("reals", "in_main in_scale_double", 3)
    for name, symbol in {"main": "main", "solve": "solve", "exchange": "exchange",
                         "scale(int)": "_Z5scalei", "scale(double)": "_Z5scaled"}.items():
        process.probe(name, 1, S, at=symbol)
    result = checked(process.write())
    stall = {variable["name"]: variable["stall_seconds"] for variable in result["variables"]}
    expected = {"main": ["grid", "reals", "halo", "ints"], "solve": ["grid"],
                "exchange": ["grid", "halo"], "scale(int)": ["ints"], "scale(double)": ["reals"]}
    assert {probe["function"]: probe["variables"] for probe in result["probes"]} == {
        function: [{"name": name, "stall_seconds": approx(stall[name])} for name in names]
        for function, names in expected.items()}


def test_mpi_calls_go_by_routine_and_line(program):
    process = Process(program)
    process.timer(MPI_CALL, "MPI_Send", "in_main first_send", (CALLS, 2, 3 * S), (SENT, 2, 2046),
                  (SIZES, 2, 2046, 10))
    process.timer(MPI_CALL, "MPI_Send", "later_in_main first_send", (CALLS, 1, S), (WAIT, 1, S),
                  (SENT, 1, 1024), (SIZES, 1, 1024, 11))
    process.timer(MPI_CALL, "MPI_Send", "in_main second_send", (CALLS, 1, 2 * S))
    process.timer(MPI_CALL, "MPI_Recv", "in_main second_send", (CALLS, 1, S), (RECEIVED, 1, 8))
    first, second, receive = checked(process.write())["mpi_calls"]
    has(first, call="MPI_Send", function="exchange", line=line_of(SOURCE, "first_send"), calls=3,
        seconds=4, wait_seconds=1, bytes_sent=3070, bytes_received=0, messages=3, small_messages=2)
    has(second, call="MPI_Send", line=line_of(SOURCE, "second_send"), wait_seconds=None)
    has(receive, call="MPI_Recv", bytes_received=8)
    outside = report("profile", "--wrapper", "exch*")["mpi_calls"]
    assert [(call["function"], call["calls"], call["seconds"]) for call in outside] == [
        ("main", 3, 5), ("main", 1, 1), ("main", 1, 1)]


def test_spreads(program):
    result = checked(write_job(program))
    (probe,), (call,), (region,) = result["probes"], result["mpi_calls"], result["regions"]
    for timer in probe, call, region:
        has(timer["ranks"], mean_seconds=2.5, deviation_seconds=1.25**0.5, min_seconds=1,
            min_rank=0, max_seconds=4, max_rank=3)
    for timer in probe, region:
        has(timer["threads"], mean_seconds=5, deviation_seconds=2.5, min_seconds=2.5,
            min_thread=0, max_seconds=7.5, max_thread=1)
    has(region, construct="parallel", function="solve", calls=8, seconds=10, work_seconds=10,
        wait_seconds=10)
    assert region["by_thread"] == [{"thread": 0, "work_seconds": 2.5, "wait_seconds": 7.5},
                                   {"thread": 1, "work_seconds": 7.5, "wait_seconds": 2.5}]


def test_rank_that_never_calls_counts_as_none_of_the_time(program):
    write_job(program, ranks=2)
    Process(program, 2).write()
    has(checked("profile")["probes"][0]["ranks"], mean_seconds=1, min_seconds=0, min_rank=2)


def test_database_has_the_same_timers_in_any_grouping(program):
    files = sorted(Path(write_job(program)).glob("*.mwp"))
    memwhere("merge", "-o", "whole.mwdb", "profile")
    memwhere("merge", "-o", "odd.mwdb", *files[1::2])
    memwhere("merge", "-o", "even.mwdb", *files[::2])
    memwhere("merge", "-o", "both.mwdb", "odd.mwdb", "even.mwdb")
    assert Path("whole.mwdb").read_bytes() == Path("both.mwdb").read_bytes()
    direct, stored = report("profile"), report("both.mwdb")
    assert [direct[key] for key in KEYS] == [stored[key] for key in KEYS]


def test_timers_disturb_no_other_figure(program):
    write_job(program, directory="with")
    write_job(program, directory="without", with_timers=False)
    for grouping in "variable", "field", "line", "function", "path", "site", "thread", "rank":
        timed, plain = (report(each, "--by", grouping) for each in ("with", "without"))
        assert {**timed, **dict.fromkeys(KEYS, []), "serial_line": None} == plain
    for form in "folded", "callgrind", "csv":
        assert text("with", "--format", form) == text("without", "--format", form)
    assert (memwhere("diff", "--format", "json", "without", "with").stdout ==
            memwhere("diff", "--format", "json", "without", "without").stdout)


def test_text_has_a_section_for_each(program):
    shown = re.sub(" +", " ", text(write_job(program)))
    send = line_of(SOURCE, "first_send")
    for expected in [" 160 10.0 s 10.0 s solve grid\n",
                     f" 20 10.0 s 20 kB MPI_Send {SOURCE}:{send} in exchange\n",
                     " 8 10.0 s 10.0 s 10.0 s parallel ",
                     "messages 20 of 20 under 1 KiB",
                     "ranks mean 2.50 s (+-45%), from 1.00 s on rank 0 to 4.00 s on rank 3",
                     "work mean 5.00 s (+-50%), from 2.50 s on thread 0 to 7.50 s on thread 1"]:
        assert expected in shown
    assert "+-45%    +-50%  solve" in text("profile", "--by", "probe")
    assert "MPI_Send" not in text("profile", "--by", "probe") + text("profile", "--by", "line")


def test_long_lists_are_cut_and_can_be_had_whole(program):
    process = Process(program)
    for i in range(30):
        process.probe(f"timed{i}", 1, (i + 1) * 1000, at="solve")
        process.timer(PROBE, f"short{i}", "solve", (STATE, 1, 0, TOO_SHORT))
    process.timer(PROBE, "entered", "solve", (STATE, 1, 0, JUMPED_INTO))
    process.timer(PROBE, "idle", "solve", (STATE, 1, 0, TIMED))
    process.timer(PROBE, "partly", "solve", (CALLS, 9, S), (SELF, 4, S))
    process.timer(PROBE, "none*", "", (MATCHES, 1, 0))
    shown, whole = text(process.write()), text("profile", "--by", "probe")
    for expected in ["Too few samples", "30.0 us", "the times are of 4 of these calls",
                     "30 probes refused: it is shorter", "1 probe refused: code jumps",
                     "no function matches 'none*'"]:
        assert expected in shown and expected in whole
    assert "22 more, of which 1 never ran; report --by probe shows all." in shown
    assert "short7" not in shown and "report --by probe names them all" in shown
    assert len(set(re.findall(r"(?:timed|short)\d+", whole))) == 60
    assert re.findall(r"timed\d+", text("profile", "--by", "probe", "--top", 2)) == ["timed29"]
    assert len(report("profile", "--top", 2)["probes"]) == 2


def test_names_stay_text_and_fit(program):
    process = Process(program)
    process.probe("space::update(" + "std::vector<double>&, " * 9 + "int)._omp_fn.1", 1, S,
                  at="solve")
    process.probe("=cmd\x1b[2J)", 1, S, at="solve")
    shown = text(process.write())
    assert "space::update(std::" in shown and "..)._omp_fn.1" in shown
    assert "=cmd?[2J)" in shown
    assert max(map(len, shown.splitlines())) <= 80
    assert "\"'=cmd?" in text("profile", "--by", "probe", "--format", "csv")


def test_csv(program):
    write_job(program)
    (probe,), (call,), (region,) = (
        csv.DictReader(text("profile", "--format", "csv", "--by", grouping).splitlines())
        for grouping in ("probe", "mpi", "region"))
    assert (probe["variables.name"], probe["ranks.max_rank"]) == ("grid", "3")
    assert (call["call"], call["bytes_sent"], call["wait_seconds"]) == ("MPI_Send", "20000", "")
    assert (region["work_seconds"], region["threads.max_seconds"]) == ("10", "7.5")


def test_table_of_nothing_says_how_to_record_it(program):
    write_job(program, with_timers=False)
    assert "`memwhere run --mpi`" in text("profile", "--by", "mpi")
    one_line_error(memwhere("report", "--by", "probe", "--under", "main", "profile", status=1),
                   "--by probe", "--under")


def test_spreads_follow_names_that_come_after_the_merge(program):
    for rank, site in enumerate(["first_send", "first_send_again"]):
        process = Process((Path("/gone/app"), *program[1:]), rank)
        process.timer(MPI_CALL, "MPI_Send", site, (CALLS, 1, (rank + 1) * S))
        process.write()
    memwhere("merge", "-o", "job.mwdb", "profile")
    assert len(report("job.mwdb")["mpi_calls"]) == 2
    (call,) = report("job.mwdb", "--binary-path", program[0].parent)["mpi_calls"]
    has(call["ranks"], min_seconds=1, max_seconds=2)


def test_summary_of_a_short_run(program):
    shown = memwhere("run", "--probe", "main", "--probe", "absent*", program[0]).stderr
    assert "Too few samples" in shown and "no function matches 'absent*'" in shown
    assert re.search(r"^ +1 .*s +main$", shown, re.M)
