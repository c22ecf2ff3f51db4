"""Function probes: exact counts, true times, and programs that do not notice."""

import random
import re
from pathlib import Path

import pytest
from harness import (RUNTIME, comes_from, compile_program, execute, label_of, memwhere, record,
                     report)

OWN = "*@probed*"
HOOKS = "-finstrument-functions"


@pytest.fixture
def probed(program):
    return program("probed.c", "-lm", "-rdynamic")


def run_probed(options, *command):
    """The program's result, its probes by function, and the whole report."""
    ran = record(*command, options=options)
    result = report("profile")
    assert result["complete"]
    return ran, {probe["function"]: probe for probe in result["probes"]}, result


def calls_of(probes):
    return {name: probe["calls"] for name, probe in probes.items()}


def numbers_in(text):
    return [float(word) for word in text.split()]


def is_near(measured, own_clock, slack=0.025):
    """The program's clock is read inside the call, and the machine may be busy outside it."""
    return own_clock * 0.98 <= measured <= own_clock * 1.02 + slack


@pytest.mark.parametrize("option", ["--probe", "--count"])
@pytest.mark.parametrize("compiler, flags", [
    ("gcc", []), ("gcc", ["-no-pie", "-O0"]), ("gcc", ["-fcf-protection", "-Os"]),
    ("gcc", ["-fpatchable-function-entry=5"]), ("clang", ["-fpatchable-function-entry=5"]),
    ("gcc", [HOOKS]), ("clang", [HOOKS, "-fno-plt"])])
def test_counts_are_exact_under_threads(program, option, compiler, flags):
    built = program("probed.c", "-lm", *flags, compiler=compiler)
    options = [word for name in ("leaf", "b?anch", "work*", "never_called")
               for word in (option, name + "@probed")]
    ran, probes, _ = run_probed(options, built, "counts")
    assert ran.stdout == execute(built, "counts").stdout
    assert calls_of(probes) == {"leaf": 800000, "branch": 400000, "worker": 4, "never_called": 0}
    assert (probes["leaf"]["seconds"] is None) == (option == "--count")


@pytest.mark.parametrize("option", ["--probe", "--count"])
@pytest.mark.parametrize("mode, expected", [
    ("registers", {"sparing": 100, "many_arguments": 1}),
    ("switches", {"coroutine": 2, "yield": 200, "leaf": 200, "resume_all": 101}),
    ("shows", {"shows": 1, "show_callers": 1}), ("finds", {"find_next": 1})])
def test_program_does_not_notice(probed, option, mode, expected):
    ran, probes, _ = run_probed([option, "*", "--trace"], probed, mode)
    assert ran.stdout == execute(probed, mode).stdout
    assert expected.items() <= calls_of(probes).items()


@pytest.mark.parametrize("flags", [[], [HOOKS]])
def test_total_and_self_time_with_deep_recursion(program, flags):
    ran, probes, _ = run_probed(["--probe", OWN], program("probed.c", "-lm", *flags), "times")
    in_outer, in_inner, at_bottom = numbers_in(ran.stdout)
    assert is_near(probes["inner"]["seconds"], in_inner)
    assert is_near(probes["outer"]["self_seconds"], in_outer)
    assert is_near(probes["outer"]["seconds"], in_outer + in_inner)
    assert probes["descend"]["calls"] == 50001
    assert is_near(probes["descend"]["seconds"], at_bottom, slack=0.2)


def test_tail_calls_are_inside_their_callers(probed):
    ran, probes, _ = run_probed(["--probe", OWN], probed, "tail_calls")
    in_inner, is_even = numbers_in(ran.stdout)
    assert is_even == 1
    assert is_near(probes["forwarder"]["seconds"], in_inner)
    assert probes["forwarder"]["self_seconds"] < in_inner
    assert probes["is_even"]["timed_calls"] == 1000001
    assert probes["is_odd"]["timed_calls"] == 1000000


@pytest.mark.parametrize("flags", [[], ["-D_FORTIFY_SOURCE=2"]])
def test_longjmp_ends_the_calls_that_it_leaves(program, flags):
    ran, probes, _ = run_probed(["--probe", "jump*@probed"], program("probed.c", "-lm", *flags),
                                "jumps")
    for name in ("jumper", "jumped_over"):
        assert probes[name]["calls"] == 3
        assert is_near(probes[name]["seconds"], float(ran.stdout), slack=0.05)


@pytest.mark.parametrize("compiler, flags", [
    ("g++", []), ("g++", ["-static-libstdc++", "-static-libgcc"]), ("clang++", []),
    ("g++", ["-Wl,--no-as-needed", "-lunwind"]), ("g++", ["-Wl,--no-as-needed,-l:libunwind.so.1"]),
    ("g++", [HOOKS])])
