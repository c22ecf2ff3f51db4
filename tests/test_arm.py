"""
The build for aarch64, under QEMU, which shows logic but no timing: see docs/arm.md. Most tests are
those of the host, with programs for Arm. The host's memwhere reports on what they record.
"""

import functools
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import aarch64_words as words
import harness
import pytest
import test_objects
import test_paths
import test_probes
import test_sharing
from harness import (BRIEF, BUILD, MEMWHERE, TESTS, compile_program, execute, line_of, named,
                     one_line_error, profile, record, report)

sys.path.insert(0, str(TESTS.parent / "bench"))

import names as matrix  # noqa: E402

CROSS = BUILD / "aarch64"
ARM_MEMWHERE = CROSS / "memwhere"
TOOLCHAIN = Path("/usr/aarch64-linux-gnu")
LIBRARIES = ":".join(str(path) for path in (
    TOOLCHAIN / "lib", *(CROSS / "sysroot" / lib / TOOLCHAIN.name for lib in ("lib", "usr/lib"))))
PROTECTED = "-mbranch-protection=standard"
PATCHABLE = "-fpatchable-function-entry=2"
SCALAR, SCALABLE = ["-fno-tree-vectorize"], ["-O3", "-march=armv8.2-a+sve"]
HAZARDS = TESTS / "aarch64/hazards.c"
EM_AARCH64 = 183


def is_for_arm(word):
    if not Path(word).is_file():
        return False
    with open(word, "rb") as file:
        head = file.read(20)
    return head[:4] == b"\x7fELF" and head[18] == EM_AARCH64


def run_emulated(command, env=None, **options):
    """QEMU cannot start an Arm program from another, so each gets an emulator of its own."""
    emulator = ["qemu-aarch64", "-L", TOOLCHAIN, "-E", f"LD_LIBRARY_PATH={LIBRARIES}"]
    programs = [i for i, word in enumerate(command) if is_for_arm(word)]
    if command[:2] == [str(MEMWHERE), "run"] and programs:
        command = [*emulator, ARM_MEMWHERE, *command[1:programs[0]], *emulator,
                   *command[programs[0]:]]
    elif programs[:1] == [0]:
        command = [*emulator, *command]
    result = subprocess.run(command, env=env, **options)
    # The host's loader passes over the runtime, when it starts the inner emulator.
    result.stderr = re.sub(r"ERROR: ld\.so: .* ignored\.\n", "", result.stderr)
    return result


@pytest.fixture(scope="module", autouse=True)
def cross_build():
    runtime = ["libmemwhere.so", "libmemwhere-mpi.so", "libmemwhere-new.so"]
    for flags, targets in (("-O2 -g", runtime), ("-O0", ["all"]),
                           ("-O2", ["tests/aarch64/decoding"])):
        result = subprocess.run([TESTS.parent / "scripts/cross-build", "aarch64", CROSS,
                                 f"CFLAGS={flags} -Werror", *targets],
                                capture_output=True, text=True)
        assert result.returncode == 0, result.stderr


@pytest.fixture(autouse=True)
def emulation(monkeypatch):
    monkeypatch.setattr(harness, "subprocess", SimpleNamespace(run=run_emulated))
    # With pointer authentication, BTI and SVE; and with signals at any instruction.
    monkeypatch.setenv("QEMU_CPU", "max,pauth-impdef=on")
    monkeypatch.setenv("QEMU_SINGLESTEP", "1")


@pytest.fixture
def at_full_speed(monkeypatch):
    monkeypatch.delenv("QEMU_SINGLESTEP")


@pytest.fixture(scope="module")
def arm(program):
    def build(source, *flags, compiler="gcc"):
        if compiler.startswith("clang"):
            return program(source, "--target=aarch64-linux-gnu", *flags, compiler=compiler)
        return program(source, *flags, compiler=f"aarch64-linux-gnu-{compiler}")

    return build


@pytest.fixture
def protected(arm):
    return lambda source, *flags, **options: arm(source, *flags, PROTECTED, **options)


@pytest.fixture(scope="module")
def hazards(tmp_path_factory):
    directory = tmp_path_factory.mktemp("hazards")
    build = functools.partial(compile_program, HAZARDS, compiler="aarch64-linux-gnu-gcc")
    return build(directory / "hazards",
                 build(directory / "libmpi.so", "-shared", "-fPIC", "-DLIBRARY"))


