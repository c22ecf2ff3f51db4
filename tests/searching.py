"""Runs a search of tests/programs/searched.c for as long as it takes to get somewhere."""

import json
import subprocess
import time
from pathlib import Path

from harness import PROGRAMS

PROPERTIES = ["--properties", PROGRAMS / "searched.asl"]


def start(*command):
    return subprocess.Popen([str(word) for word in command], text=True, stdin=subprocess.DEVNULL,
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def commands():
    """Those that the job has been sent, such as "mpi on", without the looks."""
    files = sorted(Path("job/.control/commands").glob("*"), key=lambda path: int(path.name))
    texts = [" ".join(path.read_text().split()[1:]) for path in files]
    return [text for text in texts if text not in ("status", "flush")]


def await_commands(process, *starts):
    """Until commands that start with these have been sent, in this order."""
    deadline = time.monotonic() + 120
    while True:
        sent = iter(commands())
        if all(any(text.startswith(start) for text in sent) for start in starts):
            return
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline, commands()
        time.sleep(0.02)


def finish(process, *starts, linger=0):
    """Lets the program end once those commands have been sent. Returns the JSON, and stderr."""
    try:
        await_commands(process, *starts)
        time.sleep(linger)
    finally:
        Path("stop").touch()
    out, errors = process.communicate(timeout=120)
    assert process.returncode == 0, errors
    return json.loads(out), errors


def steps(result):
    return [(step["step"], step["property"] or step["measure"]) for step in result["path"]]


def finding(result, name):
    (found,) = [finding for finding in result["findings"] if finding["property"] == name]
    return found
