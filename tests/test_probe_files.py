"""Probe files: lists, and Score-P filters, which select what Score-P's GCC plugin would."""

import re
import shutil
import tempfile
from pathlib import Path

import pytest
from harness import MEMWHERE, MPIRUN, RUNTIME, execute, memwhere, one_line_error, record, report

BEGIN = "SCOREP_REGION_NAMES_BEGIN\n"
LIBRARY_ONLY = "SCOREP_FILE_NAMES_BEGIN EXCLUDE * INCLUDE */probed_library.c SCOREP_FILE_NAMES_END"


@pytest.fixture
def probed(program):
    return program("probed.c", "-lm", "-rdynamic")


@pytest.fixture
def signatures(program):
    return program("probed_signatures.cc", "-O0", compiler="g++")


@pytest.fixture
def library(program):
    return program("probed_library.c", "-shared", "-fPIC")


@pytest.fixture
def host(program):
    return program("probed_host.c")


def run_filtered(text, *command, options=()):
    """Returns the calls by function, the report, and the program's output."""
    Path("filter").write_bytes(text.encode())
    directory = tempfile.mkdtemp(dir=".")
    ran = record(*command, output=directory, options=["--probe-file", "filter", *options])
    result = report(directory)
    return {probe["function"]: probe["calls"] for probe in result["probes"]}, result, ran.stdout


def get_filter_warnings(result):
    return "\n".join(text for text in result["warnings"]
                     if re.search("filter|probe file|Score-P", text))


def escape_glob(name):
    return re.sub(r"([ *?\[\]#])", r"\\\1", name)


@pytest.mark.parametrize("text", [
    "leaf\nbranch\n",
    "# hot ones\rleaf\rbranch\r",
    "\ufeff# hot ones\r\n\r\n  leaf  # the leaf\r\nbr?nch@probed",
    BEGIN + " EXCLUDE *\n INCLUDE leaf\n  branch worker\n"
    " EXCLUDE MANGLED work*\nSCOREP_REGION_NAMES_END\n",
    "\ufeffscorep_region_names_begin exclude * # all\r\nINCLUDE leaf branch\r\n"
    "scorep_region_names_end",
    "scorep_region_names_begin\nexclude *\ninclude mangled leaf demangled branch\n",
    "# hot ones\rSCOREP_REGION_NAMES_BEGIN\rEXCLUDE * # all\rINCLUDE leaf branch#both\r",
    BEGIN + "EXCLUDE * INCLUDE leaf branch"])
def test_spellings_of_one_selection(probed, text):
    calls, result, _ = run_filtered(text, "sh", "-c", f"cd / && exec {probed} counts")
    assert calls == {"leaf": 800000, "branch": 400000}
    assert not get_filter_warnings(result) and not result["unmatched_globs"]


@pytest.mark.parametrize("content, words", [
    (b"SCOREP_REGION_NAMES_BEGIN\nleaf\n", ["list:2", "INCLUDE"]),
    (b"SCOREP_REGION_NAMES_BEGIN\r\r\nleaf\r", ["list:3", "INCLUDE"]),
    (b"# rules\nEXCLUDE *\nINCLUDE leaf\n", ["list:2", "SCOREP_REGION_NAMES_BEGIN"]),
    (b"include leaf\n", ["list:1", "SCOREP_REGION_NAMES_BEGIN"]),
    (b"Title\nSCOREP_REGION_NAMES_BEGIN\n", ["list:2", "start the file with"]),
    (b"SCOREP_REGION_NAMES_BEGIN\nEXCLUDE *\ninclude leaf", ["list:3", "upper case"]),
    (b"SCOREP_REGION_NAMES_BEGIN\nEXCLUDE a \\\n b", ["list:2", "line break"]),
    (b"SCOREP_FILE_NAMES_BEGIN EXCLUDE *\nSCOREP_REGION_NAMES_BEGIN", ["list:2", "NAMES_END"]),
    (b"SCOREP_FILE_NAMES_BEGIN EXCLUDE MANGLED a", ["list:1", "file rules"]),
    ("leaf".encode("utf-16"), ["list:1", "UTF-8"]), (b"x" * 5000, ["4,095"]),
    (None, ["cannot read"])])
