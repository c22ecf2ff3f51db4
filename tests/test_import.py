"""`memwhere import`, on recordings from real hardware and on files made around known samples."""

import csv
import os
import re
import shutil
import struct
from pathlib import Path

import perfdata as perf
import pytest
from harness import BIG, BUILD, execute, memwhere, named, one_line_error, report

WITH_MEMORY = {"skylake-sp-loads-weight-struct": 2.0, "ivybridge-ep-loads": 2.6,
               "ivybridge-ls-a": 2.3}
WITHOUT_MEMORY = {"sandybridge-throttle": (14980, 0), "haswell-lost-samples": (191, 2),
                  "raptorlake-hybrid": (7, 0)}
# Bits of perf_mem_data_src.
LOAD_HIT, L3_BIT, REM_CCE1, REM_CCE2, REMOTE = 0x42, 1 << 11, 1 << 15, 1 << 16, 1 << 37
INTEL, AMD = "GenuineIntel,6,151,2", "AuthenticAMD,25,17,1"


@pytest.fixture
def recordings():
    if not os.environ.get("MEMWHERE_RECORDINGS"):
        pytest.skip("MEMWHERE_RECORDINGS does not name a directory of recordings")
    return Path(os.environ["MEMWHERE_RECORDINGS"])


def table(path):
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


def imported(data, *options):
    Path("perf.data").write_bytes(data)
    memwhere("import", *options, "-o", "out.mwdb", "perf.data")
    return report("out.mwdb")


def level_in(decoding):
    """From the words that perf prints."""
    level = re.search(r"LVL ([^|]*)", decoding)[1]
    for words, name in [("N/A", None), ("same node", "l3"), ("Remote", "remote"), ("RAM", "dram"),
                        ("PMEM", "dram"), ("L3 miss", "dram"), ("L3", "l3"), ("L2", "l2")]:
        if words in level:
            return name
    return "l1"


def only_level(variable):
    return next((name for name, share in variable["levels"].items() if share == 1), None)


@pytest.mark.parametrize("name", WITH_MEMORY)
def test_recording_agrees_with_perf_sample_for_sample(recordings, name):
    path, expected = recordings / f"{name}.perf.data", table(recordings / f"{name}.expected.tsv")
    parsed = execute(BUILD / "tests/tools/perf_samples", path).stdout.splitlines()
    assert [line.split("\t") for line in parsed] == [list(row.values())[:6] for row in expected]

    result = imported(path.read_bytes())
    variables = [*result["variables"], *report("out.mwdb", "--variable", "[unknown]")["variables"]]
    assert (result["access_source"], result["access_samples"]) == ("pebs", len(expected))
    assert result["stall_seconds"] is None and result["complete"]
    assert sum(variable["share"] for variable in variables) == pytest.approx(1)

    def total(figure):
        return sum(figure(each) * each["access_samples"] for each in variables
                   if each["access_samples"])

    cycles = total(lambda each: each["latency_ns"]) * WITH_MEMORY[name]
    assert cycles == pytest.approx(sum(int(row["weight"]) for row in expected), rel=1e-3)
    decodings = [row["perf_6.1_decoding"] for row in expected]
    for level in ("l1", "l2", "l3", "dram", "remote"):
        assert total(lambda each: each["levels"][level]) == pytest.approx(
            [level_in(decoding) for decoding in decodings].count(level))
    for key, words in (("locked_share", "LCK Yes"), ("tlb_miss_share", "TLB L2 miss")):
        assert total(lambda each: each[key]) == pytest.approx(
            sum(words in decoding for decoding in decodings))
    assert named(result, "[kernel]")["access_samples"] == sum(
        row["ip"].startswith("ffff") for row in expected)


