"""`memwhere run`: threads, children, ranks, directories, and the program's own behaviour."""

import os
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import (BRIEF, MEMWHERE, MPIRUN, RUNTIME, allocated_at, comes_from, execute, label_of,
                     memwhere, one_line_error, profile, record, report)

LAUNCHERS = {
    "Open MPI": ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    "MPICH": ("PMI_RANK", "PMI_SIZE"),
    "PMIx": ("PMIX_RANK", "UNUSED"),
    "Flux": ("FLUX_TASK_RANK", "FLUX_JOB_SIZE"),
    "Slurm": ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
}
WORK = label_of("processes.c", "work")


@pytest.fixture
def processes(program):
    return program("processes.c")


def as_rank(rank, size, launcher="Open MPI"):
    return dict(zip(LAUNCHERS[launcher], (str(rank), str(size))))


@pytest.mark.parametrize("step", [{}, {"SLURM_STEP_NUM_TASKS": "1"}], ids=["sbatch", "shell"])
def test_slurm_script_or_shell_is_no_rank(step):
    result = memwhere("run", "-o", "profile", "true", env={"SLURM_PROCID": "0", **step})
    assert "Too few samples" in result.stderr and Path("profile/main.mwp").exists()


def test_each_thread_has_its_own_share(processes, clock):
    result = profile(processes, "threads", clock=clock)
    # The threads are created on two lines, and so have a variable each.
    assert [variable["allocations"] for variable in result["variables"]
            if comes_from(variable, WORK)] == [1, 1]
    heavy, light, *_ = rows = report("profile", "--by", "thread")["rows"]
    assert (heavy["thread"], light["thread"]) == (2, 1)
    assert 0.65 < heavy["share"] < 0.85
    assert sum(row["stall_seconds"] for row in rows) == pytest.approx(result["stall_seconds"])


def test_threads_shorter_than_a_period_get_their_share(processes, clock):
    record(processes, "short_threads", clock=clock)
    assert 0.5 < report("profile", "--under", "spin_briefly")["cpu_seconds"] < 1.7


def test_handler_that_asks_for_a_signal_stack_keeps_its_room(processes):
    record(processes, "onstack_without_stack")


def test_child_of_fork_counts_only_its_own_samples(processes, clock):
    result = profile(processes, "forks", clock=clock)
    variable = allocated_at(result, label_of("processes.c", "before_fork"))
    assert (result["processes"], result["ranks"], variable["allocations"]) == (2, 1, 1)
    assert 1.4 * BRIEF < variable["cpu_seconds"] < 2.6 * BRIEF


def test_both_sides_of_an_exec_are_counted_once(processes, clock):
    result = profile(processes, "execs", clock=clock)
    assert result["processes"] == 2
    assert 1.8 * BRIEF < result["cpu_seconds"] < 2.8 * BRIEF


def test_posix_timer_takes_over_where_perf_is_refused(processes):
    execute(processes, "without_perf", MEMWHERE, "run", "-o", "profile", processes, "work")
    result = report("profile")
    assert result["clock"] == "posix" and allocated_at(result, WORK)["share"] > 0.8


def test_preloading_works_without_the_launcher(processes):
    execute("sh", "-c", f"{processes} work; {processes} work",
            env={"LD_PRELOAD": str(RUNTIME), "MEMWHERE_RATE": "100"})
    (directory,) = Path().iterdir()
    assert sum(variable["allocations"] for variable in report(directory)["variables"]
               if comes_from(variable, WORK)) == 2


@pytest.mark.parametrize("quiet", [[], ["-q"]])
def test_streams_and_exit_status_are_the_programs(quiet):
    result = memwhere("run", *quiet, "sh", "-c", "cat; echo oops >&2; exit 7", input="in", status=7)
    assert result.stdout == "in" and result.stderr.startswith("oops\n")
    assert (result.stderr == "oops\n") == bool(quiet)


def test_options_after_the_program_are_the_programs():
    assert memwhere("run", "-q", "--", "echo", "-o", "--", "--help").stdout == "-o -- --help\n"
    assert memwhere("run", "-q", "echo", "-o", "--", "--rate").stdout == "-o -- --rate\n"


def test_summary_names_the_top_variable_and_the_next_command(processes):
    summary = memwhere("run", processes, "work").stderr
    (directory,) = Path().iterdir()
    assert directory.name.startswith("memwhere-processes-")
    assert WORK in summary
    assert re.search(f"\nNext: memwhere (report|advise) {directory}\n$", summary)


