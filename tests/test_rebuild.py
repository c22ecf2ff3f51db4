"""Names survive a rebuild before the first report, through the run's copies of the binaries."""

import functools
import os
import resource
import shutil
import signal
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import (BUILD, MEMWHERE, MPIRUN, PROGRAMS, compile_program, execute, line_of, memwhere,
                     named, one_line_error, record, report)

BINARIES = {"program": "app", "library": "libown.so", "plugin": "plugin.so"}
COPIES = Path("profile/.binaries")
ALLOCATION_LINE = line_of("rebuild_module.c", "allocation")
MIB = 1 << 20


@pytest.fixture(scope="module")
def get_build(tmp_path_factory):
    """Returns the directory of a build whose variables start with `version`."""
    @functools.cache
    def build(version, *flags):
        directory = tmp_path_factory.mktemp(version)
        # The debug information refers to the sources in the working directory of each test.
        flags += (f"-fdebug-prefix-map={directory}=/proc/self/cwd", f"-I{PROGRAMS}")
        template = (PROGRAMS / "rebuild_module.c").read_text()
        for kind in ("plugin", "library", "program"):
            source = directory / f"{kind}.c"
            source.write_text(template.replace("version", version).replace("kind", kind))
            link_flags = ["-shared", "-fPIC"] if kind != "program" else [
                PROGRAMS / "rebuild_main.c", f"-L{directory}", "-lown", "-Wl,-rpath,$ORIGIN"]
            compile_program(source, directory / BINARIES[kind], "-Wl,--build-id", *link_flags,
                            *flags)
        return directory

    return build


@pytest.fixture
def install(get_build):
    """Replaces the sources and binaries like a linker, or with in_place=True like `cp`."""
    def install_build(version, *flags, in_place=False):
        for name in [*(f"{kind}.c" for kind in BINARIES), *BINARIES.values()]:
            if not in_place:
                Path(name).unlink(missing_ok=True)
            shutil.copy(get_build(version, *flags) / name, name)

    return install_build


def get_names(result):
    return {variable["name"] for variable in result["variables"]}


def assert_old_names(result, kinds=BINARIES):
    expected = {f"old_{kind}_{name}" for kind in kinds for name in ("table", "block")}
    assert expected <= get_names(result) and "new_" not in str(result["variables"])
    for kind in kinds:
        assert named(result, f"old_{kind}_block")["site"]["line"] == ALLOCATION_LINE


def list_copies(directory=COPIES):
    return sorted(path.read_bytes() for path in directory.iterdir() if path.stat().st_size)


def read_binaries():
    return sorted(Path(name).read_bytes() for name in BINARIES.values())