def decoder(mode, all_words):
    return execute(CROSS / "tests/aarch64/decoding", mode,
                   input="".join(f"{word:x}\n" for word in all_words)).stdout.splitlines()


def test_decoder_agrees_with_the_disassembler(at_full_speed):
    all_words = words.random_words(60000)
    wrong, names = {}, set()
    for word, (name, operands), line in zip(all_words, words.disassemble(all_words),
                                            decoder("describe", all_words), strict=True):
        if words.LEFT_OUT.match(name) or re.search(r"\bza|, p\d+\.\w\[", operands):
            continue
        names.add(name)
        try:
            words.check(name, operands, words.Decoded(*map(int, line.split())))
        except AssertionError:
            wrong[name] = f"{word:08x} {operands}: {line}"
    assert wrong == {} and len(names) > 400


def test_interpreter_agrees_with_the_processor(at_full_speed):
    verdicts = Counter(decoder("execute", words.random_arithmetic(20000)))
    assert verdicts["right"] > 10000 and verdicts["unknown"] < 0.1 * verdicts["right"]


@pytest.mark.parametrize("call", ["malloc", "posix_memalign", "mmap"])
def test_heap_and_mappings(arm, call):
    test_objects.test_memory_goes_by_the_line_that_got_it(arm, call)


def test_statics_and_stacks(arm, hazards):
    for built, scenario, name, kind in ((arm("objects.c"), "two_statics", "second_table", "static"),
                                        (hazards, "on_stack", "array", "stack")):
        variable = profile(built, scenario, output=scenario)["variables"][0]
        assert (variable["name"], variable["kind"]) == (name, kind) and variable["share"] > 0.55


@pytest.mark.parametrize("loaded", ["at start", "by dlopen"])
def test_thread_locals(arm, loaded):
    test_objects.test_data_of_a_library(arm, "use_thread_local", "plugin_local", "tls", loaded)


@pytest.mark.parametrize("compiler, flags", [("gcc", ["-fopenmp"]), ("clang", [PROTECTED]),
                                             ("gcc", ["-fopenmp", "-O0", PROTECTED])])
def test_call_paths(arm, compiler, flags):
    result = profile(arm("paths.c", *flags, compiler=compiler), "shared_wrapper")
    heavy, light = named(result, "heavy"), named(result, "light")
    assert heavy["share"] > light["share"] > 0.1 and result["partial_path_share"] < 0.05
    assert test_paths.functions(heavy) == ["main", "shared_wrapper", "wrapper"]


def test_frames_of_variable_size(protected):
    test_paths.test_frames_of_variable_size_do_not_fool_the_path_cache(protected("paths.c"))


def test_parallel_region(arm):
    test_paths.test_allocations_of_all_threads_in_a_region_are_one_variable(arm, "gcc")


@pytest.mark.parametrize("flags, scenario, pattern, stride", [
    (SCALAR, "forwards", "sequential", 8), (SCALAR, "column", "strided", 4800),
    (SCALAR, "chase", "chase", None), (SCALABLE, "forwards", "sequential", 8)])
def test_patterns(arm, flags, scenario, pattern, stride):
    result = profile(arm("patterns.c", *flags), scenario)
    data = next(each for each in result["variables"] if each["name"].endswith("data"))
    assert (data["pattern"], data["stride_bytes"]) == (pattern, stride)


@pytest.mark.parametrize("compiler, flags, option", [
    ("gcc", [PATCHABLE], "--probe"), ("clang", [PATCHABLE, PROTECTED], "--count"),
    ("gcc", [test_probes.HOOKS], "--probe"), ("gcc", [PROTECTED], "--probe")])
def test_counts_are_exact(arm, at_full_speed, compiler, flags, option):
    test_probes.test_counts_are_exact_under_threads(arm, option, compiler, flags)


@pytest.mark.parametrize("mode, expected", [
    ("registers", {"sparing": 100, "many_arguments": 1}), ("finds", {"find_next": 1}),
    ("switches", {"coroutine": 2, "yield": 200}), ("shows", {"shows": 1, "show_callers": 1})])
def test_program_does_not_notice(protected, at_full_speed, mode, expected):
    probed = protected("probed.c", "-lm", "-rdynamic")
    test_probes.test_program_does_not_notice(probed, "--probe", mode, expected)


def test_longjmp(arm, at_full_speed):
    test_probes.test_longjmp_ends_the_calls_that_it_leaves(arm, [])


def test_exceptions(protected, at_full_speed):
    test_probes.test_exceptions_pass_through(protected, "g++", [])


