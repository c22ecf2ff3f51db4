"""The permissions of what the offline commands write, and what --no-source omits."""

import errno
import gzip
import os
import shutil
import stat
import struct
import subprocess
import zlib
from pathlib import Path

import perfdata as perf
import pytest
from harness import (BUILD, MEMWHERE, MPIRUN, PROGRAMS, compile_program, execute, memwhere, record,
                     report)
from synthetic import write_process
from tracefile import ENTER, EXIT, chunk, items, mark, write_traced

REPORT_FORMATS = ["text", "json", "csv", "html", "folded", "pprof", "callgrind"]
WRITERS = {
    "merge": ["merge", "job"],
    "import": ["import", "perf.data"],
    "advise": ["advise", "job"],
    "chrome": ["report", "--format", "chrome", "traced"],
    **{name: ["report", "--format", name, "job"] for name in REPORT_FORMATS},
}
ACL_ATTRIBUTE = "system.posix_acl_access"
OTHER_ID = 4242
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="changing a file's owner needs root")


@pytest.fixture
def inputs():
    write_process("job/main.mwp", [("/secret/input.dat", 5, 200)], command="./app secret")
    write_traced("traced/main", [mark(0), chunk(0, items([(ENTER, 1, 1), (EXIT, 2, 1)]), 9)])
    Path("perf.data").write_bytes(perf.perf_data(
        [perf.mapping(0x10000, 4096, "/secret/input.dat"), perf.sample(0x10000)]))


def get_mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def assert_owner_only(directory):
    paths = [Path(directory), *Path(directory).rglob("*")]
    assert len(paths) > 2 and [path for path in paths if get_mode(path) & 0o077] == []


@pytest.mark.parametrize("writer", WRITERS)
def test_new_file_is_owner_only_and_replaced_file_keeps_its_mode(inputs, writer):
    memwhere(*WRITERS[writer], "-o", "out", umask=0)
    assert get_mode("out") == 0o600
    os.symlink("out", "link")
    for mode, name in ((0o664, "out"), (0o400, "out"), (0o640, "link")):
        os.chmod("out", mode)
        inode = os.stat("out").st_ino
        memwhere(*WRITERS[writer], "-o", name, umask=0o022)
        assert get_mode("out") == mode and os.stat("out").st_ino != inode


@pytest.mark.parametrize("writer", ["merge", "chrome"])
def test_temporary_file_is_owner_only(inputs, writer):
    """SIGXFSZ kills the command at its first write, which leaves the temporary file."""
    Path("out").write_text("old")
    execute("sh", "-c", 'ulimit -c 0; ulimit -f 0; exec "$@"', "-", MEMWHERE, *WRITERS[writer],
            "-o", "out", umask=0, status=None)
    (temporary,) = Path().glob("out.*")
    assert get_mode(temporary) == 0o600 and Path("out").read_text() == "old"


@needs_root
@pytest.mark.parametrize("launcher, expected", [
    ([], (OTHER_ID, OTHER_ID, 0o660)),
    (["setpriv", "--bounding-set=-chown", f"--groups={OTHER_ID}"], (0, OTHER_ID, 0o660)),
    (["setpriv", "--bounding-set=-chown", "--clear-groups"], (0, os.getegid(), 0o600))],
    ids=["root", "member of the group", "not a member"])
def test_replaced_file_keeps_its_group_or_loses_the_group_permissions(inputs, launcher, expected):
    Path("out").touch()
    os.chown("out", OTHER_ID, OTHER_ID)
    os.chmod("out", 0o660)
    execute(*launcher, MEMWHERE, "merge", "-o", "out", "job")
    assert (os.stat("out").st_uid, os.stat("out").st_gid, get_mode("out")) == expected