def start_waiting_job():
    job = subprocess.Popen([MEMWHERE, "run", "-q", "-o", "profile", "./app", "wait"],
                           stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert job.stdout.readline() == b"loaded\n"
    return job


@pytest.mark.parametrize("flags", [(), ("-Wl,--build-id=none",)], ids=["build-id", "no build-id"])
@pytest.mark.parametrize("change", ["link", "cp", "delete", "while running"])
def test_names_survive(install, flags, change):
    install("old", *flags)
    with start_waiting_job() as job:
        if change == "while running":
            install("new", *flags)
    assert job.returncode == 0
    if change == "delete":
        for name in BINARIES.values():
            os.unlink(name)
    else:
        install("new", *flags, in_place=change == "cp")
    for source in ("profile", "profile", "profile/main.mwp"):
        result = report(source)
        assert_old_names(result)
        assert result["warnings"] == []


@pytest.mark.parametrize("iteration_count", [1, 200_000], ids=["short wrapper", "sampled wrapper"])
def test_names_survive_sigkill_under_a_wrapper_script(install, clock, iteration_count):
    install("old")
    Path("job.sh").write_text(f"#!/bin/sh\nfor i in $(seq {iteration_count}); do :; done\n"
                              "exec ./app kill profile\n")
    os.chmod("job.sh", 0o700)
    record("./job.sh", clock=clock, status=-signal.SIGKILL)
    assert list_copies() == read_binaries()
    install("new")
    assert_old_names(report("profile"))


def test_mpi_job_makes_one_copy_that_every_merge_uses(install):
    install("old")
    execute(*MPIRUN[:-1], 3, MEMWHERE, "run", "-o", "profile", "./app")
    assert list_copies() == read_binaries()
    install("new")
    memwhere("merge", "-o", "serial.mwdb", "profile")
    assert_old_names(report("serial.mwdb"))
    execute(*MPIRUN, BUILD / "memwhere-mpi", "merge", "-o", "parallel.mwdb", "profile")
    assert Path("parallel.mwdb").read_bytes() == Path("serial.mwdb").read_bytes()


def test_later_rank_writes_nothing_unless_it_runs_another_program(install):
    def run_rank(rank):
        record("./app", env={"PMI_RANK": str(rank), "PMI_SIZE": "3"})
        return {path: path.stat().st_ctime_ns for path in [COPIES, *COPIES.iterdir()]}

    install("old")
    assert run_rank(0) == run_rank(1)
    install("new")
    run_rank(2)
    install("third")
    assert {"old_plugin_table", "new_plugin_table"} <= get_names(report("profile"))


def test_names_survive_on_another_file_system_and_in_a_copied_directory(install):
    install("old", "-Wl,--build-id=none")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other:
        record("./app", output=f"{other}/profile")
        shutil.copytree(f"{other}/profile", "profile", copy_function=shutil.copy)
    install("new")
    assert_old_names(report("profile"))


def test_separate_debug_file_is_copied_too(install):
    def install_split(version):
        install(version)
        for name in BINARIES.values():
            execute("objcopy", "--only-keep-debug", name, f"{name}.debug")
            execute("objcopy", "--strip-all", f"--add-gnu-debuglink={name}.debug", name)

    install_split("old")
    record("./app")
    install_split("new")
    assert_old_names(report("profile"))


def test_binary_without_debug_information_is_copied_once_it_is_sampled(install):
    install("old", "-g0")
    with start_waiting_job():
        assert Path("plugin.so").read_bytes() not in list_copies()
    install("new")
    assert {f"old_{kind}_table" for kind in BINARIES} <= get_names(report("profile"))


@pytest.mark.parametrize("is_reported", [False, True])
def test_names_survive_strip(install, is_reported):
    install("old")
    record("./app")
    if is_reported:
        report("profile")
    execute("strip", *BINARIES.values())
    assert_old_names(report("profile"))


@pytest.mark.parametrize("keeps_time", [False, True], ids=["edited", "restored with its old time"])
def test_changed_source_is_never_quoted(install, keeps_time):
    install("old")
    record("./app")
    status = os.stat("program.c")
    install("new")
    if keeps_time:
        os.utime("program.c", ns=(status.st_atime_ns, status.st_mtime_ns))
    result = report("profile")
    assert_old_names(result)
    assert named(result, "old_program_block")["site"]["source"] == "(edited since the build)"


def test_unchanged_source_is_quoted(install):
    install("old")
    record("./app")
    os.unlink("app")
    assert "malloc(BIG)" in named(report("profile"), "old_program_block")["site"]["source"]


def test_copies_are_private_and_leave_the_originals_unchanged(install):
    def get_metadata():
        return [(status.st_mode, status.st_nlink, status.st_ctime_ns)
                for status in map(os.stat, BINARIES.values())]

    install("old")
    before = get_metadata()
    record("./app", umask=0)
    assert get_metadata() == before and stat.S_IMODE(COPIES.stat().st_mode) == 0o700
    assert {stat.S_IMODE(path.stat().st_mode) for path in COPIES.iterdir()} == {0o600}


def test_system_binaries_are_not_copied():
    record("sh", "-c", "ls; /usr/bin/python3 -c 'import ssl'")
    assert not COPIES.exists()


@pytest.mark.parametrize("case", ["ended", "rank missing", "traced", "shared"])
def test_first_report_removes_copies_only_where_its_database_replaces_them(install, case):
    install("old")
    record("./app", options=["--trace", "--probe", "run_program"] if case == "traced" else [],
           env={"PMI_RANK": "0", "PMI_SIZE": "2" if case == "rank missing" else "1"})
    if case == "shared":
        execute("chmod", "-R", "g+rX", "profile")
    expected = report("profile")
    assert COPIES.exists() == (case != "ended")
    install("new")
    assert report("profile") == expected


def test_report_on_a_running_job_keeps_the_copies(install):
    install("old")
    script = "./app; echo done; read line; ./app"
    with subprocess.Popen([MEMWHERE, "run", "-q", "-o", "profile", "sh", "-c", script],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
        assert job.stdout.readline() == b"done\n"
        assert_old_names(report("profile"))
        assert list_copies() == read_binaries()


def assert_library_was_not_copied(result, reason):
    assert_old_names(result, ["program", "plugin"])
    assert "old_library_table" not in get_names(result)
    (warning,) = [warning for warning in result["warnings"] if "no copy" in warning]
    assert "libown.so" in warning and reason in warning


def test_limit_bounds_the_total_and_is_reported(install):
    install("old")
    for name in ("app", "libown.so"):
        os.truncate(name, MIB * 3 // 5)
    record("./app", env={"MEMWHERE_COPY_LIMIT": "1"})
    assert sum(map(len, list_copies())) <= MIB
    install("new")
    assert_library_was_not_copied(report("profile"), "MEMWHERE_COPY_LIMIT")


def test_file_size_limit_does_not_kill_the_program(install):
    install("old")
    os.truncate("libown.so", 2 * MIB)
    record("./app", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (MIB, MIB)))
    install("new")
    assert_library_was_not_copied(report("profile"), "ulimit -f")


def run_with_small_disk(script):
    """Runs `script` with a tmpfs of 32 MiB on disk/, and memwhere as $0."""
    os.mkdir("disk")
    command = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    mount = "mount -t tmpfs -o size=32m tmpfs disk"
    if execute(*command, mount, status=None).returncode:
        pytest.skip("mount namespaces are unavailable")
    execute(*command, f"{mount}; {script}", MEMWHERE)


def test_copies_leave_the_disk_space_to_the_program(install):
    install("old")
    os.truncate("libown.so", 8 * MIB)
    run_with_small_disk('"$0" run -q -o disk/profile ./app; head -c 30M /dev/zero >disk/result;'
                        "cp -r disk/profile .")
    install("new")
    assert_library_was_not_copied(report("profile"), "free space")


@pytest.mark.parametrize("fault", ["mount -o remount,ro,bind disk", "cat /dev/zero >disk/full"],
                         ids=["read-only", "full"])
def test_unwritable_directory_does_not_harm_the_program(install, fault):
    install("old")
    run_with_small_disk(f'"$0" run -q -o disk/profile sh -c "{fault}; ./app && touch succeeded"')
    assert Path("succeeded").exists()


def test_damaged_copy_gives_no_names(install):
    install("old", "-Wl,--build-id=none")
    record("./app")
    for path in COPIES.iterdir():
        os.truncate(path, path.stat().st_size // 2)
    install("new")
    result = report("profile")
    assert "_table" not in str(result["variables"]) and "rebuilt" in result["warnings"][0]


def test_invalid_limit_is_rejected():
    result = record("true", env={"MEMWHERE_COPY_LIMIT": "1G"}, status=2)
    one_line_error(result, "MEMWHERE_COPY_LIMIT", "MiB")
