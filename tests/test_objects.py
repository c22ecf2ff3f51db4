"""Every kind of memory is found and named."""

import pytest
from harness import BIG, allocated_at, comes_from, label_of, line_of, named, profile

HEAP_CALLS = ["malloc", "calloc", "realloc", "reallocarray", "aligned_alloc", "memalign",
              "posix_memalign"]
MAPPING_CALLS = ["mmap", "mremap", "partial_munmap", "shmat", "sbrk"]


def only_variable(result):
    assert result["variables"][0]["share"] > 0.8
    assert result["unknown_share"] < 0.1
    return result["variables"][0]


@pytest.mark.parametrize("call", HEAP_CALLS + MAPPING_CALLS)
def test_memory_goes_by_the_line_that_got_it(program, call):
    variable = only_variable(profile(program("objects.c"), f"by_{call}"))
    assert comes_from(variable, label_of("objects.c", f"by_{call}"))
    assert variable["kind"] == ("heap" if call in HEAP_CALLS else "mapping")
    assert variable["bytes"] == (3 * BIG if call == "partial_munmap" else BIG)
    assert variable["site"]["function"] == f"by_{call}"
    assert variable["accesses"][0]["line"] == line_of("work.h", "follow")


def test_mapped_file_goes_by_its_name(program):
    variable = only_variable(profile(program("objects.c"), "mapped_file"))
    assert (variable["name"], variable["kind"]) == ("table.bin", "mapping")


def test_small_blocks_are_told_from_their_neighbours(program, clock):
    result = profile(program("objects.c"), "small_blocks", clock=clock)
    nodes = only_variable(result)
    assert comes_from(nodes, label_of("objects.c", "small_blocks"))
    assert (nodes["allocations"], nodes["bytes"]) == (200000, 200000 * 8)
    assert allocated_at(result, label_of("objects.c", "unused_blocks"))["share"] < 0.02


def test_reused_address_belongs_to_its_tenant_of_the_time(program, clock):
    result = profile(program("objects.c"), "reused_address", clock=clock)
    assert 0.15 < allocated_at(result, label_of("objects.c", "first_tenant"))["share"] < 0.35
    assert 0.65 < allocated_at(result, label_of("objects.c", "second_tenant"))["share"] < 0.85


def test_size_is_the_peak_and_not_the_sum(program):
    variable = only_variable(profile(program("objects.c"), "allocated_again_and_again"))
    assert (variable["allocations"], variable["bytes"]) == (20, BIG)


@pytest.mark.parametrize("flags", [(), ("-no-pie",)])
def test_one_instruction_is_split_between_two_statics(program, flags):
    result = profile(program("objects.c", *flags), "two_statics")
    first, second = named(result, "first_table"), named(result, "second_table")
    assert (first["kind"], first["bytes"]) == ("static", BIG)
    assert 0.13 < first["share"] < 0.37
    assert 0.63 < second["share"] < 0.87


def test_statics_between_those_that_are_used_get_nothing(program):
    variables = profile(program("objects.c"), "many_statics")["variables"]
    names = [variable["name"] for variable in variables if variable["stall_seconds"]]
    assert sum(name.startswith("used_") for name in names) >= 22
    assert not any(name.startswith("idle_") for name in names)


def test_stack_array_goes_by_its_frame(program):
    variable = only_variable(profile(program("objects.c"), "stack_array"))
    assert (variable["name"], variable["kind"]) == ("array", "stack")


def test_stack_of_another_thread_is_known(program):
    assert only_variable(profile(program("objects.c"), "stack_of_other_thread"))["kind"] == "stack"


@pytest.mark.parametrize("function, name, kind", [("use_static", "plugin_table", "static"),
                                                  ("use_thread_local", "plugin_local", "tls")])
@pytest.mark.parametrize("loaded", ["at start", "by dlopen"])
def test_data_of_a_library(program, function, name, kind, loaded):
    plugin = program("plugin.c", "-shared", "-fPIC")
    flags = ("-Wl,--no-as-needed", str(plugin)) if loaded == "at start" else ()
    variable = only_variable(profile(program("objects.c", *flags), "plugins", function, plugin))
    assert (variable["name"], variable["kind"], variable["bytes"]) == (name, kind, BIG)


def test_libraries_that_follow_each_other_at_one_address_stay_apart(program, clock):
    plugins = [program("plugin.c", "-shared", "-fPIC", f"-DNAME={name}") for name in ("one", "two")]
    result = profile(program("objects.c"), "plugins", "use_static", *plugins, clock=clock)
    assert 0.35 < named(result, "one_table")["share"] < 0.65
    assert 0.35 < named(result, "two_table")["share"] < 0.65
