"""`memwhere merge`, and finding the binaries and sources."""

import os
import random
import shutil
from pathlib import Path

import pytest
from harness import (PROGRAMS, allocated_at, comes_from, compile_program, execute, label_of,
                     memwhere, one_line_error, record, report)
from synthetic import write_process

WORK = label_of("processes.c", "work")
NO_COPIES = {"MEMWHERE_COPY_LIMIT": "0"}


def merge(output, *arguments):
    memwhere("merge", "-o", output, *arguments)
    return Path(output).read_bytes()


def random_ranks(generator, count):
    return [write_process(f"job/rank-{rank}.mwp",
                          [(f"file{number}", generator.randint(1, 9), generator.choice([2, 150]),
                            generator.randint(1, 1 << 40), generator.randint(0, 3))
                           for number in generator.sample(range(12), 5)],
                          pid=100 + rank, rank=rank, ranks=count) for rank in range(count)]


@pytest.mark.parametrize("seed", range(5))
def test_any_order_and_grouping_gives_the_same_bytes(seed):
    generator = random.Random(seed)
    parts = random_ranks(generator, 8)
    whole = merge("whole.mwdb", "job")
    while len(parts) > 1:
        generator.shuffle(parts)
        count, output = generator.randint(2, 3), f"part{len(parts)}.mwdb"
        merge(output, "-j", generator.randint(1, 4), *parts[:count])
        parts = [output, *parts[count:]]
    assert Path(parts[0]).read_bytes() == whole


def test_process_counts_once_however_often_it_is_given():
    files = random_ranks(random.Random(0), 3)
    whole = merge("whole.mwdb", "job")
    merge("part.mwdb", *files[:2])
    assert merge("again.mwdb", files[0], "part.mwdb", "job", "whole.mwdb", "whole.mwdb") == whole


def test_databases_that_partly_overlap_are_refused():
    files = random_ranks(random.Random(0), 3)
    merge("first.mwdb", *files[:2])
    merge("last.mwdb", *files[1:])
    result = memwhere("merge", "-o", "both.mwdb", "first.mwdb", "last.mwdb", status=1)
    one_line_error(result, "last.mwdb", "some of its processes")
    assert not Path("both.mwdb").exists()


def test_real_ranks_merge_to_the_same_bytes(program):
    for rank in range(2):
        record(program("objects.c"), "two_statics", env={"PMI_RANK": str(rank), "PMI_SIZE": "2"})
        merge(f"{rank}.mwdb", f"profile/rank-{rank}.mwp")
    assert merge("tree.mwdb", "1.mwdb", "0.mwdb") == merge("flat.mwdb", "profile")


@pytest.fixture
def own_build():
    """A profile of a program whose only binary and source the test may change."""
    shutil.copytree(PROGRAMS, "source")
    compile_program(Path("source/processes.c").resolve(), "app", "-Wl,--build-id")
    record("./app", "work", env=NO_COPIES)


@pytest.mark.parametrize("grouping", ["variable", "line", "thread"])
def test_database_needs_neither_binary_nor_source(own_build, grouping):
    before = report("profile", "--by", grouping)
    merge("app.mwdb", "profile")
    shutil.rmtree("source")
    Path("app").unlink()
    assert report("app.mwdb", "--by", grouping) == before
    assert "malloc(BIG)" in allocated_at(before, WORK)["site"]["source"]


def test_no_source_leaves_the_text_out(own_build):
    merge("bare.mwdb", "--no-source", "profile")
    assert allocated_at(report("bare.mwdb"), WORK)["site"]["source"] is None


def test_source_that_was_edited_is_not_quoted(own_build):
    source = Path("source/processes.c")
    source.write_text("\n\n" + source.read_text())
    assert allocated_at(report("profile"), WORK)["site"]["source"] == "(edited since the build)"


def test_source_that_moved_and_has_windows_line_ends(own_build):
    before = allocated_at(report("profile"), WORK)["site"]["source"]
    Path("source").rename("moved")
    source = Path("moved/processes.c")
    source.write_bytes(b"\xef\xbb\xbf" + source.read_bytes().replace(b"\n", b"\r\n"))
    result = report("profile", "--source-map", f"{Path('source').resolve()}=moved")
    assert allocated_at(result, WORK)["site"]["source"] == before


@pytest.mark.parametrize("flags", [("-Wl,--build-id",), ("-Wl,--build-id=none",)])
def test_rebuilt_binary_without_a_copy_gives_no_names(flags):
    compile_program("processes.c", "app", *flags)
    record("./app", "work", env=NO_COPIES)
    assert comes_from(report("profile/main.mwp")["variables"][0], WORK)
    compile_program("objects.c", "app", *flags)
    result = report("profile")
    assert result["variables"][0]["name"].startswith("app+0x")
    assert "objects.c" not in str(result) and "rebuilt" in result["warnings"][0]


@pytest.mark.parametrize("place", ["elsewhere/renamed", "elsewhere/deep/er/app",
                                   "elsewhere{cwd}/app"])
def test_moved_binary_is_found_through_the_binary_path(own_build, place):
    target = Path(place.format(cwd=Path.cwd()))
    target.parent.mkdir(parents=True)
    Path("app").rename(target)
    assert "--binary-path" in report("profile")["warnings"][0]
    assert comes_from(report("profile", "--binary-path", "elsewhere")["variables"][0], WORK)


def test_copy_of_a_binary_without_a_build_id_must_keep_its_time():
    os.utime(compile_program("processes.c", "app", "-Wl,--build-id=none"), (2e9, 2e9))
    record("./app", "work", env=NO_COPIES)
    Path("elsewhere").mkdir()
    shutil.copy("app", "elsewhere/app")
    Path("app").rename("kept")
    assert "cp -p" in report("profile", "--binary-path", "elsewhere")["warnings"][0]
    shutil.copy2("kept", "elsewhere/renamed")
    assert comes_from(report("profile", "--binary-path", "elsewhere")["variables"][0], WORK)


def test_binary_without_debug_information_gives_symbols(own_build):
    execute("strip", "--strip-debug", "app")
    variable = report("profile")["variables"][0]
    assert variable["site"]["function"].startswith("work_for") and variable["site"]["line"] is None
    assert variable["accesses"][0]["function"].startswith("follow")


def test_stripped_binary_still_gives_one_variable_and_function(own_build):
    execute("strip", "app")
    variable = report("profile")["variables"][0]
    assert variable["name"].startswith("app+0x") and variable["share"] > 0.8
    assert variable["accesses"][0]["share"] > 0.8


def test_loss_counters_of_a_later_version_are_skipped():
    for name, losses in ("now", []), ("later", [0] * 40 + [7]):
        write_process(f"{name}/main.mwp", [("table", 5, 200)], page_faults=9, losses=losses)
    assert report("later") == report("now")