def test_bad_probe_file_stops_the_run(content, words):
    if content is not None:
        Path("list").write_bytes(content)
    one_line_error(memwhere("run", "--probe-file", "list", "echo", "ran", status=1), *words)


@pytest.mark.parametrize("text", ["", "# nothing\n", BEGIN + "EXCLUDE *", BEGIN + "EXCLUDE ?*",
                                  "SCOREP_FILE_NAMES_BEGIN EXCLUDE *.c"])
def test_empty_selection_is_reported(probed, text):
    calls, result, _ = run_filtered(text, probed, "jumps")
    assert not calls and "selects no function" in get_filter_warnings(result)


@pytest.mark.parametrize("flags", [[], ["-gdwarf-4"], ["-gsplit-dwarf"], ["-flto"]])
def test_names_are_the_signatures_that_gcc_prints(program, flags):
    built = program("probed_signatures.cc", "-O0", *flags, compiler="g++")
    names = execute(built).stdout.splitlines()
    # The plugin sees a destructor's body in its base-object variant, which is not virtual.
    rules = [escape_glob(name.replace("virtual mesh::Cell::~", "mesh::Cell::~")) for name in names]
    calls, result, _ = run_filtered(BEGIN + "EXCLUDE * INCLUDE\n" + "\n".join(rules), built)
    assert result["unmatched_globs"] == [] and "spells" not in get_filter_warnings(result)
    assert list(calls.values()) == [1] * len(names) and len(names) == 17


def test_exclude_only_filter_selects_what_scorep_instruments(signatures):
    calls, result, output = run_filtered(
        BEGIN + "EXCLUDE void*mesh::Cell::consume()* int\\ log_values(*\n"
        "MANGLED _ZN4mesh4flip* DEMANGLED mesh::Cell::* misspelled*", signatures)
    assert {name.rsplit("(anonymous namespace)::")[-1].split("(")[0] for name in calls} == {
        "main", "mesh::Cell::get_volume", "mesh::Cell::find", "mesh::Cell::operator+=",
        "mesh::Cell::operator<", "mesh::Grid<float, 3>::Grid", "mesh::Grid<float, 3>::fill",
        "describe", "take_declarators", "scale<double>",
        "scramble", "mesh::Cell::~Cell"}
    assert calls["mesh::Cell::~Cell()"] == 0, "only the deleting variant starts with `virtual`"
    assert result["unmatched_globs"] == ["misspelled*"] and not get_filter_warnings(result)
    assert output == execute(signatures).stdout


def test_inline_functions_need_a_rule_other_than_a_star(signatures):
    calls, _, _ = run_filtered(BEGIN + "INCLUDE *", signatures)
    assert "main" in calls and not any("inline" in name or "in_class" in name for name in calls)
    calls, _, _ = run_filtered(BEGIN + "EXCLUDE * INCLUDE *_in*", signatures)
    assert {name for name in calls if "mesh::Grid" not in name} == {
        "declared_inline()", "mesh::Cell::defined_in_class()"}


def test_rule_without_a_return_type_matches_with_a_warning(signatures):
    calls, result, _ = run_filtered(BEGIN + "EXCLUDE * INCLUDE main get_vol*", signatures)
    assert calls == {"main": 1, "mesh::Cell::get_volume() const": 1}
    assert re.search("spells it matches .*'get_vol", get_filter_warnings(result))


def test_rule_on_a_templates_types_gets_a_warning(signatures):
    _, result, _ = run_filtered(BEGIN + "EXCLUDE * INCLUDE T\\ scale*", signatures)
    assert "how a template declares" in get_filter_warnings(result)


@pytest.mark.parametrize("level", ["-g0", "-g1"])
def test_signature_without_debug_information_gets_a_warning(program, level):
    built = program("probed_signatures.cc", "-O0", level, compiler="g++")
    calls, result, _ = run_filtered(BEGIN + "EXCLUDE * INCLUDE Real*mesh::Cell::get_volume()*",
                                    built)
    assert calls == {"mesh::Cell::get_volume() const": 1}
    assert "build with -g" in get_filter_warnings(result)