def test_library_that_is_loaded_late(protected, at_full_speed):
    command = (protected("probed.c", "-lm", "-rdynamic"), "none",
               protected("probed_library.c", "-shared", "-fPIC"))
    _, probes, _ = test_probes.run_probed(["--probe", "in_library;exp"], *command)
    assert test_probes.calls_of(probes) == {"in_library": 33, "exp": 30}


def test_handlers_get_the_stack_and_mask_that_they_asked_for(arm, at_full_speed):
    command = (arm("hazard_signals.c"), "inspects_handler_contexts")
    assert harness.record(*command).stdout == execute(*command).stdout


def test_awkward_prologues(hazards):
    ran, probes, result = test_probes.run_probed(["--probe", "*@hazards"], hazards, "prologues")
    refusals = {entry["function"]: entry["reason"] for entry in result["refused_probes"]}
    assert ran.stdout == execute(hazards, "prologues").stdout
    assert {"tests_zero": 4, "tests_bit": 8, "takes_address": 4,
            "only_jumps": 4}.items() <= test_probes.calls_of(probes).items()
    for name, text in {"loads_constant": "moved", "loops_to_entry": "a loop",
                       "copies_link": "return address"}.items():
        assert text in refusals[name]


def test_trace_keeps_scalable_registers(hazards, at_full_speed):
    ran, probes, _ = test_probes.run_probed(["--probe", "adds_lanes", "--trace"], hazards, "lanes")
    assert int(ran.stdout) == 70000 * sum(range(8)) and probes["adds_lanes"]["calls"] == 70000


def test_thread_locals_do_not_lengthen_a_stack(hazards):
    assert profile(hazards, "below_stack")["variables"][0]["kind"] == "mapping"


def test_false_sharing(hazards):
    slots = named(test_sharing.together(record(hazards, "false_sharing")), "slots")
    assert slots["sharing"] == "false"


def test_mpi_call_with_arguments_on_the_stack(hazards):
    record(hazards, "mpi", options=["--mpi"])
    (site,) = report("profile")["mpi_calls"]
    assert (site["calls"], site["line"]) == (3, line_of(HAZARDS, "mpi"))


def test_openmp_is_timed(arm, at_full_speed):
    result = profile(arm("paths.c", "-fopenmp"), "parallel_region", options=["--openmp"])
    (region,) = [each for each in result["regions"] if each["construct"] == "parallel"]
    assert region["calls"] == 1 and region["seconds"] >= BRIEF


@pytest.mark.parametrize("configuration", ["gcc-O2", "g++-O2"])
def test_heap_gets_its_names_and_nothing_a_wrong_one(monkeypatch, at_full_speed, configuration):
    def output_of(command, directory):
        prefix = "aarch64-linux-gnu-" if command[0] in ("gcc", "g++") else ""
        return execute(prefix + command[0], *command[1:], cwd=directory).stdout

    monkeypatch.setattr(matrix, "output_of", output_of)
    (chosen,) = [each for each in matrix.configurations() if each.name == configuration]
    results = matrix.check(str(MEMWHERE), chosen, Path.cwd())
    assert [result for result in results if result.verdict.startswith("WRONG")] == []
    assert sum(result.verdict == matrix.RIGHT for result in results) >= 0.85 * len(results)


def test_what_is_not_ported_says_so(arm, monkeypatch):
    one_line_error(record(arm("objects.c"), options=["--source", "runahead"], status=1),
                   "not measured on aarch64")
    monkeypatch.setenv("QEMU_CPU", "a64fx")
    monkeypatch.setenv("QEMU_PAGESIZE", "65536")
    result = profile(arm("objects.c"), "by_mmap")
    assert result["access_source"] == "none" and result["variables"][0]["latency_ns"] is None
    assert result["variables"][0]["kind"] == "mapping"
    for text in ("latency is not measured on aarch64", "have 256 B"):
        assert any(text in warning for warning in result["warnings"])


@pytest.mark.parametrize("is_of_arm", [False, True])
def test_either_machine_gives_the_same_report(arm, program, monkeypatch, is_of_arm):
    record((arm if is_of_arm else program)("paths.c", "-fopenmp"), "shared_wrapper")
    monkeypatch.delenv("QEMU_SINGLESTEP")
    on_arm = json.loads(execute(ARM_MEMWHERE, "report", "--format", "json", "profile").stdout)
    assert on_arm["variables"] == report("profile")["variables"] and named(on_arm, "heavy")
