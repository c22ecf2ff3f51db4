"""Sharing between two threads, in programs where it is known by construction."""

import shutil

import pytest
from harness import BUILD, MEMWHERE, execute, line_of, memwhere, named, record, report

# Of the time, the part in which both threads must have run.
TOGETHER = 0.7


@pytest.fixture
def sharing(program):
    return program("sharing.c", "-fno-toplevel-reorder")


def together(run):
    """The report of a run, which has printed how much its threads overlapped."""
    if float(run.stdout) < TOGETHER:
        pytest.skip("this machine is too small or too busy to run two threads at once")
    return report("profile")


@pytest.fixture
def shared(sharing):
    def run(scenario, **options):
        shutil.rmtree("profile", ignore_errors=True)
        return together(record(sharing, scenario, **options))

    return run


def sides(variable, *keys):
    return {tuple(side[key] for key in keys) + tuple(side["threads"])
            for side in variable["contention"]["sides"]}


def line(mark):
    return line_of("sharing.c", mark)


def findings(result):
    return [variable["name"] for variable in result["variables"]
            if variable["sharing"] in ("true", "false")]


def test_elements(shared, clock):
    result = shared("elements", clock=clock)
    slots = result["variables"][0]
    assert (slots["name"], slots["sharing"]) == ("slots", "false")
    assert (slots["contention"]["between"], slots["contention"]["line_offset"]) == ("elements", 0)
    assert sides(slots, "element", "byte_in_line", "line") == {(2, 16, line("elements"), 0),
                                                               (3, 24, line("elements"), 1)}
    assert slots["stall_seconds"] > 0.8 * slots["cpu_seconds"]


def test_fields_in_the_text_and_after_a_merge(shared, clock):
    queue = named(shared("fields", clock=clock), "queue")
    assert (queue["sharing"], queue["contention"]["between"]) == ("false", "fields")
    assert sides(queue, "field", "line") == {("produced", line("produced"), 0),
                                             ("consumed", line("consumed"), 1)}
    text = memwhere("report", "profile").stdout
    assert "false: threads contend for different fields" in text
    assert f"byte 16  queue.consumed  written by thread 1  sharing.c:{line('consumed')}" in text

    memwhere("merge", "-o", "merged.mwdb", "profile")
    assert named(report("merged.mwdb"), "queue")["contention"] == queue["contention"]


def test_reader_beside_a_writer(shared, clock):
    queue = named(shared("reader", clock=clock), "queue")
    assert queue["sharing"] == "false"
    assert sides(queue, "field", "writes", "line") == {("limit", False, line("reader"), 0),
                                                       ("produced", True, line("writer"), 1)}


def test_neighbouring_statics(shared, clock):
    result = shared("statics", clock=clock)
    for name in ("left", "right"):
        variable = named(result, name)
        assert (variable["sharing"], variable["contention"]["between"]) == ("false", "variables")
        assert sides(variable, "variable", "line") == {("left", line("left"), 0),
                                                       ("right", line("right"), 1)}


def test_neighbouring_blocks(shared, clock):
    blocks = shared("blocks_on_one_line", clock=clock)["variables"][0]
    assert blocks["site"]["line"] == line("block")
    assert (blocks["sharing"], blocks["contention"]["between"]) == ("false", "blocks")
    assert sides(blocks, "offset") == {(0, 0), (0, 1)}


def test_atomic(shared, clock):
    total = named(shared("atomic", clock=clock), "total")
    assert total["sharing"] == "true" and total["stall_seconds"] > 0.8 * total["cpu_seconds"]
    assert sides(total, "line", "writes") == {(line("atomic"), True, 0, 1)}


@pytest.mark.parametrize("scenario, name", [("own_lock", "guarded"), ("library_lock", "lock")])
def test_locks(shared, scenario, name):
    assert named(shared(scenario), name)["sharing"] == "true"


@pytest.mark.parametrize("scenario, name, kind", [
    ("padded", "slots", "none"), ("turns", "slots", "none"), ("borders", "ranges", "none"),
    ("constant", "slots", "read")])
def test_innocent(shared, clock, scenario, name, kind):
    result = shared(scenario, clock=clock)
    assert findings(result) == []
    assert (named(result, name)["sharing"], named(result, name)["contention"]) == (kind, None)


@pytest.mark.parametrize("scenario, kind", [("whole_table", "read"), ("half_tables", "none")])
def test_large_table(shared, scenario, kind):
    assert named(shared(scenario), "table")["sharing"] == kind


def test_stores_that_change_nothing(shared):
    result = shared("same_value")
    if named(result, "slots")["stall_seconds"] < 0.8 * named(result, "slots")["cpu_seconds"]:
        pytest.skip("these two processors share their caches")
    assert named(result, "slots")["sharing"] == "false"


def test_watchpoint_finds_the_writer_but_yields_to_a_debugger(shared, sharing):
    if execute(sharing, "can_watch", status=None).returncode:
        pytest.skip("this machine has no hardware watchpoints for perf")
    queue = named(shared("hidden_writer", clock="perf"), "queue")
    assert queue["contention"]["watchpoint"]
    assert ("consumed", True, line("hidden"), 1) in sides(queue, "field", "writes", "line")

    queue = named(shared("traced", clock="perf"), "queue")
    assert queue["sharing"] == "false" and not queue["contention"]["watchpoint"]


def test_watchpoints_leave_descriptors_and_children_alone(sharing):
    record(sharing, "forking", options=["--rate", 5000])
    assert report("profile")["lost_samples"] == 0


def test_hitm_from_the_stand_in_kernel(on_machine, sharing):
    slots = named(together(on_machine("Skylake", [], "run", "-q", "-o", "profile", sharing,
                                      "hitm")), "slots")
    assert slots["sharing"] == "true" and slots["contention"]["hitm"]
    assert slots["hitm_share"] == 1 and slots["stall_seconds"] > 0.8 * slots["cpu_seconds"]


def test_one_thread_shares_nothing(sharing):
    record(sharing, "alone")
    assert named(report("profile"), "slots")["sharing"] == "none"


def test_without_a_source_it_is_not_judged(sharing):
    record(sharing, "atomic", options=["--source", "none"])
    assert named(report("profile"), "total")["sharing"] is None


@pytest.mark.parametrize("kind, name", [("false", "tallies"), ("true", "histogram")])
def test_example(shared, kind, name):
    # Before and after, to see that the machine can run two threads at once.
    shared("padded")
    slow, fixed = (execute(MEMWHERE, "run", "-o", version, BUILD / "examples" / f"{kind}_sharing",
                           version, env={"OMP_NUM_THREADS": "2", "OMP_PROC_BIND": "spread"}).stdout
                   for version in ("slow", "fixed"))
    assert slow == fixed != ""
    assert findings(report("fixed")) == []

    shared("padded")
    top = report("slow")["variables"][0]
    assert (top["name"], top["sharing"]) == (name, kind)
