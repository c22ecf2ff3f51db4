"""Each installed property, on made-up profiles of 10 s a process whose figures are known."""

import json
import re
from pathlib import Path

import mwformat as fmt
import pytest
from harness import TESTS, advice, execute, memwhere, report
from pytest import approx
from synthetic import DRAM_BIN, L1_BIN
from synthetic_timers import (BUILD_ID, CALLS, COUNTED, IN_STATE, MPI_CALL, OFF, OPENED, OPENMP,
                              PROBE, RECEIVED, SELF, SENT, SIZES, STATE, TIMED, WAIT, WITH_MPI,
                              WITH_OPENMP, Process, S)

MB = 1 << 20
SEQUENTIAL, STRIDED, RANDOM, CHASE = range(64, 68)
FAULTS, FAULTS_BY_THREAD, FAULT_GAP, TIME_BY_THREAD, TIME_BY_NODE = range(80, 85)
WHERE, HUGE_PAGES, PAGE_VISITS, PEAK_BYTES, SHARING_CHECK = 70, 86, 87, 90, 100
APART, SAME_BYTES = 4, 5
FAULT_NS = 2000
SUSPICIONS = {"TimeInMpi", "TimeInOpenMp"}


@pytest.fixture(scope="module")
def app(program):
    path = program("advised_places.c", "-Wl,--build-id=0x" + BUILD_ID)
    symbols = re.findall(r"^(\w+) [TB] (\w+)$", execute("nm", path).stdout, re.M)
    return path, {name: int(address, 16) for address, name in symbols}, {}


class Run(Process):
    """Unless told otherwise, everything happens in the C source."""

    def __init__(self, app, rank=None, at="in_c", **process):
        super().__init__(app, rank, **process)
        self.at, self.ranges = at, []

    def variable(self, name, seconds, size=256 * MB, allocations=1, total=None, latency_ns=150):
        """Later cells are of this one. Without a name, it is on the heap."""
        self.place, self.size = self.frame(self.at), size
        self.owner = self.add(fmt.RAW_OBJECT, fmt.MAPPING if name else fmt.HEAP,
                              0 if name else self.place, 0, 0, name, allocations,
                              total or size * allocations, size)
        return self.sampled(seconds, latency_ns)

    def unknown(self, seconds, at=None):
        self.place = self.frame(at or self.at)
        self.owner = self.add(fmt.RAW_OBJECT, fmt.UNKNOWN, 0, 0, 0, "", 0, 0, 0)
        return self.sampled(seconds, 150)

    def bodies(self, seconds, *offsets, array="bodies"):
        """A static array, whose samples are divided among the offsets."""
        self.place = self.frame(self.at)
        self.owner = self.add(fmt.RAW_OBJECT, fmt.STATIC, 0, 1, 0, "", 0, 0, 0)
        self.ranges = [(self.symbols[array] + offset, 0, 100) for offset in offsets]
        return self.sampled(seconds, 150)

    def access(self, metric, count, total, detail=0):
        ranges = [field for low, *rest in self.ranges for field in (fmt.zigzag(low), *rest)]
        self.records.append(fmt.record(fmt.RAW_CELL, 0, self.place, self.owner,
                                       detail << 8 | metric, count, fmt.zigzag(total),
                                       len(self.ranges), *ranges))
        return self

    def sampled(self, seconds, latency_ns):
        self.access(fmt.TIME, int(seconds * 250), int(seconds * S))
        return self.access(fmt.LATENCY + (DRAM_BIN if latency_ns > 100 else L1_BIN), 10**6,
                           int(latency_ns * 10**9))

    def moving(self, pattern, stride=0, used=8):
        return self.access(pattern, 100, 100 * used, fmt.zigzag(stride) * 32)

    def streaming(self):
        return self.moving(SEQUENTIAL, 8, 64)

    def contended(self, how):
        return self.access(SHARING_CHECK, 500, 0, how)

    def pages(self, *cells):
        for cell in cells:
            self.cell(0, 0, self.owner, *cell)
        return self

    def spanning(self, pages, huge=0):
        return self.pages((HUGE_PAGES, 1, huge), (PAGE_VISITS, pages, 0, 0),
                          (PAGE_VISITS, pages, 0, 1))

    def faulting(self, *by_thread):
        self.cell(0, self.frame("later_in_c"), self.owner, FAULTS, 100, sum(by_thread))
        self.cell(0, 0, 0, FAULT_GAP, 100, 100 * FAULT_NS)
        return self.pages((PEAK_BYTES, 1, self.size),
                          *((FAULTS_BY_THREAD, 100, faults, thread)
                            for thread, faults in enumerate(by_thread)))

    def used_by_two(self, remote_percent=None):
        self.pages((TIME_BY_THREAD, 500, S, 0), (TIME_BY_THREAD, 500, S, 1))
        return self if remote_percent is None else self.pages(
            (TIME_BY_NODE, 100, 100 - remote_percent, 0), (TIME_BY_NODE, 100, remote_percent, 1))

    def computing(self, path, seconds):
        self.cell(0, self.frame(path), 0, fmt.TIME, seconds * 250, seconds * S)
        return self

    def region(self, seconds, *work, calls=10, at=None):
        self.timer(OPENMP, "parallel", at or self.at, (OPENED, calls, int(seconds * S)))
        for thread, own in enumerate(work):
            self.timer(OPENMP, "parallel", at or self.at, (CALLS, calls, int(seconds * S)),
                       (WAIT, calls, int((seconds - own) * S)), thread=thread)
        return self

    def construct(self, name, seconds):
        waits = [] if name == "serial" else [(WAIT, 10, seconds * S)]
        self.timer(OPENMP, name, "later_in_c" if waits else "", (CALLS, 10, seconds * S), *waits)
        return self

    def mpi(self, name, seconds, wait=0, calls=100, size=8, at=None):
        self.timer(MPI_CALL, name, at or self.at, (CALLS, calls, int(seconds * S)),
                   (WAIT, calls, int(wait * S)),
                   (SENT if "end" in name else RECEIVED, calls, calls * size),
                   (SIZES, calls, calls * size, size.bit_length()))
        return self


