"""Each export, read by its real reader, has the figures of the JSON report."""

import csv
import io
import os
import pty
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import perfdata as perf
import pytest
from harness import MEMWHERE, PROGRAMS, execute, line_of, memwhere, one_line_error, record, report
from synthetic import write_process

MAPPINGS = [("slow", 3, 150), ("slower", 1, 200), ("hot", 5, 2)]
# As they are, and as they are exported.
AWKWARD = {"a;b": "a;b", "two\nlines": "two?lines", 'say "x", y': 'say "x", y', "(1)": "(1)",
           "(2) f(int)<T>": "(2) f(int)<T>", "\x1b[2J\r": "?[2J?", "ends 12": "ends 12",
           "表": "表"}


def tool(name, *places):
    path = shutil.which(name) or next((place for place in places if Path(place).exists()), None)
    return path or pytest.skip(f"{name} is not installed; see scripts/install-deps --tests")


def export(source, form, *options):
    memwhere("report", "--format", form, "-o", form, *options, source)
    return form


def pprof(path, *options):
    return execute(tool("go"), "tool", "pprof", "-unit=us", "-nodefraction=0", *options, path,
                   env={"HOME": os.getcwd()}).stdout


def read_pprof(path):
    rows = re.findall(r"^ *\S+ +\S+% +\S+% +([\d.]+)\S* +\S+%  (.*)$", pprof(path, "-top"), re.M)
    return {name: float(value) for value, name in rows}


def callgrind(path, *options):
    result = execute(tool("callgrind_annotate"), "--threshold=100", "--show=stall",
                     "--show-percs=no", "--inclusive=yes", *options, Path(path).resolve(),
                     cwd=PROGRAMS)
    assert result.stderr == "" and "No information" not in result.stdout
    return result.stdout


def read_callgrind(path):
    rows = re.findall(r"^ *([\d,]+) +[^: ]+:(.*)$", callgrind(path, "--auto=no"), re.M)
    return {name: int(value.replace(",", "")) for value, name in rows}


