"""Signals, stacks and registers stay the program's own."""

import signal

import pytest
from harness import PROGRAMS, TESTS, execute, record
from test_hazards_common import same_behaviour, sampled, survives, unharmed

SIGNALS = "hazard_signals.c"
STACKS = "hazard_stacks.c"


@pytest.fixture
def stacks(program):
    return program(STACKS, "-lm")


@pytest.mark.parametrize("scenario", [
    "sleeps", "polls", "waits_with_open_mask", "own_profiling_timer", "handles_all",
    "asynchronous_input", "resets_all", "ignores_all", "inspects_all", "blocks_all",
    "waits_for_signals", "reads_signalfd", "main_thread_leaves", "uses_system_v_calls",
    "unblocks_urgent_signal", "inspects_handler_contexts", "relies_on_each_urgent_signal",
    "suspends_for_sample_signals", "ignores_urgent_signals", "ignores_window_changes",
    "accepts_urgent_signal", "signals_thread_that_blocks", "restores_mask_by_jump",
    "receives_with_timeout",
    "runs_timer_thread", "resets_all_by_system_call", "blocks_all_by_system_call"])
def test_signals(program, clock, scenario):
    sampled(unharmed(clock, program(SIGNALS), scenario), SIGNALS)


def test_signals_that_were_ignored_from_the_start_look_the_same(program):
    same_behaviour("auto", program(SIGNALS), "inspects_all",
                   launcher=("sh", "-c", 'trap "" INT QUIT; exec "$@"', "sh"))


def test_sampling_resumes_after_a_blocked_sample_signal_and_reports_the_gap(program, clock):
    result = survives(clock, program(SIGNALS), "accepts_both_sample_signals")
    sampled(result, SIGNALS)
    assert [text for text in result["warnings"] if text.startswith("1 ") and "SIGURG" in text]


def test_fatal_real_time_signal_loses_nothing(program, clock):
    result = survives(clock, program(SIGNALS), "dies_of_real_time_signal",
                      status=-(signal.SIGRTMIN + 2))
    sampled(result, SIGNALS)


@pytest.fixture(scope="module")
def go_program(tmp_path_factory):
    directory = tmp_path_factory.mktemp("go")
    execute("go", "build", "-o", directory / "hazard_runtime", PROGRAMS / "hazard_runtime.go",
            env={"CGO_ENABLED": "1", "GOCACHE": str(directory / "cache")})
    return directory / "hazard_runtime"


@pytest.mark.parametrize("scenario", ["preemption", "nil", "children", "notify"])
def test_go_runtime(go_program, clock, scenario):
    assert survives(clock, go_program, scenario)["time_samples"] > 0


@pytest.mark.parametrize("scenario", [
    "smallest_thread_stack", "large_handler_without_signal_stack", "coroutines", "deep_recursion",
    "keeps_errno", "keeps_floating_point_state", "keeps_vector_registers",
    "keeps_avx512_registers", "preempted_coroutine", "jumps_off_signal_stack"])
def test_stacks_and_registers(stacks, clock, scenario):
    sampled(unharmed(clock, stacks, scenario), STACKS)


@pytest.mark.parametrize("scenario", ["tiny_signal_stack", "busy_on_small_signal_stack"])
def test_small_signal_stack_costs_samples_at_most(stacks, clock, scenario):
    result = survives(clock, stacks, scenario)
    if not result["warnings"]:
        sampled(result, STACKS)


@pytest.mark.parametrize("scenario", ["no_unwind_records", "generated_code"])
def test_code_without_unwind_records(stacks, clock, scenario):
    unharmed(clock, stacks, scenario)


@pytest.mark.parametrize("scenario", ["wrong_unwind_records", "looping_unwind_record"])
def test_wrong_unwind_records_give_partial_paths(stacks, clock, scenario):
    assert unharmed(clock, stacks, scenario)["partial_path_share"] > 0.3


def test_calls_from_generated_code_keep_their_return_addresses():
    execute("javac", "-d", ".", TESTS.parent / "bench/soak/Workload.java")
    command = ("java", "-XX:-UsePerfData", "-cp", ".", "Workload")
    assert record(*command, options=["--probe", "*"]).stdout == execute(*command).stdout
