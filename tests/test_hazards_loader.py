"""The dynamic loader, other preloaded libraries, and programs that cannot be profiled."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BIG, execute, named, one_line_error, report
from test_hazards_common import outcome, same_behaviour, sampled, under_memwhere, unharmed

SOURCE = "hazard_loader.c"
LIBRARY = "hazard_library.c"
SHARED = ("-shared", "-fPIC")
NOBODY = 65534
WAYS = ["execve", "execvp", "execlp", "fexecve", "execveat", "vfork", "spawn", "spawnp",
        "spawn_elsewhere", "system", "popen"]


@pytest.fixture
def loader(program):
    return program(SOURCE)


@pytest.fixture
def thrower(program):
    return program("hazard_thrower.cc", *SHARED, compiler="g++")


def copies(library, count):
    return [shutil.copy(library, Path(f"copy{number}.so").resolve()) for number in range(count)]


def test_threads_load_and_iterate_while_others_allocate_and_throw(program, loader, thrower, clock):
    unharmed(clock, loader, "busy_loader", thrower, program(LIBRARY, *SHARED))


def test_c_program_calls_a_library_that_throws(loader, thrower, clock):
    sampled(unharmed(clock, loader, "throws", thrower), SOURCE)


@pytest.mark.parametrize("scenario", ["same_address", "same_address_unseen"])
def test_library_takes_the_address_of_a_closed_one(program, loader, clock, scenario):
    plugins = [program("plugin.c", *SHARED, f"-DNAME={name}") for name in ("one", "two")]
    result = unharmed(clock, loader, scenario, *plugins)
    for name in ("one_table", "two_table"):
        assert named(result, name)["time_samples"] > result["time_samples"] / 10


def test_plugin_is_found_by_its_callers_runpath(program, loader, clock):
    caller = program(LIBRARY, *SHARED, "-Wl,--enable-new-dtags,-rpath,$ORIGIN/private")
    (caller.parent / "private").mkdir(exist_ok=True)
    for name in ("hidden.so", "other.so"):
        shutil.copy(program(LIBRARY, *SHARED), caller.parent / "private" / name)
    unharmed(clock, loader, "by_runpath", caller)


def test_plugin_that_binds_past_the_preload_is_tracked(program, loader, clock):
    plugin = program(LIBRARY, *SHARED, "-DDEEPLY_BOUND")
    sampled(unharmed(clock, loader, "binds_deeply", plugin), LIBRARY, "plugin")


def test_many_libraries_with_thread_locals_load_late(program, loader, clock):
    libraries = copies(program(LIBRARY, *SHARED), 60)
    sampled(unharmed(clock, loader, "late_thread_locals", *libraries), SOURCE)


def test_static_tls_has_as_much_room(program, loader, clock):
    library = program(LIBRARY, *SHARED, "-ftls-model=initial-exec", "-DTLS_BYTES=128")
    command = (loader, "fills_static_tls", *copies(library, 60))
    plain, profiled = (int(outcome((*prefix, *command))["stdout"].split()[0])
                       for prefix in ((), under_memwhere(clock)))
    assert 0 < plain <= profiled < 60


def test_allocation_before_our_constructor_and_after_our_destructor(program, clock):
    library = program(LIBRARY, *SHARED, "-DEARLY_AND_LATE")
    result = unharmed(clock, program(SOURCE, "-Wl,--no-as-needed", library), "early_and_late")
    assert sampled(result, LIBRARY, "early")["bytes"] == BIG


def test_dlerror_is_the_programs(loader, clock):
    unharmed(clock, loader, "pending_loader_error")


def test_preloaded_tracer_sees_only_the_programs_calls(program, loader, clock):
    tracer = program(LIBRARY, *SHARED, "-DWRAPS_IO")
    sampled(unharmed(clock, loader, "traced_io", preload=str(tracer)), SOURCE)


def test_ucx_patches_mmap(loader, clock):
    sampled(unharmed(clock, loader, "patched_mmap"), SOURCE, "patched")


def runs_and_says_why(clock, reason, *command):
    expected = outcome(command)
    actual = outcome((*under_memwhere(clock), *command))
    assert expected["status"] == 0 and expected["stderr"] == ""
    assert {**actual, "stderr": ""} == expected
    one_line_error(subprocess.CompletedProcess(command, 0, "", actual["stderr"]), reason)


@pytest.mark.parametrize("flag", ["-static", "-static-pie"])
def test_static_program(program, clock, flag):
    runs_and_says_why(clock, "statically", program("processes.c", flag), "work", 0.01)


def test_setuid_program(program, clock):
    if os.geteuid() != 0:
        pytest.skip("only root can give a file to another user")
    copy = shutil.copy(program("processes.c"), Path("setuid").resolve())
    os.chown(copy, NOBODY, -1)
    os.chmod(copy, 0o4700)
    runs_and_says_why(clock, "setuid", copy, "work", 0.01)


@pytest.fixture
def program_of_32_bits():
    if not Path("/lib/ld-linux.so.2").exists():
        pytest.skip("there is no loader for 32-bit programs")
    execute("gcc", "-m32", "-nostdlib", "-pie", "-xassembler", "-", "-o", "narrow",
            input=".globl _start\n_start: mov $1, %eax; xor %ebx, %ebx; int $0x80\n")
    if execute("sh", "-c", "./narrow", status=None).returncode != 0:
        pytest.skip("this kernel runs no 32-bit programs")
    return Path("narrow").resolve()


def test_32_bit_program(program_of_32_bits, clock):
    runs_and_says_why(clock, "32-bit", program_of_32_bits)


@pytest.fixture
def started(program):
    return lambda way, child: (program("hazard_starter.c"), f"by_{way}", child.name, child.parent)


@pytest.fixture
def sanitized(program, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")

    def build(compiler="gcc", flags="-fsanitize=address"):
        child = program("hazard_child.c", *flags.split(), compiler=compiler)
        if (alone := execute(child, status=None)).returncode != 0:
            pytest.skip(f"the sanitizer does not work here: {alone.stderr}")
        return child

    return build


@pytest.mark.parametrize("way", WAYS)
def test_32_bit_child(started, program_of_32_bits, way):
    same_behaviour("auto", *started(way, program_of_32_bits))


@pytest.mark.parametrize("way", WAYS)
def test_sanitized_child(started, sanitized, way):
    same_behaviour("auto", *started(way, sanitized()))


@pytest.mark.parametrize("way", [way for way in WAYS if way != "spawn_elsewhere"])
def test_ordinary_child_keeps_the_runtime(program, started, way):
    command = started(way, program("hazard_child.c"))
    assert execute(*under_memwhere("auto"), *command).stdout == "preloaded\n"


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-fsanitize=address"), ("gcc", "-fsanitize=thread"), ("gcc", "-fsanitize=leak"),
    ("gcc", "-fsanitize=thread -static-libtsan"),
    ("gcc", "-fsanitize=address -static-libasan"), ("clang", "-fsanitize=address"),
    ("clang", "-fsanitize=thread"), ("clang", "-fsanitize=memory")])
def test_each_sanitizer(started, sanitized, compiler, flags):
    child = sanitized(compiler, flags)
    same_behaviour("auto", "sh", "-c", f"{child}; echo $?")
    # A raw system call passes the preload on, and the runtime must then stay out of the way.
    shutil.rmtree("profile")
    result = execute(*under_memwhere("auto"), *started("system_call", child))
    assert (result.stdout, result.stderr) == ("preloaded\n", "")


def test_old_binary_spawns_a_script_without_an_interpreter(program):
    script = Path("script").resolve()
    script.write_text("echo script\n")
    script.chmod(0o700)
    same_behaviour("auto", program("hazard_starter.c", "-DOLD_SPAWN"), "by_spawn", script.name,
                   script.parent)


def test_sanitized_interpreter(sanitized):
    script = Path("script").resolve()
    script.write_text(f"#! {sanitized()} -x\n")
    script.chmod(0o700)
    same_behaviour("auto", "env", script)
    runs_and_says_why("auto", "sanitizer", script)


def test_sanitizer_that_a_script_preloads(program, sanitized):
    sanitized()
    library = execute("gcc", "-print-file-name=libasan.so").stdout.strip()
    same_behaviour("auto", "sh", "-c",
                   f'LD_PRELOAD="$LD_PRELOAD {library}" {program("hazard_child.c")}')


@pytest.mark.parametrize("size", [0, 3, 20, 64, 300, 2000])
def test_truncated_child_fails_as_it_would(program, size):
    child = Path("child").resolve()
    child.write_bytes(program("hazard_child.c").read_bytes()[:size])
    child.chmod(0o700)
    same_behaviour("auto", "prlimit", "--core=0", "sh", "-c", f"{child}; echo $?")


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_sanitized_program_is_profiled_or_told_why_not(program, clock, sanitizer, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")
    command = (program("processes.c", f"-fsanitize={sanitizer}"), "work", 0.15)
    expected = outcome(command)
    if expected["status"] != 0:
        pytest.skip(f"the sanitizer does not work here: {expected['stderr']}")
    actual = outcome((*under_memwhere(clock), *command))
    assert actual["status"] == 0, actual["stderr"]
    if actual != expected:
        assert actual["stderr"].startswith("memwhere: ") and "sanitizer" in actual["stderr"].lower()
    elif not report("profile")["warnings"]:
        sampled(report("profile"), "processes.c")
