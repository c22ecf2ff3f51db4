"""Choosing probes under a budget, and guarding it at run time."""

import json
import os
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import MPIRUN, TESTS, execute, memwhere, one_line_error, record, report
from jsonschema import validate

# Timing them would take about as long as the whole run.
TINY_CALLS = "400000"


@pytest.fixture
def refined(program):
    return program("refined.c", "-fopenmp")


def refine(*arguments, **options):
    options.setdefault("stdin", subprocess.DEVNULL)
    return memwhere("refine", "-o", "out", *arguments, env={"OMP_NUM_THREADS": "1", **options.pop(
        "env", {})}, **options)


@pytest.mark.parametrize("launcher, threads", [([], "1"), ([], "2"), (MPIRUN, "1")])
def test_chooses_what_fits_by_the_busiest_thread(refined, launcher, threads):
    ran = refine("--budget", "8%", "--format", "json", "--", *launcher, refined, TINY_CALLS,
                 env={"OMP_NUM_THREADS": threads})
    result = json.loads(ran.stdout)
    validate(result, json.loads((TESTS.parent / "docs/memwhere.schema.json").read_text()))
    functions = {entry["function"]: entry for entry in result["functions"]}
    assert {"coarse", "pointed_to", "step"} <= set(result["selected"])
    assert "tiny" not in result["selected"] and "calls" in functions["tiny"]["reason"]
    assert functions["pointed_to"]["calls"] == 10000 and functions["coarse"]["calls"] == 20
    assert result["runs"] <= 3 and result["budget"] == 0.08
    assert 0 < result["predicted_overhead"] <= 0.08
    assert 0.1 < result["coverage"] < 1 - functions["tiny"]["share"] / 2


def test_refused_function_has_no_call_count(program):
    result = json.loads(refine("--budget", "50", "--format", "json",
                               program("probed_unpatchable.c")).stdout)
    validate(result, json.loads((TESTS.parent / "docs/memwhere.schema.json").read_text()))
    (refused,) = [entry for entry in result["functions"] if entry["function"] == "count_down"]
    assert "a loop goes back" in refused["reason"]
    assert refused["calls"] is None and refused["overhead"] is None


def test_processes_that_follow_each_other_add_up(refined):
    script = f"for i in 1 2 3 4; do {refined} 50000 </dev/null; done"
    result = json.loads(refine("--budget", "5", "--format", "json", "sh", "-c", script).stdout)
    functions = {entry["function"]: entry for entry in result["functions"]}
    assert functions["tiny"]["calls"] == 1000000
    # No probe costs under 15 ns.
    assert functions["tiny"]["overhead"] * result["rounds"][0]["seconds"] > 4000000 * 15e-9


def test_text_leads_to_a_run_with_the_choice_and_input_is_read_again(refined):
    Path("input").write_text("A")
    with open("input") as stdin:
        ran = refine("--budget", "8", refined, TINY_CALLS, stdin=stdin)
    assert ran.stdout.count("65 ") == 3 and "tiny" in ran.stdout.split("left out")[1]
    assert "COUNT" not in Path("out/probes.filter").read_text()

    command = ran.stdout.split("Next: memwhere run ")[1].split()
    memwhere("run", "-q", "-o", "profile", *command, stdin=subprocess.DEVNULL,
             env={"OMP_NUM_THREADS": "1"})
    calls = {probe["function"]: probe["calls"] for probe in report("profile")["probes"]}
    assert calls["coarse"] == 20 and "tiny" not in calls


def test_every_run_has_the_signals_of_the_caller(program):
    ran = refine("--budget", "20", program("signal_mask.c"), preexec_fn=lambda: (
        signal.signal(signal.SIGCHLD, signal.SIG_IGN),
        signal.pthread_sigmask(signal.SIG_SETMASK, {signal.SIGUSR1})))
    runs = [line for line in ran.stdout.splitlines() if line.startswith("blocked")]
    assert len(runs) > 1 and set(runs) == {"blocked: USR1 1, TERM 0; children ignored: 1"}


