"""Call paths, and the heap variables that they define."""

import pytest
from harness import (BIG, allocated_at, allocations_by_line, comes_from, label_of, line_of, named,
                     profile, record, report)

BUILDS = [("gcc", "-O2"), ("gcc", "-O0"), ("gcc", "-gdwarf-4"), ("gcc", "-flto"), ("clang", "-O2"),
          ("clang", "-gdwarf-4")]


@pytest.fixture
def paths(program):
    return program("paths.c", "-fopenmp")


def label(mark):
    return label_of("paths.c", mark)


def functions(variable):
    return [frame["function"] for frame in variable["allocation_path"]]


def test_two_variables_that_share_a_wrapper_stay_two(paths, clock):
    result = profile(paths, "shared_wrapper", clock=clock)
    heavy = named(result, "heavy")
    light = named(result, "light")
    assert 0.65 < heavy["share"] < 0.85 and 0.15 < light["share"] < 0.35
    assert functions(heavy) == ["main", "shared_wrapper", "wrapper"]
    assert result["partial_path_share"] == 0

    (site, *_) = report("profile", "--by", "site")["rows"]
    assert (site["name"], site["bytes"]) == (label("heavy"), BIG)


@pytest.mark.parametrize("compiler, flag", BUILDS)
def test_inlined_calls_are_frames(program, compiler, flag):
    result = profile(program("paths.c", "-fopenmp", flag, compiler=compiler), "inlined")
    variable = result["variables"][0]
    assert comes_from(variable, label("in_inlined")) and variable["share"] > 0.8
    assert functions(variable) == ["main", "inlined", "inlined_helper"]
    assert variable["allocation_path"][1]["line"] == line_of("paths.c", "calls_inlined")


@pytest.mark.parametrize("compiler, flag", [*BUILDS, ("clang", "-ffunction-sections")])
def test_line_in_a_header_goes_by_that_header(program, compiler, flag):
    result = profile(program("paths.c", "-fopenmp", flag, compiler=compiler), "inlined")
    files = {(access["function"], access["file"]) for access in result["variables"][0]["accesses"]}
    assert ("follow", "work.h") in files
    assert files <= {("follow", "work.h"), ("make_ring", "work.h")}


def test_recursion_is_folded(paths):
    variable = profile(paths, "recursion")["variables"][0]
    assert comes_from(variable, label("in_recursion")) and variable["allocations"] == 3
    assert len(functions(variable)) <= 5


def test_frames_of_variable_size_do_not_fool_the_path_cache(paths):
    record(paths, "variable_frames")
    counts = allocations_by_line(named(report("profile"), "sink"), -2)
    assert counts == {line_of("paths.c", "ten_times"): 10, line_of("paths.c", "five_times"): 5}


def test_path_goes_through_a_signal_frame(paths):
    result = profile(paths, "in_handler")
    assert functions(result["variables"][0]) == ["main", "in_handler", "handler"]
    assert report("profile", "--under", "in_handler")["time_samples"] > 0.9 * result["time_samples"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_allocations_of_all_threads_in_a_region_are_one_variable(program, compiler):
    result = profile(program("paths.c", "-fopenmp", compiler=compiler), "parallel_region")
    variable = allocated_at(result, label("in_region"))
    assert (variable["allocations"], variable["bytes"]) == (2, 2 * BIG)
    assert variable["share"] > 0.8