@pytest.mark.parametrize("name", WITHOUT_MEMORY)
def test_recording_without_memory_samples_is_refused(recordings, name):
    path = recordings / f"{name}.perf.data"
    parsed = execute(BUILD / "tests/tools/perf_samples", path)
    assert (parsed.stdout.count("\n"), parsed.stderr.count("\n")) == WITHOUT_MEMORY[name]
    one_line_error(memwhere("import", "-o", "out.mwdb", path, status=1), name, "perf mem record")
    assert not os.listdir()


def test_data_source_vectors(recordings):
    rows = table(recordings / "data-src-vectors.tsv")
    records = [perf.mapping(i << 20, 4096, row["data_src"])
               + perf.sample(i << 20, source=int(row["data_src"], 16))
               for i, row in enumerate(rows, 1)]
    found = {each["name"]: each for each in imported(perf.perf_data(records))["variables"]}
    for row in rows:
        decoding, variable = row["perf_6.1_decoding"], found.get(row["data_src"])
        assert (variable is None) == ("OP N/A" in decoding), row["meaning"]
        if variable:
            assert only_level(variable) == level_in(decoding), row["meaning"]
            assert variable["hitm_share"] == ("HitM" in decoding), row["meaning"]
            assert (variable["latency_ns"] is None) == ("OP STORE" in decoding), row["meaning"]


def import_data_source(source, cpu=INTEL, config=0):
    records = [perf.mapping(0, 4096, "data"), perf.sample(8, source=source)]
    data = perf.perf_data(records, features={perf.CPUID: perf.string(cpu)}, config=config)
    return named(imported(data), "data")


def test_every_level_number():
    # L2's miss buffer (5) and the fill buffer (12) count under l1.
    expected = [None, "l1", "l2", "l3", "l3", "l1", "l3", "l1", "dram", "dram", "dram", "l3", "l1",
                "dram", "dram", None]
    records = [perf.mapping(number << 20, 4096, f"level{number}")
               + perf.sample(number << 20 | 8, source=LOAD_HIT | number << 33)
               for number in range(16)]
    result = imported(perf.perf_data(records))
    assert [only_level(named(result, f"level{number}")) for number in range(16)] == expected


@pytest.mark.parametrize("cpu, level_bits, expected", [
    pytest.param(AMD, L3_BIT | REM_CCE1, "l3", id="Zen 3 on Linux 6.1, this node"),
    pytest.param("", L3_BIT | REM_CCE1, "l3", id="the same without a CPU id"),
    pytest.param(AMD, REM_CCE1, "l3", id="Zen 4 on Linux 6.1, near complex"),
    pytest.param(AMD, REM_CCE2, "remote", id="Zen on Linux 6.1, another node"),
    pytest.param(INTEL, REM_CCE1, "remote", id="Intel on Linux 4.4"),
    pytest.param(INTEL, L3_BIT | REM_CCE1 | REMOTE | 3 << 33, "remote", id="Diamond Rapids")])
def test_caches_of_other_cores_without_hops(cpu, level_bits, expected):
    assert only_level(import_data_source(LOAD_HIT | level_bits, cpu)) == expected


@pytest.mark.parametrize("config, is_store", [(0x5d0, False), (0x6d0, True), (0x1cd, False),
                                              (0x2cd, True)])
def test_direction_comes_from_the_event(config, is_store):
    variable = import_data_source(perf.DRAM_LOAD, config=config)
    assert variable["access_samples"] == 1 and (variable["latency_ns"] is None) == is_store


def test_weight_struct_gives_the_latency_of_the_access(recordings):
    rows = table(recordings / "alderlake-loads.tsv")
    records = [perf.sample(int(row["addr"], 16), int(row["var1_dw"]) | int(row["var2_w"]) << 32,
                           int(row["data_src"], 16), int(row["ip"], 16), perf.KERNEL)
               for row in rows]
    layout = perf.MEMORY ^ perf.WEIGHT ^ perf.WEIGHT_STRUCT
    kernel = named(imported(perf.perf_data(records, layout), "--ghz", 1), "[kernel]")
    assert kernel["latency_ns"] == pytest.approx(sum(int(row["var1_dw"]) for row in rows) / 10)


