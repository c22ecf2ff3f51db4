"""A worker's path continues from the place that opened its region or created its thread."""

from pathlib import Path

import pytest
from harness import BIG, allocations_by_line, execute, line_of, profile, record, report

# Spinning would add samples that belong to no work.
QUIET = {"OMP_WAIT_POLICY": "passive", "KMP_BLOCKTIME": "0"}
RUNTIMES = {"libgomp": ("gcc",), "libomp": ("clang",), "gcc on libomp": ("gcc", "-l:libomp.so.5")}
CONSTRUCTS = ["loop_static", "loop_dynamic", "loop_guided", "loop_runtime", "loop_monotonic",
              "sections", "reduction", "task_reduction", "tasks", "teams"]


@pytest.fixture(params=RUNTIMES)
def workers(program, request):
    compiler, *flags = RUNTIMES[request.param]
    return program("workers.c", "-fopenmp", *flags, compiler=compiler)


def big_variables(result):
    return [variable for variable in result["variables"] if (variable["bytes"] or 0) >= BIG]


def functions(variable):
    return [frame["function"] for frame in variable["allocation_path"]]


def assert_all_under(result, function):
    assert report("profile", "--under", function)["time_samples"] > 0.8 * result["time_samples"]
    assert big_variables(result)
    assert all(function in functions(variable) for variable in big_variables(result))


@pytest.mark.parametrize("construct", CONSTRUCTS)
def test_workers_count_under_the_function_that_opened_the_region(workers, construct):
    result = profile(workers, construct, env=QUIET)
    assert_all_under(result, f"solve_{construct}")
    (variable,) = big_variables(result)
    assert variable["allocations"] == 2
    assert functions(variable)[:3] == ["main", construct, f"solve_{construct}"]


def test_nested_regions_keep_what_lies_between_them(workers):
    result = profile(workers, "nested", env=QUIET)
    (variable,) = big_variables(result)
    assert variable["allocations"] == 4
    for function in ("solve_nested", "between_regions", "inner_region"):
        assert_all_under(result, function)


def test_region_that_leaves_no_frame_is_still_on_the_path(workers):
    (variable,) = big_variables(profile(workers, "tail_calls", env=QUIET))
    first, region, *_, last = variable["allocation_path"]
    assert (first["function"], last["function"], variable["allocations"]) == ("main", "work", 2)
    assert line_of("workers.c", "tail_calls") - region["line"] in (0, 1)


def test_one_worker_has_a_path_for_each_place(workers):
    (variable,) = big_variables(profile(workers, "two_places", env=QUIET))
    counts = allocations_by_line(variable, 1)
    assert counts == {line_of("workers.c", "ten_times"): 10, line_of("workers.c", "five_times"): 5}


@pytest.mark.parametrize("kind", ["posix_thread", "c11_thread"])
def test_thread_counts_under_its_creator(program, kind):
    assert_all_under(profile(program("workers.c", "-fopenmp"), kind, env=QUIET), f"solve_{kind}")


def test_cxx_threads_count_under_all_their_creators(program):
    result = profile(program("workers_thread.cc", compiler="g++"))
    assert_all_under(result, "solve")
    assert_all_under(result, "outer")


def test_fortran(program):
    binary = program("workers_fortran.f90", "-fopenmp", "-fno-inline", compiler="gfortran")
    assert_all_under(profile(binary, env=QUIET), "solve")


@pytest.mark.parametrize("scenario", ["endless_threads", "endless_regions"])
def test_path_stays_short_without_end(program, scenario):
    result = profile(program("workers.c", "-fopenmp"), scenario)
    assert_all_under(result, scenario)
    assert len(functions(big_variables(result)[0])) < 10


def library(program, *flags, compiler="gcc"):
    return program("workers_library.c", "-shared", "-fPIC", "-fopenmp", *flags, compiler=compiler)


@pytest.fixture(scope="session")
def bundled(program, tmp_path_factory):
    """Flags that link with a copy of libgomp under another name, as Python's wheels have."""
    original = Path(execute("gcc", "-print-file-name=libgomp.so.1").stdout.strip())
    copy = tmp_path_factory.mktemp("bundle") / "libgomp-1.so"
    copy.write_bytes(original.read_bytes().replace(b"libgomp.so.1\0", b"libgomp-1.so\0"))
    return str(copy), f"-Wl,-rpath,{copy.parent}"


def test_program_without_a_runtime_finds_none(program):
    record(program("workers_host.c"))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", [(), ("-DIN_CONSTRUCTOR",)])
def test_runtime_that_is_loaded_later(program, compiler, flags):
    plugin = library(program, *flags, compiler=compiler)
    assert_all_under(profile(program("workers_host.c"), "now", plugin, "solve", env=QUIET), "solve")


@pytest.mark.parametrize("first, second", [("now", "now"), ("lazy", "lazy"), ("now", "global"),
                                           ("lazy", "global"), ("global", "now")])
def test_each_library_keeps_its_own_runtime(program, bundled, first, second):
    result = profile(program("workers_host.c"), first, library(program), second,
                     library(program, *bundled), "solve", env=QUIET)
    assert_all_under(result, "solve")


def test_library_gets_the_runtime_of_the_one_that_loaded_it(program, bundled):
    root = program("plugin.c", "-shared", "-fPIC", "-Wl,--no-as-needed", *bundled,
                   str(library(program)))
    record(program("workers_host.c"), "lazy", root, "solve", env=QUIET)


def test_library_that_takes_the_place_of_another_keeps_its_own_runtime(program, bundled):
    # A runtime with threads cannot be unloaded, so other libraries hold both.
    holders = [word for flags in ((), bundled)
               for word in ("now", library(program, "-DHOLDER", *flags))]
    record(program("workers_host.c"), *holders, "solve", "now", library(program), "solve", "close",
           "now", library(program, *bundled), "solve", env=QUIET)


def test_users_ompt_tool_sees_every_region(program):
    tool = program("workers_tool.c", "-shared", "-fPIC")
    run = record(program("workers.c", "-fopenmp", compiler="clang"), "sections",
                 env={**QUIET, "OMP_TOOL_LIBRARIES": str(tool)})
    assert run.stdout == 2 * "region\n"
    assert_all_under(report("profile"), "solve_sections")