def findings_of(*runs):
    for run in runs:
        run.write()
    findings = advice("profile")
    for finding in findings:
        for text in finding["evidence"], finding["advice"]:
            assert text.endswith(".") and not re.search(r"\?|  | [.,]", text), text
    return findings


def check(findings, expected):
    """These are all of them, with their severities, and the first is the top one."""
    assert {(it["property"], round(it["severity"], 2)) for it in findings} == set(expected.items())
    assert [it["property"] for it in findings[:1]] == list(expected)[:1]


PAGES = 65536
# What is planted in a process, the findings, and words of the first one.
SERIAL_CASES = {
    "in the cache": (lambda r: r.variable("a", 9, latency_ns=2).streaming(), {}, ""),
    "slight": (lambda r: r.variable("a", 0.4).moving(RANDOM), {}, ""),
    "no pattern": (lambda r: r.variable("a", 6), {"MemoryBound": 0.6}, "6.00 s of stall on 268 MB"),
    "unknown addresses": (lambda r: r.unknown(4).unknown(2, "later_in_c"),
                          {"UnknownAddresses": 0.6}, "67% of it here"),
    "many slight ones": (lambda r: [r.variable(name, 0.4).moving(RANDOM) for name in "abcdef"],
                         {"MemoryBound": 0.24}, "With 5 more"),
    "strided": (lambda r: r.variable("a", 6).moving(STRIDED, -800), {"StridedAccess": 0.6},
                "steps of 800 bytes and use 8 of"),
    "strided over whole lines": (lambda r: r.variable("a", 6).moving(STRIDED, 128, 64),
                                 {"BandwidthBound": 0.6}, "in order"),
    "too large to pad": (lambda r: r.variable("a", 6).moving(STRIDED, 4096),
                         {"StridedAccess": 0.6}, "need padding"),
    "colliding": (lambda r: r.variable("a", 6, 2 * MB, latency_ns=2).moving(STRIDED, 4096),
                  {"CacheConflict": 0.6}, "L2 holds only 256 lines that far apart, and it has 512"),
    "padded": (lambda r: r.variable("a", 6, 2 * MB, latency_ns=2).moving(STRIDED, 4160), {}, ""),
    "one hot field": (lambda r: r.bodies(6, 248).moving(STRIDED, 256), {"ColdFields": 0.6},
                      "256 bytes, the loops wait only for the 8 of charge"),
    "large hot field": (lambda r: r.bodies(6, 0, 16).moving(STRIDED, 256), {"StridedAccess": 0.6},
                        "steps of 256"),
    "large field that is only filled": (
        lambda r: r.bodies(6, 16, *[248] * 7).moving(STRIDED, 256), {"ColdFields": 0.6},
        "only for the 8 of charge,"),
    "two structs at a time": (lambda r: r.bodies(6, 248).moving(STRIDED, 512),
                              {"StridedAccess": 0.6}, "a separate array"),
    "lookups of two lines": (lambda r: r.bodies(6, 0, 248).moving(RANDOM),
                             {"RandomAccess": 0.6, "ColdFields": 0.3}, ""),
    "lookups of one line": (lambda r: r.bodies(6, 248).moving(RANDOM), {"RandomAccess": 0.6}, ""),
    "wide indexes": (lambda r: r.bodies(6, 0, array="indexes").streaming(),
                     {"BandwidthBound": 0.6}, "use int32_t"),
    "pointers": (lambda r: r.bodies(6, 0, array="rows").streaming(), {"BandwidthBound": 0.6},
                 "Move fewer bytes. Fuse"),
    "whole lines of a struct": (lambda r: r.bodies(6, 0).moving(SEQUENTIAL, 256, 64),
                                {"BandwidthBound": 0.6}, "in order"),
    "many slight streams": (
        lambda r: [r.variable(name, 0.4 if name == "c" else 0.3).streaming() for name in "abcde"],
        {"BandwidthBound": 0.16}, "and 3 more, which makes 1.60 s"),
    "two streams": (lambda r: r.variable("a", 4).streaming().variable("b", 3).streaming(),
                    {"BandwidthBound": 0.7}, "So is b,"),
    "random": (lambda r: r.variable("a", 6).moving(RANDOM).spanning(1000), {"RandomAccess": 0.6},
               "sort"),
    "list": (lambda r: r.variable("", 6, allocations=5000, total=256 * MB).moving(CHASE),
             {"PointerChasing": 0.6}, "5,000 allocations"),
    "small pages": (lambda r: r.variable("a", 6).moving(RANDOM).spanning(8192),
                    {"RandomAccess": 0.6, "TlbPressure": 0.45}, ""),
    "huge pages": (lambda r: r.variable("a", 6).moving(RANDOM).spanning(8192, huge=1000),
                   {"RandomAccess": 0.6}, ""),
    "a stream on small pages": (lambda r: r.variable("a", 6).streaming().spanning(8192),
                                {"BandwidthBound": 0.6}, ""),
    "false sharing": (lambda r: r.variable("a", 6).moving(RANDOM).contended(APART),
                      {"FalseSharing": 0.6}, "100% of 500 checks"),
    "true sharing": (lambda r: r.variable("a", 6).streaming().contended(SAME_BYTES),
                     {"TrueSharing": 0.6}, "reduction"),
    "remote": (lambda r: r.variable("a", 6).streaming().used_by_two(50), {"RemoteAccess": 0.3},
               "50% of the time"),
    "local": (lambda r: r.variable("a", 6).streaming().used_by_two(5), {"BandwidthBound": 0.6}, ""),
    "allocations": (lambda r: r.variable("", 0, 64, 10**7).computing("in_c in_malloc", 4),
                    {"AllocationChurn": 0.4}, "10,000,000 allocations"),
    "cheap allocations": (lambda r: r.variable("", 0, 64, 10**7).computing("in_c", 4), {}, ""),

    "even region": (lambda r: r.region(5, 4.9, 4.9), {}, ""),
    "one thread": (lambda r: r.region(5, 5).construct("serial", 5), {}, ""),
    "imbalance": (lambda r: r.region(5, 1, 5), {"LoadImbalance": 0.4},
                  "Thread 1 works for 5.00 s in this region, and thread 0 for 1.00 s"),
    "imbalance at a barrier": (lambda r: r.region(5, 1, 5).construct("barrier", 4),
                               {"LoadImbalance": 0.4}, ""),
    "barrier": (lambda r: r.region(5, 3, 3).construct("barrier", 4), {"BarrierWait": 0.4},
                "nowait"),
    "critical": (lambda r: r.region(5, 1, 5).construct("critical", 4), {"LockContention": 0.4},
                 "#pragma omp critical"),
    "lock": (lambda r: r.region(5, 3, 3).construct("lock", 4), {"LockContention": 0.4}, "the lock"),
    "serial": (lambda r: r.region(2, 2, 2, 2, 2).construct("serial", 8), {"SerialTime": 0.6},
               "3 more could work"),
    "small regions": (lambda r: r.region(5, 1, 2, calls=10**6), {"SmallRegions": 0.7},
                      "1,000,000 times, for 5.00 us"),
    "other waits": (lambda r: r.region(5, 3, 3), {"OpenMpOverhead": 0.4}, "4.00 s"),
}
# The same of processes whose faults are sampled.
FAULT_CASES = {
    "refaulted": (lambda r: r.variable("", 1, allocations=21, latency_ns=2).faulting(21 * PAGES),
                  {"FaultChurn": 0.26}, "1,310,720 repeated page faults in 21 allocations"),
    "faulted once": (lambda r: r.variable("", 1, 21 * 256 * MB, latency_ns=2).faulting(21 * PAGES),
                     {}, ""),
    "many faults on small pages": (
        lambda r: r.variable("", 3, 16 * 256 * MB).moving(CHASE).spanning(8192)
        .faulting(16 * PAGES), {"TlbPressure": 0.43, "PointerChasing": 0.3}, "8,192 small pages"),
    "first touch": (
        lambda r: r.variable("a", 1, 16 * 256 * MB).faulting(16 * PAGES).used_by_two(),
        {"SerialFirstTouch": 0.21}, "Thread 0 takes 100%"),
    "first touch on two nodes": (
        lambda r: r.variable("a", 4, 16 * 256 * MB).streaming().faulting(16 * PAGES)
        .used_by_two(50), {"SerialFirstTouch": 0.41}, "another node"),
    "parallel first touch": (
        lambda r: r.variable("a", 1, 16 * 256 * MB).faulting(8 * PAGES, 8 * PAGES).used_by_two(),
        {"MemoryBound": 0.1}, ""),
}
# What is planted in each of four ranks, the findings, and the ranks of the first.
JOB_CASES = {
    "even stall": (lambda r: r.variable("a", 3).moving(RANDOM), {"RandomAccess": 0.3}, "0-3"),
    "uneven stall": (lambda r: r.variable("a", 6 if r.rank == 2 else 2).moving(RANDOM),
                     {"UnevenStall": 0.4, "RandomAccess": 0.3}, "2"),
    "start and end": (lambda r: r.mpi("MPI_Init", 3).mpi("MPI_Finalize", 3), {}, ""),
    "large messages": (lambda r: r.mpi("MPI_Recv", 3, size=64 * MB), {"ExcessiveMpiTime": 0.3},
                       "0-3"),
    "slow transfers": (lambda r: r.mpi("MPI_Recv", 3, 2, size=64 * MB), {"ExcessiveMpiTime": 0.3},
                       "0-3"),
    "late receiver": (lambda r: r.mpi("MPI_Send", 3, 3), {"ExcessiveMpiTime": 0.3}, "0-3"),
    "late sender": (lambda r: r.mpi("MPI_Recv", 3, 2), {"LateSender": 0.2}, "0-3"),
    "late at a wait": (lambda r: r.mpi("MPI_Waitall", 3, 2), {"LateSender": 0.2}, "0-3"),
    "collective": (lambda r: r.mpi("MPI_Allreduce", 3, 2), {"WaitAtCollective": 0.2}, "0-3"),
    "small messages": (lambda r: r.mpi("MPI_Recv", 3, 2, calls=10**6), {"ManySmallMessages": 0.3},
                       "0-3"),
    "small collectives": (lambda r: r.mpi("MPI_Allreduce", 3, calls=10**6),
                          {"ExcessiveMpiTime": 0.3}, "0-3"),
    "small writes": (lambda r: r.mpi("MPI_File_write", 3, calls=10**6), {"ExcessiveMpiTime": 0.3},
                     "0-3"),
    "jitter": (lambda r: r.mpi("MPI_Barrier", 0.8, 0.8), {}, ""),
    "many slight calls": (lambda r: r.mpi("MPI_Send", 0.4).mpi("MPI_Recv", 0.4).mpi("MPI_Put", 0.4),
                          {"MpiOverhead": 0.12}, "0-3"),
    "overloaded": (lambda r: r.rank == 1 or r.mpi("MPI_Recv", 4, 4).mpi("MPI_Bcast", 2, 2),
                   {"OverloadedRank": 0.45, "LateSender": 0.3, "WaitAtCollective": 0.15}, "1"),
    "overloaded, with one collective": (
        lambda r: r.mpi("MPI_Allreduce", *((0.04, 0) if r.rank == 1 else (4, 4))),
        {"OverloadedRank": 0.3}, "1"),
    "asleep": (lambda r: r.rank != 3 or r.mpi("MPI_Send", 100), {"ExcessiveMpiTime": 0.25}, "3"),
    "waiting elsewhere": (lambda r: r.mpi("MPI_Send" if r.rank == 1 else "MPI_Recv", 4, 4),
                          {"LateSender": 0.3, "ExcessiveMpiTime": 0.1}, "0,2-3"),
}