def ibs_variable(data2, data3, capabilities=0xbff, cpu="AuthenticAMD,25,17,1"):
    raw = struct.pack("<2I", 68, capabilities) + perf.words(0, 0x1000, 0, data2, data3, 8, 0, 0)
    records = [perf.mapping(0, 4096, "data"), perf.record(9, perf.words(perf.task()) + raw)]
    result = imported(perf.perf_data(records, perf.TID | perf.RAW, "ibs_op",
                                     {perf.CPUID: perf.string(cpu)}))
    assert result["access_source"] == "ibs"
    return named(result, "data")


def test_ibs_register_vectors(recordings):
    rows = table(recordings / "ibs-register-vectors.tsv")
    # A store's source is noise: the third has missed L2 and says no more, and the fourth has hit.
    for row, level in zip(rows, ["dram", "l3", None, "l1"], strict=True):
        variable = ibs_variable(int(row["op_data2"], 16), int(row["op_data3"], 16),
                                0x3ff if "before" in row["cpu"] else 0xbff)
        assert only_level(variable) == level
        is_load = row["load"] == "1"
        assert variable["latency_ns"] == (int(row["dc_miss_lat"]) / 2 if is_load else None)


def test_ibs_errata():
    missed = 1 | 1 << 7 | 1 << 17 | 1 << 20 | 100 << 32
    joined_a_miss, milan, rome = 1 << 16, "AuthenticAMD,25,1,1", "AuthenticAMD,23,49,0"
    assert only_level(ibs_variable(3, missed | joined_a_miss, 0x3ff, rome)) == "dram"
    assert only_level(ibs_variable(3, missed | joined_a_miss, 0x3ff, milan)) == "l1"
    assert ibs_variable(2, missed, 0x3ff, rome)["hitm_share"] == 1
    assert ibs_variable(2, missed, 0x3ff, milan)["hitm_share"] == 0
    assert only_level(ibs_variable(3 | 1 << 4, missed)) == "remote"


@pytest.mark.parametrize("data2, capabilities", [(1, 0x3ff), (6, 0x3ff), (4, 0xbff), (0xc7, 0xbff)])
def test_reserved_ibs_source_has_no_level(data2, capabilities):
    missed = 1 | 1 << 7 | 1 << 17 | 1 << 20 | 100 << 32
    assert set(ibs_variable(data2, missed, capabilities)["levels"].values()) == {None}


def test_ibs_latency_includes_the_tlb_refill():
    page_walk = 1 | 1 << 2 | 1 << 3 | 1 << 17 | 300 << 48
    assert ibs_variable(0, page_walk)["latency_ns"] == 300 / 2
    assert ibs_variable(3, page_walk | 1 << 7 | 1 << 20 | 100 << 32)["latency_ns"] == 400 / 2


def test_ibs_record_from_zen4(recordings):
    layout = perf.IP | perf.TID | perf.TIME | perf.ID | perf.CPU | perf.RAW
    data = perf.perf_data([(recordings / "zen4-ibs-raw-record.bin").read_bytes()], layout, "ibs_op")
    kernel = named(imported(data), "[kernel]")
    assert (kernel["latency_ns"], only_level(kernel)) == (476 / 2, "dram")


@pytest.mark.parametrize("midr", ["0x00000000410fd0c0", "0x00000000480fd010"])
def test_spe_records(recordings, midr):
    trace = ((recordings / "spe-two-records.bin").read_bytes()
             + (recordings / "spe-user-load.bin").read_bytes() + b"\x01")
    records = [perf.mapping(0xaaaae65dda43, 1, "data"), perf.spe_trace(trace)]
    result = imported(perf.perf_data(records, perf.IP, features={perf.CPUID: perf.string(midr)}))
    assert (result["access_source"], result["access_samples"]) == ("spe", 2)
    assert [(each["name"], each["latency_ns"], only_level(each))
            for each in result["variables"]] == [("[kernel]", 6, "l1"), ("data", 4, "l1")]


