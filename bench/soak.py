#!/usr/bin/env python3
"""Runs commands under memwhere again and again, with mixed settings, and compares each run with
an unprofiled one. Exits 1 after any hang, crash, changed output or fault of the profiler's.

The file has one shell command a line, which must print the same each time. A line that starts
with "set-up:" runs once beforehand, in a directory that the others find as $SOAK_FILES.
$SOAK_SOURCES is the directory of the file. A command after "weight N:" runs N times as often.
"""

import argparse
import concurrent.futures
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

HANG_SECONDS = 120
SET_UP_PREFIX = "set-up:"
WEIGHT_PREFIX = re.compile(r"weight (\d+): *")

Outcome = tuple[int | None, bytes, bytes]


def outcome_of(prefix: list[str], command: str) -> Outcome:
    """The status is None after a hang."""
    with tempfile.TemporaryDirectory() as directory, subprocess.Popen(
            [*prefix, "sh", "-c", command], cwd=directory, stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True) as process:
        try:
            stdout, stderr = process.communicate(timeout=HANG_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return None, b"", b""
    return process.returncode, stdout, stderr


def trouble_in_run(memwhere: str, command: str, expected: Outcome, seed: int) -> str | None:
    generator = random.Random(seed)
    probes: list[list[str]] = [[], [], [], [], ["--probe", "*"], ["--count", "*", "--control"]]
    settings = ["--clock", generator.choice(["auto", "perf", "posix"]),
                "--rate", generator.choice(["250", "5000", "20000"]), *generator.choice(probes)]
    with tempfile.TemporaryDirectory() as profile:
        actual = outcome_of([memwhere, "run", "-q", "-o", profile, *settings], command)
        report = subprocess.run([memwhere, "report", "--format", "json", profile],
                                capture_output=True, check=False)
    if actual != expected:
        return f"{' '.join(settings)} {command}: {actual!r:.300} for {expected!r:.300}"
    if report.returncode != 0 or b"fault in memwhere" in report.stdout:
        return f"{' '.join(settings)} {command}: a fault in memwhere {report.stderr!r:.300}"
    return None


def build_schedule(lines: list[str]) -> list[str]:
    """Returns every command once, followed by the repetitions that their weights ask for."""
    commands, repetitions = [], []
    for line in lines:
        prefix = WEIGHT_PREFIX.match(line)
        commands.append(line[prefix.end():] if prefix else line)
        repetitions += commands[-1:] * (int(prefix[1]) - 1 if prefix else 0)
    return commands + repetitions


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10000)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("memwhere", type=Path, help="the memwhere command")
    parser.add_argument("commands", type=Path)
    options = parser.parse_args()

    lines = options.commands.read_text(encoding="utf-8-sig").splitlines()
    commands = build_schedule([line for line in lines
                               if line.strip() and not line.startswith(("#", SET_UP_PREFIX))])
    files = tempfile.TemporaryDirectory()
    os.environ.update(SOAK_FILES=files.name, SOAK_SOURCES=str(options.commands.resolve().parent))
    for line in lines:
        if line.startswith(SET_UP_PREFIX):
            subprocess.run(line.removeprefix(SET_UP_PREFIX), shell=True, cwd=files.name,
                           check=True)
    expected = {command: outcome_of([], command) for command in set(commands)}
    for command, outcome in expected.items():
        if outcome[0] != 0:
            sys.exit(f"{command} fails without memwhere: {outcome!r:.600}")
    memwhere = str(options.memwhere.resolve())

    def run(number: int) -> str | None:
        command = commands[number % len(commands)]
        return trouble_in_run(memwhere, command, expected[command], number)

    troubles = 0
    with concurrent.futures.ThreadPoolExecutor(options.jobs) as pool:
        for trouble in filter(None, pool.map(run, range(options.runs))):
            troubles += 1
            print(trouble, flush=True)
    files.cleanup()
    print(f"{options.runs} runs of {len(expected)} commands, {troubles} with trouble")
    return 1 if troubles else 0


if __name__ == "__main__":
    sys.exit(main())