@pytest.mark.parametrize("case", [*SERIAL_CASES, *FAULT_CASES])
def test_process(app, case):
    plant, expected, words = {**SERIAL_CASES, **FAULT_CASES}[case]
    run = Run(app, page_faults=2 * 10**6 if case in FAULT_CASES else 0)
    plant(run)
    findings = findings_of(run)
    check(findings, expected)
    assert not findings or words in findings[0]["evidence"] + findings[0]["advice"]


@pytest.mark.parametrize("case", JOB_CASES)
def test_job(app, case):
    plant, expected, ranks = JOB_CASES[case]
    runs = [Run(app, rank) for rank in range(4)]
    for run in runs:
        plant(run)
    findings = findings_of(*runs)
    check(findings, expected)
    assert not findings or findings[0]["ranks"] == ranks


@pytest.mark.parametrize("at, language, line, words", [
    ("in_c", "c", 11, ["last index", "an array", "#pragma omp for"]),
    ("in_cxx", "c++", 21, ["last index", "std::vector", "#pragma omp for"]),
    ("in_fortran", "fortran", 31, ["first index", "allocatable", "!$omp do"])])
def test_advice_speaks_the_language(app, at, language, line, words):
    run = Run(app, at=at).variable("a", 5).moving(STRIDED, 800)
    findings = findings_of(run.variable("", 4, allocations=5000).moving(CHASE).region(5, 2, 5))
    assert [finding["line"] for finding in findings] == [line] * 3
    assert findings[0]["variable"] == "a"
    for finding, word in zip(findings, words):
        assert word in finding["advice"]
    result = report("profile")
    assert {it["language"] for it in result["variables"] + result["regions"]} == {language}


