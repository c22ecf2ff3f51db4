"""Runs a program with and without memwhere and compares the two. All hazard tests use this."""

import functools
import os
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import MEMWHERE, comes_from, label_of, report

# A scenario ends with this status, and prints why, where the machine cannot set it up.
UNSUPPORTED = 77
HANG_SECONDS = 20


def outcome(command, preload=""):
    """All that a user sees of a run in an empty directory."""
    environment = {**os.environ, "LD_PRELOAD": preload} if preload else None
    with tempfile.TemporaryDirectory(dir=".") as directory, subprocess.Popen(
            [str(word) for word in command], cwd=directory, env=environment, text=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            errors="replace", start_new_session=True) as process:
        try:
            stdout, stderr = process.communicate(timeout=HANG_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            pytest.fail(f"hangs: {command}", pytrace=False)
        files = {str(path.relative_to(directory)): path.is_file() and path.read_bytes()
                 for path in Path(directory).rglob("*")}
    return {"status": process.returncode, "stdout": stdout, "stderr": stderr, "files": files}


unprofiled = functools.cache(outcome)


def under_memwhere(clock):
    return (MEMWHERE, "run", "-q", "--clock", clock, "--rate", 5000, "-o",
            Path("profile").resolve())


def same_behaviour(clock, *command, status=0, preload="", launcher=()):
    expected = unprofiled((*launcher, *command), preload)
    if expected["status"] == UNSUPPORTED:
        pytest.skip(expected["stdout"].strip())
    assert expected["status"] == status, f"fails even without memwhere: {expected}"
    actual = outcome((*launcher, *under_memwhere(clock), *command), preload)
    assert actual == expected, f"changed by memwhere: {actual!r:.600} for {expected!r:.600}"


def survives(clock, *command, **options):
    """The report of a run that behaved, which may lack samples, but not by our own fault."""
    same_behaviour(clock, *command, **options)
    result = report("profile")
    assert not [text for text in result["warnings"] if "fault in memwhere" in text]
    return result


def unharmed(clock, *command, **options):
    """The report of a run that behaved, was sampled, and lost nothing."""
    result = survives(clock, *command, **options)
    assert result["complete"] and result["lost_samples"] == 0, result["warnings"]
    assert result["time_samples"] > 0
    return result


def sampled(result, source, mark="work"):
    """The variable that is allocated at a mark, and in which samples must have fallen."""
    label = label_of(source, mark)
    variable = max((each for each in result["variables"] if comes_from(each, label)),
                   key=lambda each: each["time_samples"])
    assert variable["time_samples"] > 0, f"no sample fell in {label}"
    return variable


@pytest.mark.parametrize("effect", ["echo", "echo >&2", "touch file", "exit 1"])
def test_comparison_notices_each_kind_of_change(effect):
    with pytest.raises(AssertionError, match="changed by memwhere"):
        same_behaviour("posix", "sh", "-c", f'if [ -n "$MEMWHERE_RATE" ]; then {effect}; fi')