def test_exceptions_pass_through(program, compiler, flags):
    built = program("probed_throw.cc", *flags, compiler=compiler)
    ran, probes, _ = run_probed(["--probe", "*"], built)
    assert ran.stdout == execute(built).stdout
    thrower = probes["mesh::thrower(int)"]
    assert thrower["calls"] == 4 and probes["mesh::Guard::~Guard()"]["calls"] == 2
    assert is_near(thrower["seconds"], float(ran.stderr), slack=0.1)


def test_thrower_is_not_charged_for_the_destructors_of_its_callers(program):
    ran, probes, _ = run_probed(["--probe", "thrower"], program("probed_throw.cc", compiler="g++"))
    assert is_near(probes["mesh::thrower(int)"]["seconds"], float(ran.stderr), slack=0.1)


@pytest.mark.parametrize("option", ["--probe", "--count"])
def test_fault_in_a_moved_instruction_can_be_thrown(program, option):
    built = program("probed_throw.cc", "-fnon-call-exceptions", compiler="g++")
    ran, probes, _ = run_probed([option, "load"], built, "fault")
    assert ran.stdout == "fault\n" and list(calls_of(probes).values()) == [1]


def test_c_librarys_timer_thread_survives(probed):
    record(probed, "ticks", output="sampled")
    _, probes, _ = run_probed(["--probe", "leaf"], probed, "ticks")
    assert probes["leaf"]["calls"] >= 200 and probes["leaf"]["partial"]


def test_modules_that_the_c_library_loads_under_its_own_lock():
    ran = record("iconv", "-f", "latin1", "-t", "utf16le", options=["--probe", "g*"], input="a",
                 env={"LC_ALL": "C.UTF-8"})
    assert ran.stdout == "a\0"


def test_library_that_is_replaced_runs_its_new_code(probed):
    paths = [compile_program("probed_library.c", f"{number}.so", "-shared", "-fPIC",
                             "-Wl,--build-id=none", f"-DVERSION={number}") for number in (1, 2)]
    ran, probes, _ = run_probed(["--count", "version"], probed, "none", *paths)
    assert ran.stdout == "1\n2\n" and probes["version"]["calls"] == 2


def test_function_whose_hooks_name_another_is_patched(program):
    library = program("probed_library.c", "-shared", "-fPIC", HOOKS)
    built = program("probed_hooks.c", HOOKS, "-fno-pie", "-no-pie", library)
    _, probes, _ = run_probed(["--probe", "in_library;inlined;without_hooks"], built)
    assert calls_of(probes) == {"in_library": 10, "inlined": 10, "without_hooks": 10}


def test_thread_exit_fork_and_exit_inside_a_call(probed):
    ran, probes, _ = run_probed(["--probe", OWN], probed, "endings")
    cleaned, in_finish = ran.stdout.splitlines()
    assert cleaned == "cleaned up"
    assert {"quit": 1, "forker": 1, "leaf": 3}.items() <= calls_of(probes).items()
    assert is_near(probes["finish"]["seconds"], float(in_finish), slack=0.2)


@pytest.mark.parametrize("option", ["--probe", "--count"])
def test_calls_from_signal_handlers_count(probed, option):
    ran, probes, _ = run_probed([option, "leaf"], probed, "interruptions")
    assert probes["leaf"]["calls"] == int(ran.stdout)


def test_samples_and_allocations_see_through_probes(probed, clock):
    record(probed, "walk", clock=clock, options=["--probe", OWN, "--rate", "1000"])
    result = report("profile")
    chain = result["variables"][0]
    assert comes_from(chain, label_of("probed.c", "chain"))
    assert [place["function"] for place in chain["allocation_path"]] == [
        "main", "walk", "make_chain"]
    assert result["partial_path_share"] < 0.02 and result["lost_samples"] == 0
    (follow,) = [probe for probe in result["probes"] if probe["function"] == "follow"]
    assert follow["variables"][0]["name"] == chain["name"]


def test_libraries_late_reloaded_and_of_the_system(probed, program):
    library = program("probed_library.c", "-shared", "-fPIC")
    ran, probes, _ = run_probed(["--probe", "in_library", "--probe", "exp", "--count", "qsort"],
                                probed, "none", library)
    assert ran.stdout == execute(probed, "none", library).stdout
    assert probes["in_library"]["calls"] == 33
    assert probes["exp"]["calls"] == 30 and probes["qsort"]["calls"] == 3


@pytest.mark.parametrize("option", ["--probe", "--count"])
@pytest.mark.parametrize("flags, more", [([], []), (["-no-pie"], []), ([], ["--control"])])
def test_awkward_prologues_are_moved_or_refused(program, option, flags, more):
    built = program("probed_prologues.c", *flags)
    ran, probes, result = run_probed([option, OWN, *more], built)
    refusals = {entry["function"]: entry["reason"] for entry in result["refused_probes"]}
    assert ran.stdout == execute(built).stdout
    for name, words in {"unpadded": "shorter", "loops_inside": "jumps into", "_start": "by a jump",
                        "loops_to_entry": "a loop", "entered_from_afar": "jumps into",
                        "has_table": "jump table", "counts_down": "moved",
                        "too_early": "moved"}.items():
        assert words in refusals[name] and name not in probes
    for name in ("loads_from_pc", "stores_to_pc", "branches_short", "branches_near", "calls_first",
                 "calls_through_pc", "only_jumps", "tiny", "marked", "sled", "neighbour",
                 "enters_another", "calls_and_goes_on", "without_size"):
        assert probes[name]["calls"] == 10


