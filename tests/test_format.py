"""Stored files: as docs/format.md has them, and when they are damaged."""

import json
import random
import resource
from pathlib import Path

import mwformat as fmt
import pytest
from harness import memwhere, one_line_error, record, report
from synthetic import mapping_records, process_record, write_process

MAPPINGS = [(f"file{number}", number + 1, 150) for number in range(6)]


def test_runtime_writes_what_the_specification_says(program):
    record(program("processes.c"), "work")
    samples = 0
    for kind, fields in fmt.records(Path("profile/main.mwp").read_bytes()):
        if kind == fmt.RAW_CELL:
            _, _, _, metric, count = (fields.number() for _ in range(5))
            samples += count if metric == fmt.TIME else 0
    assert kind == fmt.END and samples == report("profile")["time_samples"] > 0


def test_unknown_records_and_fields_are_skipped():
    records = [process_record(), fmt.record(99, 1, "later"),
               fmt.record(fmt.MODULE, 1, "app", "", 0, 0, 12345, "a later field"),
               *mapping_records(1, "data", 2, 150), fmt.record(fmt.END)]
    Path("later.mwp").write_bytes(fmt.process_file([records]))
    result = report("later.mwp")
    assert result["complete"] and result["time_samples"] == 500


def test_newer_format_says_so():
    Path("new.mwp").write_bytes(fmt.process_file([[process_record()]], version=2))
    one_line_error(memwhere("report", "new.mwp", status=1), "new.mwp", "version 2", "upgrade")


@pytest.mark.parametrize("kind", ["process", "database"])
def test_damage_never_gives_a_wrong_figure(kind):
    whole = write_process("whole.mwp", MAPPINGS)
    truth = {variable["name"]: variable["cpu_seconds"] for variable in report(whole)["variables"]}
    if kind == "database":
        memwhere("merge", "-o", "whole.mwdb", whole)
        whole = "whole.mwdb"
    generator, outcomes = random.Random(1), set()

    for trial in range(120):
        data = bytearray(Path(whole).read_bytes())
        at = generator.randrange(len(data))
        if trial % 2:
            del data[at:]
        else:
            data[at] ^= 1 << generator.randrange(8)
        Path("damaged").write_bytes(data)
        result = memwhere("report", "--format", "json", "damaged", status=None)
        outcomes.add(result.returncode)
        if result.returncode:
            one_line_error(result, "damaged")
            continue
        part = json.loads(result.stdout)
        assert not part["complete"]
        assert all(truth[each["name"]] == each["cpu_seconds"] for each in part["variables"])
    assert outcomes == ({0, 1} if kind == "process" else {1})


def test_one_bad_rank_is_named_and_left_out():
    for rank in range(3):
        write_process(f"job/rank-{rank}.mwp", MAPPINGS, pid=rank, rank=rank, ranks=3)
    Path("job/rank-1.mwp").write_bytes(b"\0" * 100)
    assert "rank-1.mwp" in memwhere("merge", "-o", "job.mwdb", "job").stderr
    result = report("job.mwdb")
    assert (result["complete"], result["ranks"]) == (False, 2)


def too_deep():
    return [fmt.record(fmt.RAW_FRAME, number + 1, number, 0, 0) for number in range(2000)]


@pytest.mark.parametrize("chunks, words", [
    ([[bytes(1 << 20)]], "size limit"),
    ([[fmt.record(99, "x" * 60000)]] * 2000, "inflates beyond the limit"),
    ([too_deep()], "malformed")], ids=["chunk", "inflation", "depth"])
def test_input_past_a_limit_is_refused_in_little_memory(chunks, words):
    Path("big.mwp").write_bytes(fmt.process_file([[process_record()], *chunks]))
    result = memwhere("report", "--format", "json", "big.mwp",
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (256 << 20,) * 2))
    assert words in result.stderr and not json.loads(result.stdout)["complete"]


def test_profile_holds_neither_environment_nor_memory():
    secret = "hunter2-of-the-environment"
    script = "read line; i=0; while [ $i -lt 100000 ]; do i=$((i+1)); copy=$line$SECRET; done"
    record("sh", "-c", script, env={"SECRET": secret}, input="swordfish-of-the-input\n")
    memwhere("merge", "-o", "all.mwdb", "profile")
    for path in ("profile/main.mwp", "all.mwdb"):
        stored = b"".join(fields.data for _, fields in fmt.records(Path(path).read_bytes()))
        assert b"read line" in stored and b"hunter2" not in stored and b"swordfish" not in stored
