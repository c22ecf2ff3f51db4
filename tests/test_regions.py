"""`run --openmp` agrees with what a program measures of its own regions, work and waits."""

import collections
import functools
import json
from pathlib import Path

import pytest
from harness import RUNTIME, execute, line_of, memwhere, record, report
from test_workers import RUNTIMES, bundled  # noqa: F401

ENVIRONMENT = {"OMP_WAIT_POLICY": "passive", "KMP_BLOCKTIME": "0", "OMP_CANCELLATION": "true"}
UNIT = 0.04
MAIN, WORKER = 0, 1


def patient(test):
    """A thread may be preempted between the program's reading of the clock and ours."""
    @functools.wraps(test)
    def repeat(*arguments, **named):
        for _ in range(4):
            try:
                return test(*arguments, **named)
            except AssertionError as error:
                if "is not near" not in str(error):
                    raise
        return test(*arguments, **named)
    return repeat


def assert_near(reported, measured):
    assert abs(reported - measured) < UNIT / 4, f"{reported} is not near {measured}"


def build(program, runtime, *more):
    compiler, *flags = RUNTIMES[runtime]
    return program("regions.c", "-fopenmp", *flags, *more, compiler=compiler)


@pytest.fixture(params=RUNTIMES)
def regions(program, request):
    return build(program, request.param)


class Run:
    def __init__(self, *command, options=("--openmp",), env=None):
        self.directory = f"profile{len(list(Path().iterdir()))}"
        self.output = record(*command, options=options, output=self.directory, clock="posix",
                             env={**ENVIRONMENT, **(env or {})}).stdout
        result = report(self.directory)
        assert result["complete"] and result["lost_samples"] == 0
        self.rows = result["regions"]

    def measured(self, what, thread):
        return sum(float(words[2]) for words in map(str.split, self.output.splitlines())
                   if words[:2] == [what, str(thread)])

    def all(self, construct):
        return [row for row in self.rows if row["construct"] == construct]

    def one(self, construct):
        (row,) = self.all(construct)
        return row

    def calls(self):
        calls = collections.Counter()
        for row in self.rows:
            calls[row["construct"]] += row["calls"]
        return {construct: calls[construct] for construct in calls if construct != "serial"}


def seconds(rows, kind, thread):
    return sum(part[f"{kind}_seconds"] for row in rows for part in row["by_thread"]
               if part["thread"] == thread)


def assert_at_pragma(region, mark):
    assert region["line"] == line_of("regions.c", mark)


def assert_work_is_measured(run):
    """And that all the rest of the region's time is wait."""
    region = run.one("parallel")
    for thread in (MAIN, WORKER):
        work, wait = seconds([region], "work", thread), seconds([region], "wait", thread)
        assert_near(work, run.measured("work", thread))
        assert work + wait == pytest.approx(region["seconds"], abs=1e-6)


@patient
def test_worker_waits_up_to_the_join_and_no_longer(regions):
    run = Run(regions, "imbalance")
    region = run.one("parallel")
    assert (region["function"], region["file"], region["calls"]) == ("imbalance", "regions.c", 1)
    assert_at_pragma(region, "imbalance")
    assert_near(region["seconds"], run.measured("wall", MAIN))
    assert_work_is_measured(run)


@patient
def test_serial_time_is_the_main_threads_outside_regions(program):
    run = Run(build(program, "libgomp"), "imbalance")
    assert_near(run.one("serial")["seconds"], run.measured("serial", MAIN))


@pytest.mark.parametrize("scenario, construct", [
    ("barrier", "barrier"), ("loop", "barrier"), ("copy_private", "barrier"),
    ("critical", "critical"), ("named_critical", "critical"), ("simple_lock", "lock"),
    ("nest_lock", "lock"), ("ordered", "ordered")])
@patient
def test_wait_inside_a_region(regions, scenario, construct):
    run = Run(regions, scenario)
    assert_work_is_measured(run)
    for thread in (MAIN, WORKER):
        assert_near(seconds(run.all(construct), "wait", thread), run.measured("wait", thread))
    # gcc gives the calls of the others no line.
    if scenario not in ("loop", "copy_private", "ordered"):
        row = run.one(construct)
        assert (row["function"], row["line"], row["calls"]) == (
            scenario, line_of("regions.c", scenario), 2)


@pytest.mark.parametrize("scenario", ["task_at_end", "task_at_barrier", "taskwait", "cancel",
                                      "exit_inside"])
@patient
def test_only_tasks_and_bodies_are_work(regions, scenario):
    run = Run(regions, scenario)
    assert_work_is_measured(run)
    for row in run.rows:
        assert row["construct"] == "serial" or row["function"] == scenario
    for thread in (MAIN, WORKER):
        inner = seconds(run.all("barrier") + run.all("taskwait"), "wait", thread)
        assert inner <= seconds(run.all("parallel"), "wait", thread) + 1e-6