def test_name_of_the_directory_need_not_be_unicode(refined):
    name = os.fsdecode(b"r\xe9sultat")
    refine("--budget", "20", "-o", name, refined, errors="replace")
    assert Path(name, "probes.filter").exists() and len(list(Path().glob("r*sultat"))) == 1


def test_finished_rounds_are_kept(refined):
    ran = refine("--budget", "1000", refined, "0", "mark", status=1)
    assert "status 3 in run 2" in ran.stderr and "out/probes.filter" in ran.stderr
    assert "MANGLED pointed_to" in Path("out/probes.filter").read_text()
    assert report("out/run-1")["complete"]


def test_first_choice_goes_by_the_loops_in_the_binary(program):
    """Both take the same time in as many calls, but one's are in a loop nest, behind a pointer."""
    refine("--budget", "20", program("refined_nests.c"))
    rules = Path("out/run-2.filter").read_text()
    assert "INCLUDE MANGLED in_one_loop" in rules and "COUNT MANGLED in_five_loops" in rules
    assert "INCLUDE MANGLED in_five_loops" in Path("out/probes.filter").read_text()


@pytest.mark.parametrize("flags", [[], ["-finstrument-functions"]])
def test_guard_takes_out_only_the_costly_probe(program, flags):
    built = program("refined.c", "-fopenmp", *flags)
    options = {"env": {"OMP_NUM_THREADS": "1"}, "stdin": subprocess.DEVNULL}
    ran = record(built, "1000000", **options,
                 options=["--probe", "tiny", "--probe", "coarse", "--budget", "0.5"])
    assert ran.stdout == execute(built, "1000000", **options).stdout
    probes = {probe["function"]: probe for probe in report("profile")["probes"]}
    assert probes["tiny"]["partial"] and 0 < probes["tiny"]["calls"] < 15000000
    assert not probes["coarse"]["partial"] and probes["coarse"]["calls"] == 20


def test_guard_puts_the_bytes_back_under_threads(program):
    built = program("guarded_wrapper.c", "-fopenmp")
    ran = record(built, options=["--probe", "wrapper", "--budget", "0.5"])
    assert ran.stdout == execute(built).stdout
    (probe,) = report("profile")["probes"]
    assert probe["partial"] and 0 < probe["calls"] < 200000000


@pytest.mark.parametrize("budget", [[], *(["--budget", text] for text in
                                          ("0", "-5", "five", "5%%", "1e3", "1001", ""))])
def test_senseless_budget_is_wrong_usage(budget):
    one_line_error(refine(*budget, "true", status=2), "--budget")
    assert not Path("out").exists()


def test_errors_name_their_cause():
    one_line_error(refine("--budget", "5", "./missing", status=1), "missing")
    one_line_error(refine("--budget", "5", "true", env={"OMPI_COMM_WORLD_RANK": "0"}, status=1),
                   "before the launcher")
    assert "no sample" in refine("--budget", "5", "true", status=1).stderr
    one_line_error(refine("--budget", "5", "true", status=1), "earlier run")


def test_rule_is_looked_for_in_the_library_that_its_comment_names(program):
    library = program("probed_library.c", "-shared", "-fPIC")
    built = program("probed_hooks.c", library)

    def calls_with(comment):
        Path("filter").write_text(f"SCOREP_REGION_NAMES_BEGIN\r\nEXCLUDE *\r\n"
                                  f"INCLUDE MANGLED in_library  {comment}\r\n"
                                  "SCOREP_REGION_NAMES_END\r\n")
        directory = tempfile.mkdtemp(dir=".")
        record(built, output=directory, options=["--probe-file", "filter"])
        return [probe["calls"] for probe in report(directory)["probes"] or []]

    assert calls_with(f"# @{Path(library).name}") == calls_with("# in libother.so") == [10]
    assert calls_with("# @libother.so in_library") == []
