"""A program that confines itself keeps working, and keeps its profile or learns why it ends."""

import os
import shutil
import socket
import stat
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import BUILD, MEMWHERE, comes_from, execute, label_of, record, report
from test_hazards_common import same_behaviour, sampled, survives, unharmed

SOURCE = "hazard_sandboxes.c"
ACTIONS = ["kill", "trap", "errno"]


@pytest.fixture
def sandboxes(program):
    return program(SOURCE, "-lseccomp")


def find_warnings(result, *words):
    return [text for text in result["warnings"] if all(word in text for word in words)]


def has_variable(result, mark):
    return any(comes_from(variable, label_of(SOURCE, mark)) and variable["time_samples"]
               for variable in result["variables"])


@pytest.mark.parametrize("scenario", [
    "changes_user", "changes_user_by_system_call", "changes_root", "worker_changes_user",
    "forks_in_jail", "subreaper_has_worker", "init_process_changes_user",
    "changes_user_after_vfork_child", "changes_root_before_forking_init",
    "fails_to_install_filter"])
def test_profile_survives_the_loss_of_access(sandboxes, clock, scenario):
    sampled(unharmed(clock, sandboxes, scenario), SOURCE, "confined")
    assert {(path.stat().st_uid, stat.S_IMODE(path.stat().st_mode))
            for path in Path("profile").glob("*.mwp")} == {(os.geteuid(), 0o600)}


@pytest.mark.skipif(os.geteuid() != 0, reason="this scenario needs root")
def test_profile_survives_exec_as_another_user(sandboxes, clock):
    # The other user must be able to load the runtime.
    with tempfile.TemporaryDirectory() as installation:
        os.chmod(installation, 0o755)
        for path in [MEMWHERE, BUILD / "memwhere-broker", *BUILD.glob("libmemwhere*.so")]:
            shutil.copy(path, installation)
        execute(Path(installation, "memwhere"), "run", "-q", "--clock", clock, "-o", "profile",
                sandboxes, "executes_as_other_user")
    result = report("profile")
    assert result["complete"], result["warnings"]
    sampled(result, SOURCE, "confined")


def test_broker_serves_only_profile_files_and_only_with_the_key(tmp_path):
    key, open_operation = b"k" * 32, 1
    Path("profile").mkdir()
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind("socket")
        listener.listen()
        directory = os.open("profile", os.O_RDONLY)
        broker = subprocess.Popen(BUILD / "memwhere-broker", stdin=listener, stdout=directory,
                                  env={"MEMWHERE_BROKER": key.decode()})
        os.close(directory)

    def request_file(request_key, name):
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as connection:
            connection.connect("socket")
            connection.send(struct.pack("32sIi256s", request_key, open_operation, os.O_CREAT, name))
            return connection.recv(4) == bytes(4)

    assert request_file(key, b"a.mwp")
    assert not request_file(b"x" * 32, b"b.mwp")
    assert not request_file(key, b"../c.mwp") and not request_file(key, b"d.txt")
    broker.kill()
    broker.wait()
    assert [path.name for path in tmp_path.rglob("*.*")] == ["a.mwp"]


def test_time_of_a_child_with_a_new_environment_is_missing(sandboxes, clock):
    result = survives(clock, sandboxes, "child_gets_new_environment")
    assert 0.15 <= result["missing_cpu_seconds"] < 0.15 + result["cpu_seconds"]
    assert not result["complete"] and find_warnings(result, "in no profile")


def test_exec_with_a_new_environment_is_reported(sandboxes):
    result = survives("auto", sandboxes, "executes_without_environment")
    assert result["missing_cpu_seconds"] is None and find_warnings(result, "went on as a program")


def test_time_of_a_profiled_child_is_not_missing(sandboxes, clock):
    assert 0 <= unharmed(clock, sandboxes, "has_profiled_child")["missing_cpu_seconds"] < 0.1


@pytest.mark.parametrize("action", ACTIONS)
@pytest.mark.parametrize("scenario", ["installs_allowlist", "installs_allowlist_for_threads"])
def test_profile_ends_at_a_strict_filter(sandboxes, clock, scenario, action):
    result = survives(clock, sandboxes, scenario, action)
    sampled(result, SOURCE)
    assert not result["complete"] and find_warnings(result, "ends", "seccomp", "openat")
    assert result["missing_cpu_seconds"] is None


def test_profile_ends_at_the_strict_mode(sandboxes, clock):
    result = survives(clock, sandboxes, "enters_strict_mode")
    sampled(result, SOURCE)
    assert find_warnings(result, "ends", "seccomp")


@pytest.mark.parametrize("action", ACTIONS)
def test_profile_continues_without_optional_calls(sandboxes, clock, action):
    result = unharmed(clock, sandboxes, "installs_denylist", action)
    sampled(result, SOURCE, "confined")
    assert find_warnings(result, "seccomp", "perf_event_open")


@pytest.mark.parametrize("is_inherited", [True, False])
@pytest.mark.parametrize("action", ["kill", "trap"])
def test_filter_applies_across_exec(sandboxes, clock, action, is_inherited):
    def run_under(scenario):
        starter, program = (sandboxes, scenario, action), (sandboxes, "work_confined")
        shutil.rmtree("profile", ignore_errors=True)
        if is_inherited:
            return survives(clock, *program, launcher=starter)
        return survives(clock, *starter, *program)

    result = run_under("starts_without_optional_calls")
    assert result["complete"] and result["clock"] in {"posix", clock}
    sampled(result, SOURCE, "confined")
    assert find_warnings(result, "seccomp", "perf_event_open", "move_pages")

    result = run_under("starts_without_needed_calls")
    assert not result["complete"] and not has_variable(result, "confined")
    assert find_warnings(result, "ends", "seccomp", "sigaltstack, timer_create, perf_event_open")


def test_probes_and_control_thread_respect_a_filter(sandboxes):
    record(sandboxes, "installs_allowlist_for_threads", "kill",
           options=["--probe", "*", "--trace", "--control"])
    assert find_warnings(report("profile"), "ends", "seccomp")


@pytest.mark.skipif(os.geteuid() != 0, reason="this scenario needs root")
def test_control_thread_does_not_abort_a_change_of_capabilities():
    result = record("setpriv", "--reuid", 65534, "--regid", 65534, "--clear-groups", "id", "-u",
                    options=["--control"])
    assert result.stdout == "65534\n"


def test_only_the_programs_memory_is_locked(sandboxes, clock):
    same_behaviour(clock, sandboxes, "locks_memory")
    sampled(report("profile"), SOURCE, "locked")


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_closed_process_pool_is_complete(method):
    Path("pool.py").write_text(f"""
import multiprocessing, time
def spin(seconds):
    while time.process_time() < seconds: pass
if __name__ == "__main__":
    with multiprocessing.get_context("{method}").Pool(2) as pool:
        pool.map(spin, [0.2, 0.2])
""")
    record("/usr/bin/python3", "pool.py")
    result = report("profile")
    assert result["complete"] and result["cpu_seconds"] > 0.2, result["warnings"]


def test_program_that_another_terminates_is_incomplete(sandboxes):
    record("timeout", "0.5", "sh", "-c", "while :; do :; done", status=124)
    assert find_warnings(report("profile"), "ended early")