def test_loop_over_elements_is_never_to_be_swapped(app):
    run = Run(app).bodies(6, 0, array="pages").moving(STRIDED, 2056)
    check(findings_of(run), {"StridedAccess": 0.6})
    text = memwhere("report", "profile").stdout + memwhere("advise", "profile").stdout
    assert "too long to prefetch" in text and "swap" not in text.lower()


def test_hot_fields_lie_on_lines_as_the_elements_fall(app):
    """A struct of 2,056 bytes starts at every eighth byte of a line, and only once at its start."""
    Run(app).bodies(6, 0, array="pages").write()
    assert report("profile")["variables"][0]["hot_field_lines"] == 32 + 7 / 8


@pytest.mark.parametrize("latency_ns, rounded", [(150.2, 150), (150.5, 151)])
def test_latency_is_rounded_alike_in_table_and_advice(app, latency_ns, rounded):
    (finding,) = findings_of(Run(app).variable("a", 6, latency_ns=latency_ns))
    assert f"at {rounded} ns a load" in finding["evidence"]
    assert f" {rounded} ns DRAM" in memwhere("report", "profile").stdout


@pytest.mark.parametrize("pattern, seen, seen_twice, slots, words", [
    (SEQUENTIAL, 128, 0, 32, "about 268 MB"), (SEQUENTIAL, 128, 0, 8, "about 67 MB"),
    (RANDOM, 300, 0, 32, "at least 61 MB"), (RANDOM, 1000, 1000, 32, "about 4.1 MB")])
