"""Descriptors, resource limits and failing file systems cost data at most."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import execute, memwhere, one_line_error, report
from test_hazards_common import same_behaviour, sampled, survives, under_memwhere, unharmed

SOURCE = "hazard_limits.c"
# The program itself needs about 150 MB for its live threads.
LIMITS = {"descriptors": "--nofile=16", "locked memory": "--memlock=0",
          "address space": f"--as={512 << 20}", "pending signals": "--sigpending=100"}


@pytest.fixture
def limits(program):
    return program(SOURCE)


def is_right_or_says_what_it_lacks():
    run = memwhere("report", "--format", "json", "profile", status=None)
    if run.returncode != 0:
        assert run.returncode == 1
        one_line_error(run, "profile")
        return
    result = json.loads(run.stdout)
    assert not [text for text in result["warnings"] if "fault in memwhere" in text]
    if not result["warnings"]:
        sampled(result, SOURCE)


@pytest.mark.parametrize("scenario", ["reuses_descriptors", "counts_on_lowest_descriptor",
                                      "counts_on_lowest_descriptor_at_exec"])
def test_descriptors_are_the_programs(limits, clock, scenario):
    sampled(unharmed(clock, limits, scenario), SOURCE)


@pytest.mark.parametrize("limit", LIMITS)
@pytest.mark.parametrize("scenario", ["live_threads", "short_threads"])
def test_thousands_of_threads_under_a_low_limit(limits, clock, scenario, limit):
    same_behaviour(clock, "prlimit", LIMITS[limit], limits, scenario)
    is_right_or_says_what_it_lacks()


@pytest.mark.parametrize("scenario", ["uses_up_descriptors", "limits_file_size", "disk_fills",
                                      "turns_read_only"])
def test_profile_cannot_be_written(limits, clock, scenario):
    same_behaviour(clock, limits, scenario)
    is_right_or_says_what_it_lacks()


def on_small_disk(clock, *command):
    """Profiles onto a real file system of 256 KiB, of which a copy is left in `profile`."""
    isolated = ("unshare", "--user", "--map-root-user", "--mount", "sh", "-ec")
    mount = "mount -t tmpfs -o size=256k tmpfs disk"
    Path("disk").mkdir()
    if execute(*isolated, mount, status=None).returncode != 0:
        pytest.skip("this machine refuses to mount a tmpfs in a new namespace")
    run = shlex.join(map(str, (*under_memwhere(clock)[:-1], "disk/profile", *command)))
    result = execute(*isolated, f"{mount}; {run}; cp -r disk/profile profile")
    assert (result.stdout, result.stderr) == ("done\n", "")
    assert not list(Path("profile").glob("*.new"))


def test_disk_fills_before_the_first_snapshot(limits, clock):
    on_small_disk(clock, "sh", "-c",
                  f"cat /dev/zero >disk/filler 2>&-; {limits} work && echo done")
    one_line_error(memwhere("report", "profile", status=1), "profile")


def test_disk_fills_after_a_snapshot(limits, clock):
    on_small_disk(clock, limits, "fills_disk", "disk/profile/main.mwp", "disk/filler")
    result = report("profile")
    assert not result["complete"] and result["time_samples"] > 0
    assert [text for text in result["warnings"] if "could not write" in text]


def test_number_of_mappings_has_no_limit(limits, clock):
    sampled(unharmed(clock, limits, "makes_many_mappings"), SOURCE, "last")


def test_limit_that_is_reached_is_reported(limits, clock):
    warnings = survives(clock, limits, "outgrows_tables")["warnings"]
    assert re.search(r"limit on memory for tables.*\(\d+ dropped\)", " ".join(warnings))


def test_directory_vanishes(limits, clock):
    same_behaviour(clock, limits, "directory_vanishes", Path("profile").resolve())
    is_right_or_says_what_it_lacks()


def test_rank_reports_a_removed_directory(limits):
    directory = Path("profile").resolve()
    result = memwhere("run", "-o", directory, limits, "directory_vanishes", directory,
                      env={"PMI_RANK": "0", "PMI_SIZE": "1"})
    assert result.stderr == f"memwhere: {directory} was removed during the run, " \
                            "so the profile is lost\n"


def start_until_first_snapshot():
    process = subprocess.Popen([*map(str, under_memwhere("auto")),
                                "sh", "-c", "while :; do :; done"])
    while not (Path("profile/main.mwp").exists() and Path("profile/main.mwp").stat().st_size):
        assert process.poll() is None
        time.sleep(0.01)
    # With no snapshot under way, the test's change to the directory cannot race with one.
    process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, process.pid, os.WSTOPPED)
    return process


def terminate(process):
    process.terminate()
    process.send_signal(signal.SIGCONT)
    process.wait()


def test_run_leaves_a_new_directory_of_the_same_name_alone(limits):
    earlier = start_until_first_snapshot()
    shutil.rmtree("profile")
    execute(*under_memwhere("auto"), limits, "work")
    terminate(earlier)
    result = report("profile")
    assert result["complete"] and result["processes"] == 1
    sampled(result, SOURCE)


def test_snapshot_keeps_the_mode_of_the_file():
    process = start_until_first_snapshot()
    Path("profile/main.mwp").chmod(0o640)
    terminate(process)
    assert "ended early" in " ".join(report("profile")["warnings"])
    assert Path("profile/main.mwp").stat().st_mode & 0o777 == 0o640


def test_file_system_without_locks_or_shared_mappings(limits, clock):
    sampled(unharmed(clock, limits, "work", launcher=(limits, "on_plain_file_system")), SOURCE)


def test_process_ids_repeat(limits, clock):
    isolated = ("unshare", "--user", "--map-root-user", "--pid", "--fork")
    if execute(*isolated, "true", status=None).returncode != 0:
        pytest.skip("this machine refuses new process id namespaces")
    one = " ".join((*isolated, str(limits), "work"))
    execute(*under_memwhere(clock), "sh", "-c", f"{one} & {one}; wait")
    assert sampled(report("profile"), SOURCE)["allocations"] == 2