def grant_read_access(path, attribute):
    """Sets the ACL u::rw,u:OTHER_ID:r,g::-,m::r,o::-, and returns its encoding."""
    entries = [(0x01, 6, -1), (0x02, 4, OTHER_ID), (0x04, 0, -1), (0x10, 4, -1), (0x20, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(path, attribute, acl)
    except OSError as error:
        if error.errno not in (errno.ENOTSUP, errno.EINVAL):
            raise
        pytest.skip("the file system does not support this ACL")
    return acl


def test_replaced_file_keeps_its_acl(inputs):
    Path("out").touch()
    acl = grant_read_access("out", ACL_ATTRIBUTE)
    memwhere("merge", "-o", "out", "job")
    assert os.getxattr("out", ACL_ATTRIBUTE) == acl


def test_replaced_file_does_not_inherit_the_default_acl(inputs):
    Path("out").touch()
    os.chmod("out", 0o640)
    grant_read_access(".", "system.posix_acl_default")
    memwhere("merge", "-o", "out", "job")
    assert ACL_ATTRIBUTE not in os.listxattr("out") and get_mode("out") == 0o640


def test_otf2_archive_is_owner_only(inputs):
    memwhere("report", "--format", "otf2", "-o", "archive", "traced", umask=0)
    assert_owner_only("archive")


def test_results_of_refine_are_owner_only(program):
    memwhere("refine", "--budget", "5", "-o", "out", program("processes.c"), "work", 0.1, umask=0,
             stdin=subprocess.DEVNULL)
    paths = [*Path("out").glob("*.filter"), *Path("out").glob("run-1/.names-*")]
    assert get_mode("out") == 0o700 and len(paths) >= 3
    assert {get_mode(path) for path in paths} == {0o600}


def render_all_formats(database):
    outputs = [memwhere("advise", "--format", "json", database).stdout.encode()]
    for name in REPORT_FORMATS:
        memwhere("report", "--format", name, "-o", "rendered", database)
        data = Path("rendered").read_bytes()
        outputs.append(gzip.decompress(data) if name == "pprof" else data)
    return b"".join(outputs)


@pytest.mark.parametrize("route", ["directory", "database", "kept names", "copy", "memwhere-mpi"])
def test_no_source_omits_arguments_and_source_text(route):
    shutil.copy(PROGRAMS / "work.h", ".")
    Path("app.c").write_text((PROGRAMS / "processes.c").read_text().replace("@work", "secret"))
    compile_program(Path("app.c").resolve(), "app")
    record("sh", "-c", "./app work 0.15 secret; true", "secret")
    memwhere("merge", "-o", "full.mwdb", "profile")
    full = render_all_formats("full.mwdb")
    assert b"0.15 secret" in full and b"/* secret */" in full
    if route == "kept names":
        report("profile")
    if route in ("kept names", "copy"):
        os.unlink("app")
    tool = [*MPIRUN, BUILD / "memwhere-mpi"] if route == "memwhere-mpi" else [MEMWHERE]
    execute(*tool, "merge", "--no-source", "-o", "bare.mwdb",
            "full.mwdb" if route == "database" else "profile")
    assert b"secret" not in render_all_formats("bare.mwdb") + inflate_database("bare.mwdb")
    result, expected = report("bare.mwdb"), report("full.mwdb")
    assert result["command"] == "./app"
    assert result["variables"][0]["name"] == expected["variables"][0]["name"]


def inflate_database(path):
    """Returns the records of all chunks, including those that no report shows."""
    data, offset, records = Path(path).read_bytes(), 16, b""
    while offset < len(data):
        *_, packed_size = struct.unpack_from("<5I", data, offset)
        offset += 20 + packed_size
        records += zlib.decompressobj().decompress(data[offset - packed_size:offset])
    assert records
    return records


@pytest.mark.parametrize("writer", ["merge", "import"])
def test_no_source_omits_the_paths_of_mapped_files(inputs, writer):
    memwhere(*WRITERS[writer], "-o", "full.mwdb")
    assert b"/secret/input.dat" in inflate_database("full.mwdb")
    memwhere(*WRITERS[writer], "--no-source", "-o", "bare.mwdb")
    records = inflate_database("bare.mwdb")
    assert b"secret" not in records and b"input.dat" not in records
    assert report("bare.mwdb")["variables"][0]["name"].startswith("[file ")
    memwhere("merge", "--no-source", "-o", "again.mwdb", "bare.mwdb")
    assert Path("again.mwdb").read_bytes() == Path("bare.mwdb").read_bytes()