def test_span_is_an_estimate_only_if_the_samples_give_one(app, pattern, seen, seen_twice, slots,
                                                          words):
    run = Run(app).variable("a", 6).moving(pattern, 8 * (pattern == SEQUENTIAL))
    run.pages((HUGE_PAGES, 1, 0), (PAGE_VISITS, seen, 0, 0), (PAGE_VISITS, seen_twice, 0, 1),
              *((WHERE, 4, 0, slot) for slot in range(slots))).write()
    assert f"accesses span {words}" in memwhere("report", "--variable", "a", "profile").stdout


def test_serial_time_is_at_the_busiest_line_outside_regions(app):
    run = Run(app).region(3, 3, 3).construct("serial", 4)
    (finding,) = findings_of(run.computing("in_c in_cxx", 6).computing("in_fortran", 3)
                             .computing("in_cxx", 1))
    assert (finding["property"], finding["line"]) == ("SerialTime", 31)


def test_large_program_stays_within_the_step_limit(app):
    run = Run(app)
    for number in range(10000):
        run.variable(f"v{number}", 0.0004).moving(*(SEQUENTIAL, 8, 64) if number % 2 else [RANDOM])
    for number in range(3000):
        # Addresses beyond the program each are a place of their own.
        run.symbols = {**app[1], "far": (1 << 30) + number}
        run.region(0.002, 0.001, 0.002, at="far").mpi("MPI_Recv", 0.001, 0.001, at="far")
        run.timer(OPENMP, "barrier", "far", (CALLS, 1, 1000), (WAIT, 1, 1000))
    assert {"BandwidthBound", "OpenMpOverhead", "MpiOverhead"} <= {
        finding["property"] for finding in findings_of(run.computing("in_c", 1))}


