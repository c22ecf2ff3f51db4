"""PEBS and IBS from `run` to `report`, against a stand-in for the kernel. No PMU is involved."""

import re
import shutil
import subprocess

import pytest
from harness import (MEMWHERE, allocated_at, execute, label_of, line_of, memwhere, named,
                     one_line_error, report)
from synthetic_samples import (BEYOND_L1, DRAM, IN_FLIGHT, L1, L2, L3, LOAD_FROM, STORE_FROM,
                               TLB_MISS, UNKNOWN_LEVEL, write_hardware_process)
from sysfs_trees import TREES, write_tree

# A tree, the stand-in's settings, and the source that should run.
MACHINES = [
    ("Nehalem", ["weight_struct=0"], "pebs"),
    ("Skylake", ["locked_pages=1"], "pebs"),
    ("Sapphire Rapids", ["aux=1"], "pebs"),
    ("Alder Lake", ["aux=1"], "pebs"),
    ("Lunar Lake", ["core_type=10"], "pebs"),
    ("Zen 2", ["paranoid=1"], "ibs"),
    ("Zen 5", ["swfilt=1", "locked_pages=1"], "ibs"),
]
ONE_OF_EACH = [("Skylake", [], "pebs"), ("Zen 5", ["swfilt=1"], "ibs")]


@pytest.fixture
def simulate(on_machine, program):
    def run(tree, settings, scenario, *options):
        on_machine(tree, settings, "run", "-q", "-o", "profile", *options, program("simulated.c"),
                   scenario)
        return report("profile")

    return run


def top_path(variable):
    rows = report("profile", "--by", "path", "--variable", variable, "--sort", "latency")["rows"]
    return [[frame.split()[0] for frame in row["name"].split(" > ")] for row in rows]


@pytest.mark.parametrize("tree, settings, source", MACHINES)
def test_samples_reach_the_report(simulate, tree, settings, source):
    result = simulate(tree, settings, "mixture")
    assert result["access_source"] == source

    ring = allocated_at(result, label_of("simulated.c", "ring"))
    quick = named(result, "quick_table")
    assert ring["share"] > 0.8 and ring["accesses"][0]["line"] == line_of("simulated.c", "chase")
    assert ring["levels"]["dram"] == 1 and quick["levels"]["l1"] == 1
    # 400 cycles, at any clock from 1 to 6 GHz.
    assert 66 < ring["latency_ns"] < 400 and quick["latency_ns"] < 5
    assert "unwanted_table" not in [variable["name"] for variable in result["variables"]]
    if tree != "Nehalem":
        stored = named(result, "stored_table")
        assert stored["access_samples"] > 0 and stored["latency_ns"] is None


@pytest.mark.parametrize("tree, settings, source", ONE_OF_EACH)
@pytest.mark.parametrize("scenario, level", [("slow_l2_hits", "l2"), ("tlb_misses", "l1")])
def test_slow_hits_are_stall(simulate, tree, settings, source, scenario, level):
    result = simulate(tree, settings, scenario)
    ring = allocated_at(result, label_of("simulated.c", "relabeled"))
    assert result["access_source"] == source and ring["levels"][level] == 1
    assert ring["stall_seconds"] > 0.9 * ring["cpu_seconds"] > 0