@pytest.mark.parametrize("number", [signal.SIGABRT, signal.SIGSEGV, signal.SIGTERM])
def test_death_by_signal_is_passed_on_and_loses_nothing(processes, number):
    memwhere("run", "-o", "profile", processes, "dies", BRIEF, int(number), status=-number)
    result = report("profile")
    assert not result["complete"] and allocated_at(result, WORK)["cpu_seconds"] > 0.6 * BRIEF


def test_profile_is_written_as_the_run_goes(processes):
    record(processes, "dies", 2.5, int(signal.SIGKILL), status=-signal.SIGKILL)
    result = report("profile")
    assert not result["complete"] and result["cpu_seconds"] > 1.5


def test_signal_to_the_launcher_reaches_the_program():
    script = "trap 'exit 5' TERM; touch ready; while :; do sleep 0.05; done"
    with subprocess.Popen([MEMWHERE, "run", "sh", "-c", script], stderr=subprocess.DEVNULL) as run:
        while not Path("ready").exists() and run.poll() is None:
            time.sleep(0.01)
        run.terminate()
        assert run.wait(timeout=60) == 5


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_ranks_agree_on_a_directory_and_merge(processes, launcher):
    for rank in range(2):
        environment = as_rank(rank, 2, launcher)
        seconds = BRIEF * (1 + 2 * rank)
        assert not memwhere("run", processes, "work", seconds, env=environment).stderr
    (directory,) = Path().iterdir()
    result = report(directory, "--by", "rank")
    assert result["complete"] and result["ranks"] == 2
    assert [row["rank"] for row in result["rows"]] == [1, 0]
    assert allocated_at(result, WORK)["allocations"] == 2


def test_only_the_ranks_asked_for_are_profiled():
    for rank in range(6):
        record("true", options=["--ranks", "4-5,1,5"], env=as_rank(rank, 6))
    assert sorted(path.name for path in Path("profile").glob("*.mwp")) == [
        "rank-1.mwp", "rank-4.mwp", "rank-5.mwp"]
    assert report("profile")["complete"]


def test_missing_rank_makes_the_profile_incomplete():
    record("true", env=as_rank(0, 2))
    assert not report("profile")["complete"]


@pytest.mark.parametrize("order", ["mpirun first", "memwhere first"])
def test_open_mpi(processes, order):
    launchers = [MPIRUN, [MEMWHERE, "run"]][::1 if order == "mpirun first" else -1]
    execute(*launchers[0], *launchers[1], processes, "work")
    (directory,) = Path().iterdir()
    result = report(directory)
    assert result["complete"] and result["ranks"] == 2
    assert allocated_at(result, WORK)["allocations"] == 2
    of_launcher = [variable["bytes"] for variable in result["variables"]
                   if (variable["name"], variable["kind"]) == ("[MPI launcher]", "heap")]
    assert [size > 100000 for size in of_launcher] == [True] * (order == "memwhere first")


def read_files(directory):
    return {path: path.read_bytes() for path in Path(directory).iterdir()}


def test_second_run_never_touches_the_first():
    record("true")
    before = read_files("profile")
    one_line_error(record("true", status=1), "profile", "earlier run", "-o")
    execute("true", env={"LD_PRELOAD": str(RUNTIME), "MEMWHERE_OUTPUT": "profile"})
    assert read_files("profile") == before
    assert report("profile-2")["complete"]


def test_inner_run_joins_the_outer_runs_directory(processes):
    result = record(*MPIRUN, MEMWHERE, "run", processes, "work", 0.05)
    assert os.listdir() == ["profile"] and "memwhere" not in result.stderr
    assert report("profile")["ranks"] == 2


def run_ranks(size, *options, env=None, command=("sh", "-c", "exit 7"), **run_options):
    """Runs the ranks of a job in turn, last first. Returns the lines that they print."""
    return [line for rank in reversed(range(size)) for line in memwhere(
        "run", *options, *command, env={**as_rank(rank, size), **(env or {})}, status=7,
        **run_options).stderr.splitlines()]


