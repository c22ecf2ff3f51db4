#!/usr/bin/python3
"""Prints the nanoseconds and bytes that tracing adds to a timed call. Usage: tracing.py MEMWHERE"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "tests/programs/traced.c"
CALLS = 20_000_000
REPEATS = 5
OPTIONS: list[list[str]] = [[], ["--probe", "t_leaf"], ["--probe", "t_leaf", "--trace"]]
# The program's mode, and how many threads make the calls in it.
MODES = {"exit": 1, "threads": 6}


def run_once(memwhere: str, options: list[str], command: list[str]) -> tuple[float, int]:
    """The seconds of a run, and the bytes of its trace."""
    with tempfile.TemporaryDirectory() as output:
        start = time.perf_counter()
        subprocess.run([memwhere, "run", "-q", "-o", output, *options, *command], check=True)
        seconds = time.perf_counter() - start
        return seconds, sum(path.stat().st_size for path in Path(output).glob("*.mwt"))


def main(memwhere: str) -> None:
    with tempfile.TemporaryDirectory() as directory:
        program = f"{directory}/traced"
        subprocess.run(["gcc", "-O2", "-D_GNU_SOURCE", "-pthread", SOURCE, "-o", program],
                       check=True)
        for mode, threads in MODES.items():
            command = [program, mode, str(CALLS // threads)]
            for options in OPTIONS:
                seconds, size = min(run_once(memwhere, options, command) for _ in range(REPEATS))
                print(f"{threads} threads {' '.join(options):24} {seconds * 1e9 / CALLS:6.1f} ns"
                      f" {size / CALLS:4.1f} bytes a call")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