def read_folded(path):
    script = tool("flamegraph.pl", "/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
    result = execute(tool("perl"), script, "--minwidth", 0, path)
    assert result.stderr == ""
    frames = {}
    for title in ElementTree.fromstring(result.stdout).iterfind(".//{*}title"):
        name, value = re.fullmatch(r"(.*) \(([\d,]+) samples.*", title.text).groups()
        frames[name] = frames.get(name, 0) + int(value.replace(",", ""))
    return frames


READERS = {"pprof": read_pprof, "callgrind": read_callgrind, "folded": read_folded}


@pytest.fixture(params=READERS)
def frames(request):
    """The seconds of stall in and under each frame, as the format's reader has them."""
    def read(source, *options):
        found = READERS[request.param](export(source, request.param, *options))
        return {name: value / 1e6 for name, value in found.items()}

    read.format = request.param
    return read


def variables(found):
    return {name[1:-1]: seconds for name, seconds in found.items()
            if name.startswith("[") and seconds > 1e-3}


def table(source, *options):
    text = memwhere("report", "--format", "csv", *options, source).stdout
    return list(csv.DictReader(io.StringIO(text), strict=True))


@pytest.fixture(scope="module")
def real(program, tmp_path_factory):
    directory = tmp_path_factory.mktemp("real") / "profile"
    record(program("paths.c", "-fopenmp"), "shared_wrapper", output=directory)
    return directory


@pytest.mark.parametrize("options, expected", [
    ([], {"slow": 3, "slower": 1}), (["--top", 1], {"slow": 3}),
    (["--variable", "slower"], {"slower": 1})])
def test_variables_are_frames(frames, options, expected):
    found = frames(write_process("known.mwp", MAPPINGS), *options)
    assert variables(found) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("options", [[], ["--under", "follow"], ["--wrapper", "wrapper"]])
def test_stacks_agree_with_the_json(frames, real, options):
    found, result = frames(real, *options), report(real, *options)
    assert found["main"] == pytest.approx(result["stall_seconds"], abs=0.02)
    assert found["follow"] == pytest.approx(report(real, "--under", "follow")["stall_seconds"],
                                            abs=1e-4)
    for variable in result["variables"]:
        assert found.get(f"[{variable['name']}]", 0) == pytest.approx(variable["stall_seconds"],
                                                                      abs=1e-4)


def test_awkward_names_stay_frames(frames):
    found = frames(write_process("awkward.mwp", [(name, 1, 150) for name in AWKWARD],
                                 command="./app\nevents: none"))
    # flamegraph.pl itself turns angle brackets round.
    changes = str.maketrans(";<>", ":()") if frames.format == "folded" else {}
    names = [name.translate(changes) for name in AWKWARD.values()]
    assert variables(found) == pytest.approx(dict.fromkeys(names, 1), rel=1e-4)


def test_readers_find_the_line(real):
    assert f"work.h:{line_of('work.h', 'follow')}" in pprof(export(real, "pprof"), "-top", "-lines")
    assert re.search(r"node = node->next;.*\n *[\d,]+ +=> \?\?\?:\[",
                     callgrind(export(real, "callgrind")))


def test_pprof_has_cpu_time_and_a_label_for_the_variable():
    path = export(write_process("known.mwp", MAPPINGS), "pprof")
    assert "for 5000000us, 55.56% of 9000000us total" in pprof(
        path, "-top", "-sample_index=cpu", "-tagfocus=variable=hot")


def test_folded_follows_the_sort():
    result = memwhere("report", "--format", "folded", "--sort", "latency", "--variable", "slower",
                      write_process("known.mwp", MAPPINGS))
    assert result.stdout == f"app+0x1002;[slower] {200 * 10**6}\n"


@pytest.mark.parametrize("grouping", ["variable", "field", "line", "function", "path", "site",
                                      "thread", "rank"])
def test_csv_has_the_cells_of_the_json(real, grouping):
    options = "--by", grouping, "--top", 2
    expected = report(real, *options)["variables" if grouping == "variable" else "rows"]
    rows = table(real, *options)
    assert len(rows) == len(expected) > 0
    for row, source in zip(rows, expected):
        for column, cell in row.items():
            outer, _, inner = column.partition(".")
            value = (source[outer] or {}).get(inner) if inner else source.get(outer)
            assert cell == "" if value is None else type(value)(cell.lstrip("'")) == value
    assert all(column.partition(".")[0] in expected[0] for column in rows[0])


def test_csv_cells_stay_text_and_are_no_formulas():
    formulas = {name: "'" + name for name in ("=1+1", "+1", "-1", "@SUM(A1)", " =1", "\uff1d1")}
    names = {**AWKWARD, **formulas, "\t=2": "' =2", "\r=3": "?=3", "a;=1": "a;'=1"}
    rows = table(write_process("awkward.mwp", [(name, 1, 150) for name in names]))
    assert sorted(row["name"] for row in rows) == sorted(names.values())


def test_profile_without_samples_exports_nothing():
    source = write_process("empty.mwp", [])
    assert table(source) == table(source, "--by", "line") == []
    assert Path(export(source, "folded")).read_text() == ""
    assert read_pprof(export(source, "pprof")) == {}


def test_binary_is_refused_on_a_terminal():
    ours, terminal = pty.openpty()
    result = subprocess.run(
        [MEMWHERE, "report", "--format", "pprof", write_process("known.mwp", MAPPINGS)],
        stdout=terminal, stderr=subprocess.PIPE, text=True, timeout=60)
    os.close(ours)
    os.close(terminal)
    assert result.returncode == 2 and "-o FILE" in result.stderr


def test_stack_formats_take_no_grouping():
    result = memwhere("report", "--format", "folded", "--by", "rank", "any", status=2)
    one_line_error(result, "--by")


def test_import_is_weighed_by_its_samples_and_cannot_be_compared():
    hit = perf.record(9, perf.words(0x1000, perf.task(), 8, 0x10268100142))
    Path("perf.data").write_bytes(
        perf.perf_data([perf.mapping(0, 4096, "data"), hit, hit], perf.MEMORY ^ perf.WEIGHT))
    memwhere("import", "-o", "in.mwdb", "perf.data")
    assert Path(export("in.mwdb", "folded")).read_text().endswith(";[data] 2\n")
    assert table("in.mwdb")[0]["stall_seconds"] == ""
    one_line_error(memwhere("diff", "in.mwdb", "in.mwdb", status=1), "in.mwdb", "import")