@pytest.mark.parametrize("output", ["profile", "profile/"])
@pytest.mark.parametrize("earlier_run", ["same key", "other key", "no marker"])
def test_ranks_agree_on_another_directory_if_theirs_is_occupied(earlier_run, output):
    assert run_ranks(3 if earlier_run == "same key" else 2, "-o", output) == []
    if earlier_run == "no marker":
        Path("profile/.run").unlink()
    before = read_files("profile")
    assert run_ranks(3, "-o", output) == [
        f"memwhere: {output} holds an earlier run; the profile goes to profile-2"]
    assert read_files("profile") == before
    result = report("profile-2")
    assert result["complete"] and result["ranks"] == 3


def test_concurrent_jobs_do_not_mix():
    ranks = [subprocess.Popen([MEMWHERE, "run", "-o", "profile", "true", job_id], text=True,
                              stderr=subprocess.PIPE,
                              env={**os.environ, **as_rank(rank, 8, "Flux"), "FLUX_JOB_ID": job_id})
             for rank in range(8) for job_id in ("f1", "f2")]
    assert "".join(rank.communicate()[1] for rank in ranks).count("\n") == 1
    assert [rank.returncode for rank in ranks] == [0] * 16
    assert sorted(os.listdir()) == ["profile", "profile-2"]
    for directory in os.listdir():
        commands = [report(path)["command"] for path in Path(directory).glob("*.mwp")]
        assert commands == [commands[0]] * 8


def test_ranks_use_the_default_directory_if_theirs_is_unwritable():
    Path("file").touch()
    lines = run_ranks(3, "-o", "file/profile")
    (directory,) = Path().glob("memwhere-sh-*")
    assert lines == ["memwhere: cannot write to file/profile: Not a directory; "
                     f"the profile goes to {directory}"]
    assert report(directory)["ranks"] == 3


# The program exits with 7 only if the runtime is not preloaded.
UNPROFILED = ("sh", "-c", 'test -z "$LD_PRELOAD" && exit 7')


def test_ranks_run_unprofiled_on_a_full_file_system():
    Path("disk").mkdir()
    mount = ["unshare", "--mount", "sh", "-ec", "mount -t tmpfs -o size=4k none disk; cd disk; "
             'head -c 4096 /dev/zero >filler; exec "$@"', "-"]
    if execute(*mount, "true", status=None).returncode != 0:
        pytest.skip("mounting a file system needs root and a mount namespace")
    result = execute(*mount, "sh", "-c", 'for rank in 0 1 2; do PMI_RANK=$rank "$@"; echo $?; done',
                     "-", MEMWHERE, "run", "-o", "profile", *UNPROFILED)
    assert result.stdout == "7\n" * 3
    (line,) = result.stderr.splitlines()
    assert "without a profile" in line and "No space left" in line


def test_first_selected_rank_reports_that_no_directory_is_writable():
    (line,) = run_ranks(4, "--ranks", "2-3", "-o", "profile", command=UNPROFILED, cwd="/proc")
    assert "without a profile in rank 2" in line and "cannot write the profile to profile" in line


@pytest.mark.parametrize("option, cause", [("--probe-file", "probe file"), ("--counter", "")])
def test_failed_check_is_reported_once_and_leaves_the_directory_free(option, cause):
    for _ in range(2):
        (line,) = run_ranks(3, "-o", "profile", option, "absent", command=UNPROFILED)
        assert "without a profile in rank 2" in line and cause in line
    assert run_ranks(3, "-o", "profile") == [] and report("profile")["complete"]


def test_failure_on_one_node_costs_only_its_ranks():
    Path("node0").mkdir()
    Path("node0/probes").write_text("main\n")
    lines = [line for rank in range(4) for line in record(
        "true", output=Path("profile").resolve(), options=["--probe-file", "probes"],
        env=as_rank(rank, 4), cwd="node0" if rank < 2 else ".").stderr.splitlines()]
    assert len(lines) == 1 and "without a profile in rank 2" in lines[0]
    result = report("profile")
    assert result["ranks"] == 2 and not result["complete"]


SLURM_TASK = {"SLURM_PROCID": "1", "SLURM_STEP_NUM_TASKS": "2", "SLURM_JOB_ID": "9"}


@pytest.mark.parametrize("daemon, variables, expected_rank", [
    ("flux-shell", "FLUX_TASK_RANK=3 FLUX_JOB_SIZE=4", 3),
    ("hydra_pmi_proxy", "PMI_RANK=3 PMI_SIZE=4", 3),
    ("hydra_pmi_proxy", "PMI_ID=3", 3),
    ("sh", "MV2_COMM_WORLD_RANK=3", 3),
    ("sh", "", 1)])
