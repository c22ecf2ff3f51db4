"""Children, new images and endings."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import MEMWHERE, MPIRUN, execute, memwhere, record, report
from test_hazards_common import same_behaviour, sampled, survives, under_memwhere, unharmed

SOURCE = "hazard_processes.c"
NO_CORE_FILE = ("prlimit", "--core=0")


@pytest.fixture
def processes(program):
    return program(SOURCE)


@pytest.mark.parametrize("scenario", [
    "forks_while_allocating", "vforks", "spawns", "uses_shell", "becomes_daemon", "forks_huge",
    "execs_often 30", "execs_with_empty_environment", "execs_with_signals_blocked",
    "execs_with_signals_ignored", "execs_with_sample_pending", "fails_to_exec",
    "leaves_threads_running", "changes_directory", "clears_environment", "closes_streams"])
def test_process(processes, clock, scenario):
    assert sampled(unharmed(clock, processes, *scenario.split()), SOURCE)["allocations"] == 1


@pytest.mark.parametrize("way", ["_exit", "quick_exit"])
def test_exit_without_destructors(processes, clock, way):
    sampled(unharmed(clock, processes, "ends", way, status=3), SOURCE)


@pytest.mark.parametrize("way, number", [
    ("abort", signal.SIGABRT), ("crash", signal.SIGSEGV), ("overflow", signal.SIGSEGV),
    (int(signal.SIGTERM), signal.SIGTERM), (int(signal.SIGXFSZ), signal.SIGXFSZ)])
def test_death_by_signal_loses_nothing(processes, clock, way, number):
    result = survives(clock, processes, "ends", way, status=-number,
                      launcher=(*NO_CORE_FILE, "--stack=8388608"))
    assert not result["complete"] and result["lost_samples"] == 0
    assert result["cpu_seconds"] > 0.14
    sampled(result, SOURCE)


def test_early_kill_is_not_taken_for_a_whole_run(processes, clock):
    same_behaviour(clock, processes, "ends", int(signal.SIGKILL), status=-signal.SIGKILL)
    result = memwhere("report", "--format", "json", "profile", status=None)
    if result.returncode == 0:
        assert not report("profile")["complete"]
    else:
        assert result.returncode == 1 and result.stderr.startswith("memwhere: ")


def user_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return int(fields[11]) / os.sysconf("SC_CLK_TCK")


def test_kill_at_any_moment_loses_a_second_at_most(program, clock, seconds=2.5):
    """A kill leaves the file as it is, so each version counts until the next takes its place."""
    last_seen, file, used = {}, Path("profile/main.mwp"), 0
    with subprocess.Popen([MEMWHERE, "run", "-q", "--clock", clock, "-o", "profile",
                           program("processes.c"), "work", str(2 * seconds)]) as process:
        while used < seconds and process.poll() is None:
            used = user_seconds(process.pid)
            last_seen[file.read_bytes() if file.exists() else b""] = used
            time.sleep(0.01)
        process.kill()
    assert used >= seconds
    for content, used in last_seen.items():
        file.write_bytes(content)
        kept = report("profile")["cpu_seconds"] if content else 0
        assert used - kept <= max(1, used / 10)


@pytest.mark.parametrize("compiler, launcher", [
    ("mpicc", MPIRUN), ("mpicc.mpich", ["mpirun.mpich", "-n", "2"])], ids=["default", "MPICH"])
def test_mpi_abort_keeps_every_ranks_samples(program, clock, compiler, launcher):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    source = "hazard_mpi_abort.c"
    job = execute(*launcher, *under_memwhere(clock), program(source, compiler=compiler), status=5)
    assert "woken" not in job.stdout
    result = report("profile", "--by", "rank")
    assert sampled(result, source)["allocations"] == 2
    assert {row["rank"] for row in result["rows"] if row["time_samples"]} == {0, 1}
    assert not result["complete"]
    assert not [text for text in result["warnings"] if "missing" in text]


def test_mpi_abort_reaches_children_but_no_other_run(program, processes):
    """The launcher is played by hand, with the variables that make a rank."""
    def rank(number, output, *scenario):
        return subprocess.Popen(
            [MEMWHERE, "run", "-q", "-o", output, processes, *scenario], text=True,
            env={**os.environ, "PMI_RANK": str(number), "PMI_SIZE": "2"},
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    with rank(1, "ours", "waits_with_child") as ours, rank(1, "other", "waits_with_child") as other:
        assert ours.stdout.readline() == other.stdout.readline() == "ready\n"
        with rank(0, "ours", "aborts_job", program("hazard_mpi_stub.c", "-shared", "-fPIC"),
                  "global") as aborting:
            assert aborting.wait() == -signal.SIGKILL
        result = report("ours")
        assert result["cpu_seconds"] > 3 * 0.14
        assert all("ended early" in text for text in result["warnings"]), result["warnings"]
        assert "ended early" not in memwhere("report", "other", status=None).stdout
    assert ours.returncode == other.returncode == 0


@pytest.mark.parametrize("scope", ["global", "local"])
def test_rank_that_is_killed_for_its_own_mpi_abort_loses_nothing(program, processes, clock, scope):
    stub = program("hazard_mpi_stub.c", "-shared", "-fPIC")
    result = survives(clock, processes, "aborts_job", stub, scope, status=-signal.SIGKILL)
    assert result["cpu_seconds"] > 0.14
    sampled(result, SOURCE)


def test_child_is_measured_in_full_after_its_parent_has_worked(program, clock):
    record(program(SOURCE), "forks_after_work", clock=clock)
    (child_file,) = [path for path in Path("profile").glob("*.mwp") if path.name != "main.mwp"]
    variable = sampled(report(child_file), SOURCE, "inherited")
    assert variable["access_samples"] > 0 and variable["latency_ns"] is not None
    assert variable["pattern"] == "chase"