def test_every_property_is_tested_documented_and_planted():
    sources = "".join(path.read_text() for path in (TESTS.parent / "properties").glob("*.asl"))
    names = set(re.findall(r"^PROPERTY (\w+)", sources, re.M))
    cases = [*SERIAL_CASES.values(), *FAULT_CASES.values(), *JOB_CASES.values()]
    assert names - SUSPICIONS == {list(expected)[0] for _, expected, _ in cases if expected}
    manual = (TESTS.parent / "docs/advice.md").read_text()
    assert names == set(re.findall(r"^\| `([A-Z]\w+)` \|", manual, re.M))
    bench = (TESTS.parent / "bench/advice.py").read_text()
    assert {name for name in names if f'"{name}"' not in bench} == {
        "MemoryBound", "UnknownAddresses", "OpenMpOverhead", "MpiOverhead", *SUSPICIONS}


PROBED = """PROPERTY Probed(Function f) { CONDITION: f.calls > 0; CONFIDENCE: 1;
    SEVERITY: f.seconds / cpu_seconds; EVIDENCE: "{f.calls}"; }"""


def severities(source, *options):
    return {it["property"]: round(it["severity"], 3) for it in advice(source, *options)}


@pytest.mark.parametrize("seconds_on, words", [(2, "saw 20% of the run"), (20, "in the pauses")])
def test_mpi_is_weighed_against_the_time_that_it_was_timed(app, seconds_on, words):
    for rank in range(2):
        run = Run(app, rank).mpi("MPI_Recv", 0.4 * seconds_on, 0.3 * seconds_on)
        run.cell(0, 0, 0, WITH_MPI, 1, seconds_on * S)
        run.write()
    memwhere("merge", "-o", "job.mwdb", "profile")
    assert severities("profile") == severities("job.mwdb") == {"LateSender": 0.3}
    assert words in memwhere("advise", "profile").stdout
    (call,) = report("job.mwdb")["mpi_calls"]
    assert call["seconds"] == approx(0.8 * seconds_on)
    assert call["run_share"] == approx(min(seconds_on / 10, 1))


