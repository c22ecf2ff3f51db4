"""Traces: their exports from made-up files, and their recording in real programs."""

import os
import re
import resource
from pathlib import Path

import pytest
from harness import MEMWHERE, MPIRUN, execute, memwhere, one_line_error, record, report
from tracefile import (ENTER, EPOCH_NS, EXIT, RECEIVE, SEND, THREAD_END, both, chrome, chunk, items,
                       mark, otf2, trace_bytes, write_traced)

A, B, C = 1, 2, 3


def write_threads(stem, *threads, end=1000, **process):
    chunks = [chunk(number, items(events), end) for number, events in enumerate(threads)]
    write_traced(stem, [mark(0), *chunks, mark(end)], **process)


@pytest.mark.parametrize("events, expected", [
    pytest.param([(ENTER, 1, A), (ENTER, 2, A), (EXIT, 3, A), (EXIT, 4, A)],
                 [("a(", 1), ("a(", 2), (")", 3), (")", 4)], id="recursion"),
    pytest.param([(ENTER, 1, A), (ENTER, 2, B), (ENTER, 3, C), (EXIT, 9, A), (EXIT, 10, B)],
                 [("a(", 1), ("b(", 2), ("c(", 3), (")", 9), (")", 9), (")", 9)], id="longjmp"),
    pytest.param([(EXIT, 1, B), (ENTER, 2, A), (EXIT, 3, C), (EXIT, 4, A)],
                 [("a(", 2), (")", 4)], id="no entry"),
    pytest.param([(ENTER, 1, A)], [("a(", 1), (")", 1000)], id="no exit"),
    pytest.param([(ENTER, 1, A), (THREAD_END, 5), (ENTER, 7, B), (EXIT, 8, A), (EXIT, 9, B)],
                 [("a(", 1), (")", 5), ("b(", 7), (")", 9)], id="thread ends"),
    pytest.param([(ENTER, 50, A), (ENTER, 40, B), (EXIT, 45, B), (EXIT, 60, A)],
                 [("a(", 50), ("b(", 50), (")", 50), (")", 60)], id="time runs back"),
    pytest.param([(ENTER, 1, 99), (EXIT, 2, 99)], [("[unknown](", 1), (")", 2)], id="no name"),
])
def test_exports_are_well_nested(events, expected):
    write_threads("profile/main", events)
    assert list(both().threads.values()) == [expected]


def test_calls_end_where_events_are_missing():
    write_traced("profile/main", [
        mark(0), chunk(0, items([(ENTER, 1, A), (ENTER, 2, B)]), 10),
        chunk(0, items([(ENTER, 20, C), (EXIT, 21, A), (ENTER, 22, B)]), 30, follows_gap=True)])
    assert list(both().threads.values()) == [
        [("a(", 1), ("b(", 2), (")", 2), (")", 2), ("c(", 20), ("b(", 22), (")", 22), (")", 22)]]


