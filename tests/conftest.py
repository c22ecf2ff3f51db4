import fcntl
import functools
import itertools

import pytest

pytest.register_assert_rewrite("harness")

from harness import MEMWHERE, compile_program, execute, record, report  # noqa: E402
from sysfs_trees import write_tree  # noqa: E402

pytest_plugins = ["skip_policy"]

CANNOT_INTERCEPT = 77
# These need threads to run at once, or judge waits or latencies. The others run two at a time.
NEED_THE_MACHINE = {"test_examples", "test_hardware", "test_mpi_calls", "test_names", "test_pages",
                    "test_refine", "test_regions", "test_run", "test_search", "test_sharing",
                    "test_stall", "test_tutorial", "test_workers"}


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.module.__name__ in NEED_THE_MACHINE)


@pytest.fixture(scope="module", autouse=True)
def share_of_the_machine(request):
    with open(__file__) as lock:
        is_alone = request.module.__name__ in NEED_THE_MACHINE
        fcntl.flock(lock, fcntl.LOCK_EX if is_alone else fcntl.LOCK_SH)
        yield


@pytest.fixture(autouse=True)
def in_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("COLUMNS", raising=False)


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """Builds a source of tests/programs, once for each set of flags."""
    numbers = itertools.count()
    root = tmp_path_factory.mktemp("programs")

    @functools.cache
    def build(source, *flags, compiler="gcc"):
        directory = root / str(next(numbers))
        directory.mkdir()
        name = source.split(".")[0] + (".so" if "-shared" in flags else "")
        return compile_program(source, directory / name, *flags, compiler=compiler)

    return build


@pytest.fixture(scope="session")
def has_perf(tmp_path_factory):
    directory = tmp_path_factory.mktemp("perf") / "profile"
    record("true", clock="perf", output=directory)
    return report(directory)["clock"] == "perf"


@pytest.fixture(params=["perf", "posix"])
def clock(request, has_perf):
    if request.param == "perf" and not has_perf:
        pytest.skip("this machine refuses perf_event_open")
    return request.param


@pytest.fixture
def on_machine(program):
    kernel = program("kernel.c")
    if execute(kernel, "--", "true", status=None).returncode == CANNOT_INTERCEPT:
        pytest.skip("this kernel does not let a process answer another's system calls")

    def run(tree, settings, *arguments, **options):
        return execute(kernel, *settings, "--", MEMWHERE, *arguments,
                       env={"MEMWHERE_SYSFS": str(write_tree(tree))}, **options)

    return run
