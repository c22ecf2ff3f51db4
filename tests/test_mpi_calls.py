"""`run --mpi` against programs whose calls and bytes are known, under each MPI."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from harness import (BUILD, MEMWHERE, MPIRUN, PROGRAMS, RUNTIME, allocated_at, compile_program,
                     execute, label_of, line_of, memwhere, record, report)
from mwformat import RAW_OBJECT, records

FIGURES = ["calls", "bytes_sent", "bytes_received", "messages"]
PROFILED = [MEMWHERE, "run", "--mpi", "-o", "profile"]
LATE_SECONDS = 0.4


class Mpi:
    def __init__(self, name, program):
        self.name, self.program = name, program

    def build(self, source, *flags):
        compiler = "mpif90" if source.endswith("F90") else "mpicc"
        return self.program(source, *flags, compiler=f"{compiler}.{self.name}")

    def run(self, *command):
        if self.name == "mpich":
            return execute("mpirun.mpich", "-n", "2", *command)
        # The other transports take long to find that they have no hardware.
        return execute("mpirun.openmpi", *MPIRUN[1:], "--bind-to", "none", "--mca", "pml", "ob1",
                       "--mca", "btl", "self,vader", *command)


@pytest.fixture(params=["openmpi", "mpich"])
def mpi(request, program):
    if not shutil.which(f"mpicc.{request.param}"):
        pytest.skip(f"{request.param} is not installed")
    return Mpi(request.param, program)


def sites():
    return report("profile", "--top", "1000")["mpi_calls"]


def check_counts(source, *tags):
    """Compares each call whose comment has one of the tags. Returns all sites."""
    found, expected, measured = sites(), {}, {}
    for number, text in enumerate((PROGRAMS / source).read_text().splitlines(), 1):
        match = re.search(r"(MPI_\w+)\(.*(?:/\*|!) (\w*)= ([\d*]+) (\d+) (\d+) (\d+)", text)
        if not match or match[2] not in tags:
            continue
        key = number, match[1]
        wanted = {name: int(word) for name, word in zip(FIGURES, match.groups()[2:]) if word != "*"}
        here = [site for site in found
                if site["file"] == source and (site["line"], site["call"]) == key]
        expected[key] = wanted
        measured[key] = {name: sum(site[name] or 0 for site in here) for name in wanted}
    assert expected and measured == expected
    assert {site["file"] for site in found} == {source}
    return found


def test_counts_from_c(mpi):
    # Without optimisation no call is a jump, and so each keeps its line.
    binary = mpi.build("mpi_calls.c", "-O0", "-Wno-stringop-overflow")
    output = mpi.run(*PROFILED, binary).stdout
    found = check_counts("mpi_calls.c", "", "4" if mpi.name == "mpich" else "")
    assert {site["call"] for site in found if site["function"] == "files"} == {
        "MPI_File_open", "MPI_File_write_at_all", "MPI_File_sync", "MPI_Barrier",
        "MPI_File_read_at", "MPI_File_iread", "MPI_Wait", "MPI_File_close"}
    assert output.count("class") == 5 and output == mpi.run(binary).stdout


def test_threads_a_late_partner_and_a_fork(mpi):
    mpi.run(*PROFILED, mpi.build("mpi_calls.c", "-O0", "-Wno-stringop-overflow"), "threads")
    found = check_counts("mpi_calls.c", "threads", "forks")
    (late,) = [site for site in found if site["line"] == line_of("mpi_calls.c", "late")]
    assert 0.99 * LATE_SECONDS < late["wait_seconds"] <= late["seconds"]
    assert not any(site["wait_seconds"] for site in found if site["call"] == "MPI_Init_thread")


@pytest.mark.parametrize("binding", ["HEADER", "MODULE", "F08"])
def test_counts_from_fortran(mpi, binding):
    source = "mpi_calls_fortran.F90"
    mpi.run(*PROFILED, mpi.build(source, f"-D{binding}", "-fallow-argument-mismatch"))
    calls = {site["call"]: site["calls"] for site in check_counts(source, "")}
    # gfortran gives these two the line of the program's name.
    assert len(calls) == 9 and calls["MPI_Init"] == calls["MPI_Finalize"] == 2


def test_switching_tracing_and_sampling_in_one_run(mpi):
    source = "mpi_controlled.c"
    mpi.run(MEMWHERE, "run", "--control", "--trace", "-o", "profile",
            mpi.build(source, "-O0", "-Wno-stringop-overflow"),
            *(f"'{MEMWHERE}' ctl --timeout 60 profile mpi {state}" for state in ["on", "off"]))
    check_counts(source, "")

    trace = json.loads(memwhere("report", "--format", "chrome", "profile").stdout)["traceEvents"]
    messages = [event for event in trace if event["ph"] == "i"]
    first = min(event["pid"] for event in messages)
    assert sorted((event["name"], event["pid"] - first, *event["args"].values())
                  for event in messages) == [
        (name, rank, 1 - rank, tag, 4 * tag)
        for name in ["receive", "send"] for rank in [0, 1] for tag in [1, 2, 3]]

    result = report("profile", "--top", "1000")
    # Only MPI touches the sums.
    assert allocated_at(result, label_of(source, "sums"))["time_samples"] > 0
    assert result["partial_path_share"] < 0.1


def test_late_local_loading_beside_a_serial_stand_in(mpi, program):
    script = ("import ctypes, sys; serial, module = map(ctypes.CDLL, sys.argv[1:]);"
              "assert module.run() == 0 and serial.stand_in() == 43")
    mpi.run(*PROFILED, sys.executable, "-c", script,
            program("mpi_serial.c", "-O0", "-shared", "-fPIC", "-DSTAND_IN"),
            mpi.build("mpi_plugin.c", "-shared", "-fPIC"))
    assert {(site["file"], site["call"], site["calls"], site["bytes_sent"] or 0)
            for site in sites()} == {
        ("mpi_plugin.c", "MPI_Init", 2, 0), ("mpi_plugin.c", "MPI_Allreduce", 2, 24),
        ("mpi_plugin.c", "MPI_Finalize", 2, 0), ("mpi_serial.c", "MPI_Init", 2, 0)}


@pytest.mark.parametrize("mpi", ["mpich"], indirect=True)
@pytest.mark.parametrize("way", ["preloaded", "compiled in"])
def test_another_tool_sees_its_calls_and_their_caller(mpi, way):
    if way == "preloaded":
        binary = mpi.build("mpi_plugin.c")
        prefix = ["env", f"LD_PRELOAD={mpi.build('mpi_tool.c', '-shared', '-fPIC')}"]
    else:
        binary, prefix = mpi.build("mpi_plugin.c", PROGRAMS / "mpi_tool.c"), []
    assert mpi.run(*prefix, *PROFILED, binary).stdout.count(f"called by {binary}") == 2
    check_counts("mpi_plugin.c", "")


@pytest.mark.parametrize("mpi", ["mpich"], indirect=True)
def test_preloading_by_hand_with_one_rank_left_out(mpi):
    mpi.run("env", f"LD_PRELOAD={RUNTIME}:{BUILD / 'libmemwhere-mpi.so'}", "MEMWHERE_MPI=1",
            "MEMWHERE_RANKS=1", "MEMWHERE_OUTPUT=profile", mpi.build("mpi_plugin.c"))
    assert [site["calls"] for site in sites()] == [1, 1, 1]


@pytest.mark.parametrize("flags", [["-fPIC"], ["-no-pie", "-fno-pic"]],
                         ids=["shared handles", "copied handles"])
def test_handles_in_another_library_than_the_routines_as_in_open_mpi_6(flags):
    backend = compile_program("mpi_split.c", "libopen_mpi.so", "-shared", "-fPIC", "-DBACKEND")
    frontend = compile_program("mpi_split.c", "libmpi.so", "-shared", "-fPIC", "-DFRONTEND",
                               backend)
    # Only a trace needs the peer's rank, and so the handle of MPI_COMM_WORLD.
    record(compile_program("mpi_split.c", "app", *flags, frontend, backend),
           options=["--mpi", "--trace"])
    (send,) = [site for site in sites() if site["call"] == "MPI_Send"]
    assert (send["calls"], send["bytes_sent"]) == (1, 12)


def test_without_the_option_a_program_finds_no_mpi(program):
    assert record(program("mpi_serial.c")).stdout == "0 0\n"


def test_a_sanitized_child_gets_neither_library(program):
    child = program("mpi_serial.c", "-fsanitize=address")
    result = record("sh", "-c", f"{child}; true", options=["--mpi"],
                    env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert (result.stdout, result.stderr) == ("0 0\n", "")


def test_the_names_need_only_the_c_library():
    headers = execute("objdump", "-p", BUILD / "libmemwhere-mpi.so").stdout
    assert set(re.findall(r"NEEDED +(\S+)", headers)) <= {"libc.so.6", "libdl.so.2"}


@pytest.mark.parametrize("options", [[], ["--mpi"]])
def test_start_up_of_mpi_is_a_few_objects(mpi, options):
    """Open MPI's start-up has over a thousand call paths whose blocks would be worth a record."""
    mpi.run(MEMWHERE, "run", *options, "-o", "profile", mpi.build("mpi_plugin.c"))
    for file in Path("profile").glob("*.mwp"):
        assert sum(kind == RAW_OBJECT for kind, _ in records(file.read_bytes())) < 600
    assert any(variable["allocations"] > 20 and variable["name"].startswith("mpi_plugin.c")
               for variable in report("profile", "--top", "1000")["variables"]
               if variable["kind"] == "heap")