def test_loss_that_perf_reports_twice_counts_once():
    records = [perf.sample(8), perf.record(2, perf.words(0, 70)), perf.record(13, perf.words(70))]
    assert imported(perf.perf_data(records))["lost_samples"] == 70


def test_recording_without_weights_has_no_latency():
    hit = perf.record(9, perf.words(0x1000, perf.task(), 8, 0x10268100142))
    data = perf.perf_data([perf.mapping(0, 4096, "data"), hit], perf.MEMORY ^ perf.WEIGHT)
    assert named(imported(data), "data")["latency_ns"] is None


def test_power_is_named():
    data = perf.perf_data([perf.sample(8)], features={perf.ARCH: perf.string("ppc64le")})
    assert imported(data)["access_source"] == "power"


def test_mappings_follow_time_and_fork():
    records = [perf.mapping(0, 3 << 12, "old"), perf.fork(perf.PID, 43),
               perf.mapping(1 << 12, 1 << 12, "new"),
               *[perf.sample(page << 12) for page in range(4)], perf.sample(1 << 12, pid=43)]
    result = imported(perf.perf_data(records))
    assert [(each["name"], each["access_samples"]) for each in result["variables"]] == [
        ("old", 3), ("new", 1)]
    assert (result["processes"], result["unknown_share"]) == (2, 0.2)


@pytest.mark.parametrize("known_by, is_same_build", [
    ("build-id", True), ("another build-id", False),
    ("inode", True), ("another inode", False), ("inode of a later file", False)])
def test_statics_and_code_resolve_where_the_binary_is_at_hand(program, known_by, is_same_build):
    build_id = bytes(range(20))
    style = f"0x{build_id.hex()}" if "build-id" in known_by else "none"
    binary = Path(shutil.copy2(program("objects.c", f"-Wl,--build-id={style}"), "app")).resolve()
    if "later" in known_by:
        os.utime(binary, (4e9, 4e9))
    identity = {"build_id": build_id if is_same_build else bytes(20)} if style != "none" else {
        "inode": binary.stat().st_ino + ("another" in known_by)}
    symbols = {line.split()[-1]: int(line.split()[0], 16)
               for line in execute("nm", "--defined-only", binary).stdout.splitlines()}
    base = 0x5500000000
    table_at = base + symbols["first_table"]
    code = symbols["by_malloc"] & ~0xfff
    records = [perf.mapping(base + code, 0x1000, str(binary), code, True, **identity),
               perf.mapping(table_at, BIG, "//anon"),
               perf.sample(table_at + BIG // 2, ip=base + symbols["by_malloc"])]
    (variable,) = imported(perf.perf_data(records))["variables"]
    if is_same_build:
        assert (variable["name"], variable["kind"]) == ("first_table", "static")
        assert variable["accesses"][0]["function"] == "by_malloc"
    else:
        assert variable["kind"] == "mapping" and variable["accesses"][0]["file"] is None


def test_recording_that_was_cut_short_gives_its_intact_part():
    data = perf.perf_data([perf.sample(8)] * 100)
    result = imported(data[:len(data) // 2])
    assert not result["complete"] and 30 < result["access_samples"] < 60


@pytest.mark.parametrize("data, words", [
    (b"", "not a perf.data"), (b"PERFILE2" + perf.words(16), "pipe"), (b"2ELIFREP", "big-endian"),
    (perf.perf_data([perf.sample(8)], features={perf.COMPRESSED: b""}), "compressed"),
    (b"PERFILE2" + perf.words(104), "damaged")], ids=lambda value: str(value)[:12])
def test_other_layouts_are_refused_by_name(data, words):
    Path("perf.data").write_bytes(data)
    one_line_error(memwhere("import", "-o", "out", "perf.data", status=1), "perf.data", words)