def test_innermost_launcher_gives_the_rank(daemon, variables, expected_rank):
    """The outer shell is a Slurm task that has inherited the variables of two more launchers."""
    Path(daemon).symlink_to("/bin/sh")
    execute("sh", "-c", 'export SLURM_TASK_PID=$$; "$@"; exit $?', "-",
            f"./{daemon}", "-c", f'{variables} "$@"; exit $?', "-",
            MEMWHERE, "run", "-o", "profile", "true",
            env={**as_rank(5, 6), **as_rank(6, 7, "MPICH"), **SLURM_TASK})
    assert [path.name for path in Path("profile").glob("*.mwp")] == [f"rank-{expected_rank}.mwp"]


def limit_file_size(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("size, options, environment", [
    (0, [], {}), (0, ["-q"], {}), (0, [], as_rank(0, 1)), (64, [], {})])
def test_file_size_limit_costs_only_the_profile(size, options, environment):
    command = [MEMWHERE, "run", *options, "sh", "-c", "exit 7"]
    limited = {"env": environment, "preexec_fn": limit_file_size(size), "status": 7}
    one_line_error(execute(*command, **limited), "profile", f"{size} bytes", "ulimit -f")
    execute("sh", "-c", 'exec "$@" 2>errors', "-", *command, **limited)


def test_file_size_limit_does_not_kill_a_preloaded_program():
    execute("true", env={"LD_PRELOAD": str(RUNTIME)}, preexec_fn=limit_file_size(0))
    assert not os.listdir()


def test_summary_survives_a_file_size_limit_below_its_own_files(processes):
    memwhere("run", "-o", "profile", processes, "work", 0.05)
    (names,) = Path("profile").glob(".names-*")
    size_limit = names.stat().st_size // 2
    script = f"{processes} work 0.05; prlimit --pid $PPID --fsize={size_limit}; exit 7"
    assert " s CPU" in memwhere("run", "sh", "-c", script, status=7).stderr


@pytest.mark.parametrize("trap", [":", "trap '' XFSZ PIPE"])
@pytest.mark.parametrize("limit", ["0", "unlimited"])
def test_program_keeps_its_signal_dispositions(trap, limit):
    shell = ["sh", "-c", f'{trap}; ulimit -f {limit}; exec "$@"', "-"]
    command = ["grep", "-E", "^Sig(Ign|Blk)", "/proc/self/status"]
    assert execute(*shell, MEMWHERE, "run", *command).stdout == execute(*shell, *command).stdout


def test_removed_directory_is_reported():
    one_line_error(memwhere("run", "-o", "profile", "sh", "-c", "rm -r profile; exit 7", status=7),
                   "no profile", "removed during the run")


def test_failed_exec_is_reported_once():
    Path("script").write_text("#!/absent\n")
    Path("script").chmod(0o755)
    one_line_error(memwhere("run", "./script", status=126), "interpreter")
    assert os.listdir() == ["script"]


@pytest.mark.parametrize("output", ["parent/profile", "parent/profile/", "parent/profile/."])
def test_new_directory_is_private_but_not_its_parents(output):
    # The shell lists the modes before the runtime first replaces main.mwp.
    result = record("sh", "-c", "stat -c %a parent parent/profile parent/profile/.run "
                    "parent/profile/main.mwp; :", output=output, umask=0o022)
    assert result.stdout.split() == ["755", "700", "600", "600"]


def test_existing_directory_keeps_its_mode():
    Path("profile").mkdir()
    Path("profile").chmod(0o750)
    record("true")
    assert Path("profile").stat().st_mode & 0o777 == 0o750


def test_missing_program_leaves_no_directory():
    one_line_error(memwhere("run", "./absent", status=127), "./absent", "no such program")
    assert not os.listdir()


def test_unwritable_directory_is_refused_before_the_program_starts():
    Path("file").touch()
    one_line_error(record("echo", "ran", output="file/profile", status=1), "file/profile", "-o")


def test_static_program_runs_and_is_explained(program):
    result = memwhere("run", program("processes.c", "-static"), "work", 0.01)
    one_line_error(result, "statically")


@pytest.mark.parametrize("option, value", [("--rate", "0"), ("--rate", "fast"), ("--ranks", "3-1"),
                                           ("--ranks", "1,"), ("--source", "magic"),
                                           ("--clock", "sundial")])
def test_wrong_option_is_wrong_usage(option, value):
    one_line_error(memwhere("run", option, value, "true", status=2), option)