SAMPLES = 10**6
STALL_CASES = {
    "fast L1": ([(LOAD_FROM + L1, SAMPLES, 2)], 0),
    "fast L2": ([(LOAD_FROM + L2, SAMPLES, 10)], 0),
    "L3 as fast as that L2": ([(LOAD_FROM + L3, SAMPLES, 10)], 1),
    "slow L1": ([(LOAD_FROM + L1, SAMPLES, 160)], 1),
    "slow L2": ([(LOAD_FROM + L2, SAMPLES, 160)], 1),
    "slow without a level": ([(LOAD_FROM + UNKNOWN_LEVEL, SAMPLES, 160)], 1),
    "fast fill buffer": ([(LOAD_FROM + IN_FLIGHT, SAMPLES, 3)], 0),
    "half of the latency": (
        [(LOAD_FROM + L2, 32 * SAMPLES, 5), (LOAD_FROM + L2, SAMPLES, 160)], 0.5),
    "TLB miss": ([(LOAD_FROM + L1, SAMPLES, 2), (TLB_MISS, SAMPLES, None)], 1),
    "DRAM without latency": ([(LOAD_FROM + DRAM, SAMPLES, None)], 1),
    "store hit": ([(STORE_FROM + L1, SAMPLES, None)], 0),
    "store miss": ([(STORE_FROM + BEYOND_L1, SAMPLES, None)], 1),
    "store with TLB miss": ([(STORE_FROM + L1, SAMPLES, None), (TLB_MISS, SAMPLES, None)], 1),
}


@pytest.mark.parametrize("samples, expected_share", STALL_CASES.values(), ids=STALL_CASES)
def test_stall_follows_measured_latency(samples, expected_share):
    result = report(write_hardware_process("profile/1.mwp", samples))
    assert result["stall_seconds"] / 10 == pytest.approx(expected_share, abs=1e-3)


def test_stall_of_each_thread_follows_its_own_latency():
    names = ["fast L2", "slow L2", "half of the latency"]
    write_hardware_process("profile/1.mwp", *(STALL_CASES[name][0] for name in names))
    memwhere("merge", "-o", "job.mwdb", "profile")
    rows = report("job.mwdb", "--by", "thread")["rows"]
    assert {row["thread"]: row["stall_seconds"] for row in rows} == pytest.approx(
        {0: 0, 1: 10, 2: 5}, abs=0.01)


@pytest.mark.parametrize("tree, settings, source", ONE_OF_EACH)
def test_patterns_are_observed_beside_a_pmu(simulate, tree, settings, source):
    result = simulate(tree, settings, "mixture", "--source", source)
    assert result["access_source"] == source and result["variables"][0]["pattern"] == "chase"


@pytest.mark.parametrize("tree, settings, source", ONE_OF_EACH)
def test_paths_are_corrected_for_skid(simulate, tree, settings, source):
    simulate(tree, settings, "mixture", "--source", source)
    assert top_path("quick_table")[0] == ["main", "mixture", "chase"]
    assert top_path("callers_table")[0] == ["main", "mixture"]
    assert ["main", "mixture", "chase", "has_returned"] in top_path("returned_table")


@pytest.mark.parametrize("tree, settings, source", ONE_OF_EACH)
def test_period_adapts_and_weighs_the_samples(simulate, tree, settings, source):
    result = simulate(tree, settings, "two_speeds")
    # Equal numbers of samples would make it a half.
    assert 0.02 < result["variables"][0]["levels"]["dram"] < 0.3
    assert 100 < result["access_samples"] < 5000


@pytest.mark.parametrize("tree, settings, source", ONE_OF_EACH)
def test_loss_and_throttling_are_reported(simulate, tree, settings, source):
    result = simulate(tree, [*settings, "throttle=1"], "burst")
    assert result["lost_samples"] > 1000
    assert any("throttled" in warning for warning in result["warnings"])


def test_signal_inside_a_system_call_does_not_cut_it_short(simulate):
    assert simulate("Skylake", [], "late_signal")["access_source"] == "pebs"


@pytest.mark.parametrize("tree, settings, reason", [
    ("Skylake", ["silent=1"], "deliver nothing"),
    ("Skylake", ["scheduled=0"], "never given a counter"),
    ("Skylake", ["aux=1"], "refuses"),
    ("Skylake", ["locked_pages=0"], "locked memory"),
    ("Zen 2", [], "perf_event_paranoid"),
    ("Zen 2", ["paranoid=1", "per_thread=0"], "single thread")])