@patient
def test_wait_in_a_nested_region_is_also_the_outer_ones(regions):
    run = Run(regions, "nested")
    outer, inner = sorted(run.all("parallel"), key=lambda row: row["line"])
    assert_at_pragma(outer, "outer")
    assert_at_pragma(inner, "inner")
    assert_near(inner["work_seconds"], run.measured("work", MAIN) + run.measured("work", WORKER))
    assert_near(outer["work_seconds"], run.measured("work", MAIN))


def test_counts_are_exact_with_teams_that_change_and_several_openers(regions):
    arrivals = 4 * 15 * (1 + 2 + 3 + 4)
    assert Run(regions, "from_threads").calls() == {
        "parallel": 4 * 60, "critical": arrivals, "barrier": arrivals}


@pytest.mark.parametrize("flags", [("-Wl,-z,now",), ("-fno-plt",), ("-no-pie", "-fno-pie")])
def test_every_way_of_linking(program, flags):
    run = Run(build(program, "libgomp", *flags), "simple_lock")
    assert run.calls() == {"parallel": 1, "lock": 2}


def test_child_counts_only_its_own_regions(regions):
    run = Run(regions, "forks")
    assert run.calls() == {"parallel": 8, "critical": 8, "barrier": 8}


def test_regions_survive_a_kill(program):
    record(build(program, "libgomp"), "killed", options=["--openmp"], status=None)
    calls = {row["construct"]: row["calls"] for row in report("profile")["regions"]}
    assert calls == {"parallel": 1, "critical": 2, "barrier": 2, "serial": 1}


@patient
def test_timing_is_switched_from_another_thread(regions):
    (offset,) = [line.split()[0] for line in execute("nm", RUNTIME).stdout.splitlines()
                 if line.endswith(" openmp_timing_switch")]
    run = Run(regions, "switched", int(offset, 16), options=["--control"])
    assert run.calls() == {"parallel": 2 + 1, "critical": 4, "barrier": 4}
    (region,) = [row for row in run.all("parallel") if row["function"] == "switched"]
    assert_near(region["seconds"], run.measured("work", MAIN))
    assert_near(run.one("serial")["seconds"], 0)


@pytest.mark.parametrize("options", [(), ("--control",)])
def test_calls_go_straight_to_the_runtime_while_nothing_is_timed(program, options):
    run = Run(build(program, "libgomp"), "destination", options=options)
    assert "libgomp" in run.output and not run.rows


def test_trace_has_each_threads_regions_and_waits(regions):
    run = Run(regions, "from_threads", options=["--openmp", "--trace"])
    memwhere("report", "--format", "chrome", "-o", "trace.json", run.directory)
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    spans = collections.Counter(event["name"].split()[1] for event in events
                                if event["ph"] == "B")
    arrivals = run.calls()["critical"]
    assert spans["parallel"] == spans["critical"] == arrivals
    # Each opener also waits at the end of each region, and the workers in all but their last.
    assert arrivals + run.calls()["parallel"] <= spans["barrier"] <= 2 * arrivals


def test_fortran(program):
    run = Run(program("regions_fortran.f90", "-fopenmp", compiler="gfortran"))
    assert run.calls() == {"parallel": 10, "lock": 20, "barrier": 20, "critical": 20}
    for construct, mark in (("parallel", "region"), ("lock", "lock")):
        row = run.one(construct)
        assert (row["function"], row["line"]) == ("solve", line_of("regions_fortran.f90", mark))


def library(program, *flags, compiler="gcc"):
    return program("regions_library.c", "-shared", "-fPIC", "-fopenmp", *flags, compiler=compiler)


@pytest.mark.parametrize("mode", ["now", "lazy"])
def test_later_libraries_keep_their_own_runtimes(program, bundled, mode):  # noqa: F811
    libraries = library(program), library(program, *bundled), library(program, compiler="clang")
    run = Run(program("workers_host.c"),
              *[word for plugin in libraries for word in (mode, plugin, "solve")])
    assert run.calls() == {"parallel": 1 + 2 + 3, "barrier": 12}


def test_library_that_is_loaded_again_is_timed_again(program):
    plugin = library(program)
    # A runtime with threads cannot be unloaded, so another library holds it.
    run = Run(program("workers_host.c"), "now", library(program, "-DHOLDER"),
              *3 * ["now", plugin, "solve", "close"])
    assert run.calls() == {"parallel": 6, "barrier": 12}


def test_region_in_a_constructor(program):
    plugin = program("workers_library.c", "-shared", "-fPIC", "-fopenmp", "-DIN_CONSTRUCTOR")
    assert Run(program("workers_host.c"), "now", plugin).calls() == {"parallel": 2}


def test_users_ompt_tool_still_runs(program):
    tool = program("workers_tool.c", "-shared", "-fPIC")
    run = Run(build(program, "libomp"), "barrier", env={"OMP_TOOL_LIBRARIES": str(tool)})
    assert run.output.count("region\n") == 1
    assert run.calls() == {"parallel": 1, "barrier": 2}