@pytest.mark.parametrize("glob, functions", [
    ("overload", {"mesh::overload(long)", "mesh::overload(double, char const*)"}),
    ("mesh::overload(long)", {"mesh::overload(long)"}),
    ("*(double,*@probed*", {"mesh::overload(double, char const*)"}),
    ("_ZN4mesh8overloadEl", {"mesh::overload(long)"}),
    ("scale", {"mesh::scale<long>(long)", "mesh::scale<double>(double)"}),
    ("mesh::scale<long>", {"mesh::scale<long>(long)"}),
    ("mesh::Guard::*", {"mesh::Guard::~Guard()"})])
def test_globs_match_source_names(program, glob, functions):
    _, probes, _ = run_probed(["--count", glob], program("probed_throw.cc", compiler="g++"))
    assert set(probes) == functions


def test_fortran_names_take_any_case(program):
    built = program("probed_fortran.f90", "-O0", "-J.", compiler="gfortran")
    _, probes, _ = run_probed(["--count", "RelaxGrid", "--count", "LEGACY"], built)
    assert sorted(calls_of(probes).values()) == [1, 7]


def test_a_name_outranks_a_wildcard(probed):
    _, probes, _ = run_probed(["--count", "leaf", "--probe", OWN], probed, "counts")
    assert probes["leaf"]["seconds"] is None and probes["branch"]["seconds"] is not None


def test_summary_names_what_matched_nothing_or_was_refused(probed):
    ran = memwhere("run", "-o", "profile", "--probe", "lef", "--probe", "memcpy", "--probe",
                   "_setjmp", probed, "jumps")
    result = report("profile")
    assert result["unmatched_globs"] == ["lef"] and "lef" in ran.stderr
    assert {"memcpy", "_setjmp"} <= {entry["function"] for entry in result["refused_probes"]}


@pytest.mark.parametrize("seed, compiler, level, more", [
    (1, "gcc", "-O2", ["--control"]), (2, "clang", "-Os", [])])
def test_random_programs_count_as_they_count_themselves(seed, compiler, level, more):
    chance, size = random.Random(seed), 150
    bodies = ["return x + {n};", "return x > {n} ? f{a}(x / 2) : x;",
              "return f{a}(x) ^ f{b}(x / 3);",
              "while (x > {n}) x = x / 2 + f{a}(x % 3) % 2; return x;",
              "switch (x % 6) {{ case 0: return f{a}(x / 2); case 1: return {n};"
              " case 2: return x * x; case 3: return f{b}(1) + 1; case 4: return -x; }} return 9;"]
    lines = ["#include <stdio.h>", f"long calls[{size}];"]
    for i in range(size):
        body = chance.choice(bodies if i else bodies[:1]).format(
            n=chance.randrange(5, 50), a=chance.randrange(i or 1), b=chance.randrange(i or 1))
        lines.append(f"__attribute__((noinline)) unsigned f{i}(unsigned x) "
                     f"{{ calls[{i}]++; {body} }}")
    lines += ["int main(void) { unsigned sum = 0; for (unsigned x = 0; x < 90; x++) {",
              *(f"sum += f{i}(x);" for i in range(size)),
              f'}} for (int i = 0; i < {size}; i++) printf("%ld ", calls[i]);',
              'printf("%u", sum); }']
    Path("random.c").write_text("\n".join(lines))
    built = compile_program(Path("random.c").resolve(), "random", level, compiler=compiler)

    ran, probes, _ = run_probed(["--probe", "f[0-9]*@random", *more], built)
    counted = ran.stdout.split()
    assert counted == execute(built).stdout.split()
    assert len(probes) >= 0.95 * size
    assert calls_of(probes) == {name: int(counted[int(name[1:])]) for name in probes}


def test_gates_reach_no_vector_register():
    text = execute("objdump", "-d", "--no-show-raw-insn", RUNTIME).stdout
    # A hardened build has such calls, which never return.
    text = re.sub(r".*<__stack_chk_fail@.*\n", "", text)
    bodies = dict(re.findall(r"^[0-9a-f]+ <(.+)>:\n((?:.+\n)+)", text, re.MULTILINE))
    reached, waiting = set(), ["stub_timing_handler", "gate_exit"]
    while waiting:
        name = waiting.pop()
        if name not in reached and name != "cpu_call_preserving":
            reached.add(name)
            assert not re.search(r"%[xyz]mm|(call|jmp) +\*.*\(%rip", bodies[name]), name
            waiting += re.findall(r"\t(?:call|j\w+) +[0-9a-f]+ <([\w.]+)>", bodies[name])
    assert {"timing_enter", "timing_exit", "timeline_enter"} <= reached