def test_auto_gives_way_to_runahead_and_says_why(simulate, tree, settings, reason):
    result = simulate(tree, settings, "mixture")
    assert result["access_source"] == "runahead" and reason in " ".join(result["warnings"])
    assert allocated_at(result, label_of("simulated.c", "ring"))["access_samples"] > 0


@pytest.mark.parametrize("tree, settings, source, words", [
    ("no PMU", [], "pebs", "no PMU"),
    ("no PMU", [], "ibs", "no ibs_op"),
    ("Knights Landing", [], "pebs", "no load-latency event"),
    ("guest without PEBS", [], "pebs", "precise sampling off"),
    ("Skylake", ["paranoid=3"], "pebs", "sudo sysctl kernel.perf_event_paranoid=2"),
    ("Zen 2", [], "ibs", "sudo sysctl kernel.perf_event_paranoid=1")])
def test_source_that_cannot_be_had_is_an_error(on_machine, tree, settings, source, words):
    result = on_machine(tree, settings, "run", "--source", source, "echo", "ran", status=1)
    one_line_error(result, source, words)


def test_doctor_tests_every_source_that_opens(on_machine):
    text = " ".join(on_machine("Skylake", ["silent=1"], "doctor").stdout.split())
    assert "IBS unavailable" in text and "Remedy" in text
    assert re.search("PEBS FAIL: .*deliver nothing.* run-ahead pass: ", text)
    assert text.endswith("will use run-ahead, which passes.")


def perf_encoding(root, event):
    """perf prints the attributes before it finds that this kernel has no such event."""
    text = execute("perf", "record", "-vv", "-o", "unused.data", "-e", event, "true",
                   env={"SYSFS_PATH": str(root)}, status=None).stderr
    first = text.split("perf_event_attr:")[1].split("-----")[0]
    fields = dict(re.findall(r"\b(type|config[12]?) *\}? +(\w+)", first))
    return [int(fields.get(name, "0"), 0) for name in ("type", "config", "config1", "config2")]


def planned_events(root):
    """doctor lists them before it starts its tests."""
    with subprocess.Popen([MEMWHERE, "doctor"], stdout=subprocess.PIPE, text=True,
                          env={"MEMWHERE_SYSFS": str(root)}) as doctor:
        lines = iter(doctor.stdout.readline, "")
        text = "".join(iter(lambda: next(lines), "run-ahead  available\n"))
        doctor.kill()
    return re.findall(r"(\w+)/(\S+) type=(\d+) config=(\w+) config1=(\w+) config2=(\w+)"
                      r"(?: leader=(\w+))?", " ".join(text.split()))


@pytest.mark.parametrize("tree", [name for name in TREES if name not in
                                  ("Knights Landing", "guest without PEBS", "no PMU")])
def test_encodings_agree_with_perf(tree):
    if not shutil.which("perf") or execute("perf", "--version", status=None).returncode:
        pytest.skip("perf is not installed")
    root = write_tree(tree)
    events = planned_events(root)
    listed = [name for files in TREES[tree].values() for name in files
              if name in ("events/mem-loads", "events/mem-stores", "format/cnt_ctl")]
    assert len(events) == len(listed)

    # perf needs the format that some kernels forget, and no padding.
    for path in root.glob("bus/event_source/devices/cpu*"):
        (path / "format/ldlat").write_text("config1:0-15\n")
        for event in path.glob("events/*"):
            event.write_text(event.read_text().rstrip("\0"))
    for pmu, name, *numbers, leader in events:
        terms = name if name != "ops" else "cnt_ctl=1" + (",swfilt=1" if tree == "Zen 5" else "")
        assert [int(number, 0) for number in numbers] == perf_encoding(root, f"{pmu}/{terms}/")
        assert bool(leader) == (name == "mem-loads" and "events/mem-loads-aux" in TREES[tree][pmu])
        if leader:
            assert int(leader, 0) == perf_encoding(root, f"{pmu}/mem-loads-aux/")[1]