def test_openmp_is_weighed_against_the_time_that_it_was_timed(app):
    run = Run(app).region(0.5, 0.5, 0.1)
    run.cell(0, 0, 0, WITH_OPENMP, 1, S)
    assert severities(run.write()) == {"LoadImbalance": 0.4}
    assert "in the 10% of the run that was timed" in memwhere("report", "profile").stdout


def test_timing_for_a_moment_tells_nothing(app):
    run = Run(app).mpi("MPI_Recv", 0.001, 0.001)
    run.cell(0, 0, 0, WITH_MPI, 1, S // 1000)
    result = json.loads(memwhere("advise", "--format", "json", run.write()).stdout)
    assert result["findings"] == []
    assert {"property": "LateSender", "needs": ["mpi"]} in result["untested"]


def test_probe_is_scaled_by_its_time_in_each_state(app):
    run = Run(app)
    run.timer(PROBE, "in_c", "in_c", (CALLS, 50, S // 2), (SELF, 10, S // 2), (STATE, 1, 1, TIMED),
              (IN_STATE, 1, 5 * S, OFF), (IN_STATE, 1, 4 * S, COUNTED), (IN_STATE, 1, S, TIMED))
    Path("probed.asl").write_text(PROBED)
    (found,) = advice(run.write(), "--properties", "probed.asl")
    assert (found["severity"], found["evidence"]) == (approx(0.5), "100")


@pytest.mark.parametrize("library, seconds, wall_seconds, user_seconds, need", [
    ("libmpi.so.40", 1, 5, 10, "mpi"), ("libmpi.so.40", 0.4, 10, 10, None),
    ("libmpi.so.40", 0.1, 10, 8, "mpi"),
    ("libgomp.so.1", 1, 5, 10, "openmp"), ("libgomp.so.1", 0.4, 5, 8, None),
    ("libgomp.so.1", 0.4, 10, 10, "openmp")])
def test_samples_tell_which_timers_are_worth_a_run(app, library, seconds, wall_seconds,
                                                   user_seconds, need):
    """Two threads share the 10 s of CPU time."""
    run = Run(app, wall_seconds=wall_seconds, user_seconds=user_seconds).computing("in_c", 5)
    run.records.append(fmt.record(fmt.MODULE, 2, f"/lib/{library}", "ef", 0, 0))
    run.cell(1, run.add(fmt.RAW_FRAME, run.frame("in_c"), 2, 64), 0, fmt.TIME, 9, int(seconds * S))
    result = json.loads(memwhere("advise", "--format", "json", run.write()).stdout)
    assert result["findings"] == []
    assert {it["needs"][0] for it in result["untested"]} == {need} - {None}
    totals = report("profile")
    assert [totals[key] for key in ("mpi_library_seconds", "openmp_library_seconds",
                                    "openmp_idle_seconds")] == (
        [seconds, None, None] if "mpi" in library else [None, seconds, 2 * wall_seconds - 10])