def test_nodes_are_aligned_by_the_time_of_day():
    """One counts 3 ticks a nanosecond and then, as NTP steers it, 2. The other booted earlier."""
    second = 10**9
    write_traced("profile/rank-0", [
        mark(0), mark(3 * second, ns=second),
        chunk(0, items([(ENTER, 3000, A), (EXIT, 4 * second, A)]), 5 * second, ns=2 * second)],
        rank=0)
    booted = {"offset_ns": EPOCH_NS - 7 * second}
    write_traced("profile/rank-1", [
        mark(500, ns=7 * second + 100, **booted),
        chunk(0, items([(ENTER, 1400, A), (EXIT, 1500, A)]), 2500, ns=7 * second + 2100, **booted)],
        rank=1, pid=2, host="far1")
    assert list(both().threads.values()) == [[("a(", 1000), (")", 3 * second // 2)],
                                             [("a(", 1000), (")", 1100)]]


def test_messages_pair_up_across_threads_and_tags():
    write_threads("profile/rank-0", [(SEND, 30, 1, 5, 300), (SEND, 40, 7, 5, 400)],
                  [(SEND, 10, 1, 5, 100), (SEND, 20, 1, 6, 200)], rank=0)
    write_threads("profile/rank-1",
                  [(RECEIVE, 50, 0, 6, 200), (RECEIVE, 60, 0, 5, 100), (RECEIVE, 70, 0, 5, 300)],
                  rank=1, pid=2)
    ends = [(flow["s"]["bytes"], flow.get("f", {}).get("bytes")) for flow in chrome().messages]
    assert sorted(ends) == [(100, 100), (200, 200), (300, 300), (400, None)]
    first, second = "rank 0: app (pid 1 on node)", "rank 1: app (pid 2 on node)"
    assert otf2().messages == [
        (">", first, second, 5, 100), (">", first, second, 6, 200), (">", first, second, 5, 300),
        (">", first, "rank 7: not traced", 5, 400), ("<", second, first, 6, 200),
        ("<", second, first, 5, 100), ("<", second, first, 5, 300)]


def test_names_stay_text():
    write_threads("profile/main", [(ENTER, 1, A)], names=['"},\\\x1b\né'], command='./"x\x07 y')
    assert chrome().threads == {
        ('"x? (pid 1 on node)', "thread 0"): [('"},\\??é(', 1), (")", 1000)]}


@pytest.mark.parametrize("source", ["profile/rank-1.mwp", "profile/rank-1.mwt"])
def test_one_process_alone(source):
    write_threads("profile/rank-0", [(ENTER, 1, A)], rank=0)
    write_threads("profile/rank-1", [(ENTER, 1, B)], rank=1, pid=2)
    assert both(source).shapes() == ["b()"]


@pytest.mark.parametrize("last, words", [
    (chunk(0, items([(ENTER, 20, B)]), 30)[:-1], "cut short at byte"),
    (chunk(0, items([(ENTER, 20, B)]), 30)[:-1] + b"\x7f", "a wrong checksum"),
    (chunk(0, b"\x09\x80", 30), "a malformed event"),
    (chunk(0, b"\x09\x02" * 200_000, 30), "over the size limit"),
], ids=["cut", "checksum", "malformed", "size"])
def test_the_intact_part_of_a_damaged_trace_is_exported(last, words):
    write_traced("profile/main", [mark(0), chunk(0, items([(ENTER, 1, A)]), 10), last])
    export = both()
    assert export.shapes() == ["a()"]
    assert "main.mwt is damaged" in export.warnings and words in export.warnings


@pytest.mark.parametrize("content, words", [
    (b"", "is empty"), (b"text" * 9, "damaged header"), (trace_bytes([], 2), "upgrade memwhere"),
    (trace_bytes([mark(0)]), "has no trace")], ids=["empty", "header", "newer", "no event"])
def test_an_unusable_trace_is_an_error_unless_there_are_others(content, words):
    write_threads("profile/rank-0", [], rank=0)
    Path("profile/rank-0.mwt").write_bytes(content)
    one_line_error(memwhere("report", "--format", "chrome", "profile", status=1), words)
    write_threads("profile/rank-1", [(ENTER, 1, B)], rank=1, pid=2)
    assert chrome().shapes() == ["b()"]


@pytest.mark.parametrize("format_name", ["chrome", "otf2"])
def test_wrong_requests(format_name):
    def export(*arguments, status=1):
        return memwhere("report", "--format", format_name, "-o", *arguments, status=status)

    record("true", output="untraced")
    write_threads("profile/main", [(ENTER, 1, A)])
    memwhere("merge", "-o", "all.mwdb", "profile")
    one_line_error(export("out", "untraced"), "has no trace", "memwhere run --trace")
    one_line_error(export("out", "all.mwdb"), "is a database", "give the directory")
    one_line_error(export("out", "--by", "line", "profile", status=2), "the whole trace")
    one_line_error(export("missing/out", "profile"), "cannot write missing/out")
    one_line_error(export("profile/main.mwt", "profile"), "choose another name")
    assert not Path("out").exists() and chrome().shapes() == ["a()"]


def write_long_trace(calls):
    """In chunks of 50,000 calls."""
    body = items([(ENTER, 1, A), (EXIT, 2, A)]) + b"\x01\x02\x02\x02" * 49_999
    write_traced("profile/main", [mark(0), *[chunk(0, body, 10**6)] * (calls // 50_000)])


@pytest.mark.parametrize("format_name", ["chrome", "otf2"])
def test_a_failed_export_leaves_nothing(format_name):
    write_long_trace(1_500_000)
    result = execute("sh", "-c", 'trap "" XFSZ; ulimit -f 100; exec "$@"', "-", MEMWHERE, "report",
                     "--format", format_name, "-o", "out", "profile", status=1)
    one_line_error(result, "cannot write out", "too large")
    assert os.listdir() == ["profile"]


@pytest.mark.parametrize("format_name, output", [("chrome", "/dev/null"), ("otf2", "archive")])
def test_exports_stream(format_name, output):
    """10 million events, which no export could hold in 16 MiB."""
    write_long_trace(5_000_000)
    memwhere("report", "--format", format_name, "-o", output, "profile",
             preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (16 << 20, 16 << 20)))
    assert format_name == "chrome" or Path("archive/traces/0.evt").stat().st_size > 16 << 20


def test_each_thread_shows_its_part_of_a_region(program):
    record(program("traced_openmp.c", "-fopenmp"), options=["--trace", "--openmp"])
    assert [shape.count("omp parallel traced_openmp.c:") for shape in both().shapes()] == [3, 3]


@pytest.mark.parametrize("limit", ["0", "1G", "-1"])
def test_a_wrong_limit_is_refused(limit):
    result = record("true", options=["--trace", "--mpi"], env={"MEMWHERE_TRACE_LIMIT": limit},
                    status=2)
    one_line_error(result, "MEMWHERE_TRACE_LIMIT", "MiB")


def trace(program, *arguments, **options):
    return record(program("traced.c"), *map(str, arguments),
                  options=["--trace", "--probe", "t_*"], **options)


LEAF = "t_leaf()"
PAIR = f"t_pair({LEAF * 2})"


@pytest.mark.parametrize("mode, status, shapes", [
    ("pair", 0, [PAIR]),
    ("jump", 0, [f"t_catch(t_jump()){LEAF}"]),
    ("exit", 0, [f"t_end({LEAF * 3})"]),
    ("_exit", 0, [f"t_end({LEAF * 3})"]),
    ("abort", None, [f"t_end({LEAF * 3})"]),
    ("fork", 0, [f"t_end({LEAF * 3})", PAIR]),
])
def test_known_calls(program, mode, status, shapes):
    trace(program, mode, 3, status=status)
    assert both().shapes() == shapes


def test_both_images_of_an_exec_are_traced(program):
    trace(program, "exec", 3)
    assert both().shapes() == [f"t_end({LEAF * 3})", PAIR]


def test_a_kill_loses_only_the_last_buffer(program):
    trace(program, "kill", 40_000, status=None)
    (shape,) = chrome().shapes()
    assert shape.startswith("t_end(" + LEAF * 32_000)


def test_threads_with_small_stacks_share_one_file(program):
    trace(program, "threads", 35_000)
    assert [path.name for path in Path("profile").glob("*.mwt")] == ["main.mwt"]
    assert chrome().shapes() == [LEAF * 35_000] * 6


def test_signals_cost_no_call_and_no_register(program):
    total, handled = map(int, trace(program, "signals", 70_000).stdout.split())
    (shape,) = chrome().shapes()
    assert total == 35_000 and shape.count("t_add(") == 70_000
    # The probes only count a handler that interrupts one of them.
    assert shape.count("t_handler(") <= handled


@pytest.mark.parametrize("limit", ["variable", "ulimit"])
def test_events_beyond_the_limit_are_counted(program, limit):
    calls = 300_000
    trace(program, "exit", calls, **{
        "variable": {"env": {"MEMWHERE_TRACE_LIMIT": "1"}},
        "ulimit": {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20,) * 2)},
    }[limit])
    assert 1 << 19 < Path("profile/main.mwt").stat().st_size <= 1 << 20
    text = memwhere("report", "--format", "chrome", "profile").stdout
    dropped = int(re.search(r"(\d+) events dropped", text)[1])
    # The last call may have lost its exit.
    assert 2 * text.count('"t_leaf"') + dropped - 2 * calls in (0, 1)
    assert any(f"{dropped} events are missing from the trace" in warning
               for warning in report("profile")["warnings"])


def test_a_nearly_full_disk_keeps_room_for_the_profile(program):
    isolated = ("unshare", "--user", "--map-root-user", "--mount", "sh", "-ec")
    mount = "mount -t tmpfs -o size=8m tmpfs disk"
    Path("disk").mkdir()
    if execute(*isolated, mount, status=None).returncode != 0:
        pytest.skip("this machine refuses to mount a tmpfs in a new namespace")
    execute(*isolated, f'{mount}; "$@"; cp -r disk/profile .', "-", MEMWHERE, "run", "-q", "-o",
            "disk/profile", "--trace", "--probe", "t_leaf", program("traced.c"), "exit", 50_000)
    result = report("profile")
    assert result["complete"] and any("100000 events" in text for text in result["warnings"])
    one_line_error(memwhere("report", "--format", "chrome", "profile", status=1), "disk")


def test_messages_of_two_ranks_pair_up(program):
    execute(*MPIRUN, MEMWHERE, "run", "-q", "-o", "profile", "--trace", "--mpi",
            program("traced_mpi.c", compiler="mpicc"))
    export = both()
    first, second = export.shapes()
    assert "MPI_Send(>)MPI_Recv(<)" * 50 in first and "MPI_Recv(<)MPI_Send(>)" * 50 in second
    assert len(export.messages) == 100
    for sent, received in ((flow["s"], flow["f"]) for flow in export.messages):
        assert (sent["tag"], sent["bytes"]) == (received["tag"], received["bytes"])
        assert sent["peer"] == 1 - received["peer"] and sent["ns"] <= received["ns"]