def test_fortran_names(program):
    built = program("probed_fortran.f90", "-O0", "-J.", compiler="gfortran")
    calls, result, _ = run_filtered(BEGIN + "EXCLUDE legacy", built)
    assert calls == {"solver::relaxgrid": 7, "MAIN__": 1} and not get_filter_warnings(result)
    calls, result, _ = run_filtered(BEGIN + "EXCLUDE solver::* MAIN__", built)
    assert calls == {"legacy_": 1} and not get_filter_warnings(result)


def test_system_library_is_probed_only_if_a_rule_names_it(probed, library):
    calls, result, _ = run_filtered(BEGIN + "EXCLUDE * INCLUDE exp in_library", probed, "none",
                                    library)
    assert calls == {"in_library": 33} and result["unmatched_globs"] == ["exp"]
    calls, _, _ = run_filtered(BEGIN + "EXCLUDE * INCLUDE exp@libm.*", probed, "none", library)
    assert calls["exp"] == 30


def test_region_rule_cannot_include_from_an_excluded_file(program, library):
    built = program("probed_hooks.c", library)
    calls, result, _ = run_filtered(
        "SCOREP_FILE_NAMES_BEGIN EXCLUDE *_hooks.c probed_library.c SCOREP_FILE_NAMES_END\n"
        + BEGIN + "EXCLUDE on_load INCLUDE main", built)
    assert calls == {"in_library": 10}
    assert result["unmatched_globs"] == ["probed_library.c"], "a rule matches the whole path"


def test_options_outrank_the_filter(probed):
    calls, result, _ = run_filtered(BEGIN + "EXCLUDE * INCLUDE branch worker", probed, "counts",
                                    options=["--probe", "leaf", "--count", "branch"])
    assert calls == {"leaf": 800000, "branch": 400000, "worker": 4}
    assert [probe["function"] for probe in result["probes"] if not probe["seconds"]] == ["branch"]


@pytest.mark.parametrize("mode", ["plain", "threads"])
def test_file_rules_reach_a_plugin_unnoticed_by_the_program(host, library, mode):
    calls, result, output = run_filtered(LIBRARY_ONLY, "sh", "-c", f"{host} {mode} {library}; :")
    assert calls == {"in_library": 4, "on_load": 1} and not get_filter_warnings(result)
    assert output == execute(host, mode, library).stdout


@pytest.mark.skipif(not shutil.which("mpirun"), reason="needs MPI")
def test_file_rules_reach_each_rank(host, library):
    Path("filter").write_text(LIBRARY_ONLY)
    execute(*MPIRUN, MEMWHERE, "run", "-o", "profile", "--probe-file", "filter", host, "plain",
            library)
    assert {probe["function"]: probe["calls"] for probe in report("profile")["probes"]} == {
        "in_library": 8, "on_load": 2}


def test_file_rule_without_debug_information_gets_a_warning(program, host):
    plugin = program("probed_library.c", "-shared", "-fPIC", "-g0")
    calls, result, _ = run_filtered(LIBRARY_ONLY, host, "plain", plugin)
    assert not calls and re.search(r"probed_library\.so.*build with -g",
                                   get_filter_warnings(result))


def test_no_process_is_started_under_a_seccomp_filter(host, library):
    _, result, output = run_filtered(LIBRARY_ONLY, host, "sandbox", library)
    assert output == execute(host, "sandbox", library).stdout
    assert re.search(r"probed_library\.so.*seccomp", get_filter_warnings(result))


@pytest.mark.parametrize("resolver", [None, "#!/bin/sh\nkill -SEGV $$\n"])
def test_missing_or_crashing_resolver_costs_only_the_probes(host, library, resolver):
    runtime = Path(shutil.copy(RUNTIME, ".")).resolve()
    if resolver:
        Path("memwhere-filter").write_text(resolver)
        Path("memwhere-filter").chmod(0o755)
    Path("filter").write_text(LIBRARY_ONLY)
    ran = execute(host, "plain", library, env={
        "LD_PRELOAD": str(runtime), "MEMWHERE_OUTPUT": "profile", "MEMWHERE_PROBE_FILE": "filter"})
    assert ran.stdout == execute(host, "plain", library).stdout and not ran.stderr
    assert "was not applied to" in get_filter_warnings(report("profile"))


def test_probe_file_that_a_later_process_cannot_read_is_reported(probed):
    _, result, _ = run_filtered("leaf\n", "sh", "-c", f"rm filter; {probed} jumps")
    assert "could not read" in get_filter_warnings(result)
