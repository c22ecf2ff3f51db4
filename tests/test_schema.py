"""The JSON of report and diff against its schema, and the schema against the manual."""

import json
import re
from pathlib import Path

import perfdata as perf
import pytest
from harness import BUILD, TESTS, memwhere, record, report
from jsonschema import Draft202012Validator
from synthetic import write_process

DOCS = TESTS.parent / "docs"
SCHEMA = json.loads((DOCS / "memwhere.schema.json").read_text())
VALIDATOR = Draft202012Validator(SCHEMA)
GROUPINGS = ["variable", "field", "line", "function", "path", "site", "thread", "rank", "probe",
             "mpi", "region"]


def diff(*inputs):
    return json.loads(memwhere("diff", "--format", "json", *inputs).stdout)


def objects_in(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, (dict, list)):
        for part in value.values() if isinstance(value, dict) else value:
            yield from objects_in(part)


@pytest.fixture
def ranks():
    for rank in range(3):
        write_process(f"ranks/rank-{rank}.mwp", [("grid", rank + 1, 150)], pid=rank + 1,
                      rank=rank, ranks=4)
    return "ranks"


def test_schema_is_valid():
    Draft202012Validator.check_schema(SCHEMA)


@pytest.mark.parametrize("example", ["array_of_structs", "false_sharing", "scratch_buffer"])
def test_real_reports(example, ranks):
    record(BUILD / "examples" / example, env={"OMP_NUM_THREADS": "2"})
    for grouping in GROUPINGS:
        VALIDATOR.validate(report("profile", "--by", grouping, "--top", 3))
    VALIDATOR.validate(diff("profile", ranks))


def test_synthetic_and_empty_reports(ranks):
    record("true")
    assert report(ranks)["variables"][0]["rank_spread"]
    for grouping in GROUPINGS:
        VALIDATOR.validate(report(ranks, "--by", grouping))
        VALIDATOR.validate(report("profile", "--by", grouping))
    VALIDATOR.validate(diff(ranks, ranks))


def test_imported_report():
    Path("perf.data").write_bytes(perf.perf_data([perf.sample(8)]))
    memwhere("import", "-o", "imported.mwdb", "perf.data")
    VALIDATOR.validate(report("imported.mwdb", "--by", "thread"))


def test_no_object_takes_an_unknown_key(ranks):
    for document in report(ranks, "--by", "rank", "--top", 1), diff(ranks, ranks):
        for part in list(objects_in(document)):
            part["surprise"] = "x"
            assert not VALIDATOR.is_valid(document), part
            del part["surprise"]


def test_manual_names_every_key():
    text = (DOCS / "json.md").read_text()
    text += "".join((DOCS / page).read_text() for page in set(re.findall(r"\((\w+\.md)", text)))
    keys = {key for part in objects_in(SCHEMA) for key in part.get("properties", {})}
    assert {key for key in keys if f"`{key}`" not in text} == set()
