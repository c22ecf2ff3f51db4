#!/usr/bin/env python3
"""Compares memwhere's stall and latency with answers that a program measures itself.

A phase's true stall is its CPU time on huge data less its time on cache-resident data.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

STALLING = ["chase", "blocks", "gather", "indexed", "scatter", "stride", "stream", "scan"]
INNOCENT = ["hot", "front"]
CHASE_BYTES = [16 << 10, 128 << 10, 1 << 20, 4 << 20, 32 << 20, 128 << 20, 512 << 20]

Report = dict[str, Any]


def output_of(command: list[str]) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def profile(memwhere: str, clock: str, command: list[str]) -> tuple[list[float], Report]:
    """Returns the numbers that the program printed, and the report of its measured parts."""
    with tempfile.TemporaryDirectory() as scratch:
        directory = str(Path(scratch) / "profile")
        printed = output_of([memwhere, "run", "-q", "--clock", clock, "-o", directory, *command])
        report = output_of([memwhere, "report", "--under", "measured", "--format", "json",
                            directory])
    return [float(word) for word in printed.split()], json.loads(report)


def variables_of(report: Report, phase: str) -> list[Report]:
    return [variable for variable in report["variables"]
            if any(frame["function"] == phase for frame in variable["allocation_path"])]


def stall_of(report: Report, phase: str) -> float:
    return sum(float(variable["stall_seconds"]) for variable in variables_of(report, phase))


def verdict(what: str, figure: str, target: str, passed: bool) -> bool:
    print(f"{what:<44}{figure:>14}   {target:<22}{'ok' if passed else 'MISSED'}")
    return passed


def check_shares(memwhere: str, phases: str, clock: str) -> list[bool]:
    small = [float(word) for word in output_of([phases, "small", *STALLING]).split()]
    huge, report = profile(memwhere, clock, [phases, "huge", *STALLING, *INNOCENT])
    truth = {phase: max(huge[i] - small[i], 0) for i, phase in enumerate(STALLING)}
    true_total, total = sum(truth.values()), report["stall_seconds"]

    print(f"{'phase':<10}{'true stall':>12}{'reported':>12}{'true share':>12}{'reported':>12}")
    error = 1 - sum(stall_of(report, phase) for phase in STALLING) / total
    for phase, seconds in truth.items():
        found = stall_of(report, phase)
        error += abs(found / total - seconds / true_total)
        print(f"{phase:<10}{seconds:>10.2f} s{found:>10.2f} s"
              f"{seconds / true_total:>12.3f}{found / total:>12.3f}")

    excess = total / true_total - 1
    hot = stall_of(report, "hot") / total
    dram = variables_of(report, "front")[0]["levels"]["dram"]
    return [
        verdict("half the summed error of the shares", f"{error / 2:.3f}", "at most 0.10",
                error / 2 <= 0.10),
        verdict("total stall against the truth", f"{excess:+.1%}", "within 20%",
                abs(excess) <= 0.2),
        verdict("share of a hot array in L1", f"{hot:.1%}", "under 3%", hot < 0.03),
        verdict("DRAM for a loop over a huge array's front", f"{dram:.1%}", "under 10%",
                dram < 0.1),
    ]


def check_latency(memwhere: str, phases: str, clock: str, size: int) -> bool:
    (steps, seconds), report = profile(memwhere, clock, [phases, "latency", str(size)])
    own = seconds / steps * 1e9
    found = variables_of(report, "latency")[0]["latency_ns"]
    return verdict(f"latency at {size >> 10:,} KiB, own clock {own:.1f} ns", f"{found:.1f} ns",
                   "within 25% or 5 ns", abs(found - own) <= max(5, own / 4))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("memwhere", help="the memwhere command")
    parser.add_argument("phases", help="bench/phases.c, built with -O2 -g")
    parser.add_argument("--clock", action="append", choices=["perf", "posix"])
    options = parser.parse_args()

    results: list[bool] = []
    for clock in options.clock or ["perf", "posix"]:
        print(f"\n== {clock} clock")
        results += check_shares(options.memwhere, options.phases, clock)
        results += [check_latency(options.memwhere, options.phases, clock, size)
                    for size in CHASE_BYTES]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
