"""A crash in libdwarf. Which damage causes one depends on its version, so a stand-in crashes."""

import signal

import pytest
from harness import MEMWHERE, execute, one_line_error, record


@pytest.fixture
def report_with_crash(program):
    if "libdwarf" not in execute("ldd", MEMWHERE).stdout:
        pytest.skip("libdwarf is linked statically")
    record(program("hazard_processes.c"), "changes_directory")

    def run(function, *flags, status):
        stand_in = program("hazard_libdwarf.c", "-shared", f"-DFUNCTION={function}", *flags)
        return execute("prlimit", "--core=0", MEMWHERE, "report", "profile",
                       env={"LD_PRELOAD": str(stand_in)}, status=status)

    return run


def test_crash_in_reading_names_the_file(report_with_crash, program):
    for crash in [("dwarf_next_cu_header_d",), ("dwarf_get_loclist_c", "-DABORTS")]:
        one_line_error(report_with_crash(*crash, status=1), "is damaged", "strip -g",
                       str(program("hazard_processes.c")))


def test_later_crash_is_not_blamed_on_the_file(report_with_crash):
    assert report_with_crash("dwarf_srclines_b", status=-signal.SIGSEGV).stderr == ""
