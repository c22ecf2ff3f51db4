#!/usr/bin/python3
"""How often each example's property is the top finding, how often it is found in the twin, and how
much faster the twin is without memwhere. It needs `make examples` and a quiet machine."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PLANTED = {
    "column_walk": "StridedAccess",
    "loop_order": "StridedAccess",
    "array_of_structs": "ColdFields",
    "power_of_two": "CacheConflict",
    "random_gather": "RandomAccess",
    "linked_list": "PointerChasing",
    "many_sweeps": "BandwidthBound",
    "mpi_one_slow_table": "UnevenStall",
    "false_sharing": "FalseSharing",
    "true_sharing": "TrueSharing",
    "small_pages": "TlbPressure",
    "scratch_buffer": "FaultChurn",
    "temporary_vector": "AllocationChurn",
    "serial_init": "SerialFirstTouch",
    "other_half": "RemoteAccess",
    "omp_triangle": "LoadImbalance",
    "omp_barrier": "BarrierWait",
    "omp_critical": "LockContention",
    "omp_serial": "SerialTime",
    "omp_inner_loop": "SmallRegions",
    "mpi_whole_array": "ExcessiveMpiTime",
    "mpi_late_send": "LateSender",
    "mpi_barrier": "WaitAtCollective",
    "mpi_single_values": "ManySmallMessages",
    "mpi_busy_rank": "OverloadedRank",
}
TUNED = "well_tuned"
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2"]
LEAST_SHARE_ON_TOP = 0.9


def run(build: Path, example: str, version: str, *tool: str | Path) -> bytes:
    is_mpi = example.startswith("mpi_")
    threads = {} if is_mpi else {"OMP_NUM_THREADS": "2", "OMP_PROC_BIND": "spread"}
    return subprocess.check_output(
        [*(MPIRUN if is_mpi else []), *tool, build / "examples" / example, version],
        env={**os.environ, **threads})


def properties_of(build: Path, example: str, version: str) -> list[str]:
    timers = {"mpi": ["--mpi"], "omp": ["--openmp"]}.get(example.split("_")[0], [])
    with tempfile.TemporaryDirectory() as scratch:
        profile = Path(scratch) / "profile"
        run(build, example, version, build / "memwhere", "run", "-q", *timers, "-o", profile)
        return [finding["property"] for finding in json.loads(subprocess.check_output(
            [build / "memwhere", "advise", "--format", "json", profile]))["findings"]]


def speed_up(build: Path, example: str) -> float:
    start = time.perf_counter()
    slow = run(build, example, "slow")
    middle = time.perf_counter()
    if run(build, example, "fixed") != slow:
        raise SystemExit(f"{example} and its twin print different results")
    return (middle - start) / (time.perf_counter() - middle)


def passes(build: Path, example: str, runs: int) -> bool:
    if example == TUNED:
        found = sum(bool(properties_of(build, example, "fixed")) for _ in range(runs))
        print(f"{example:19} a finding in {found} of {runs}")
        return not found

    planted = PLANTED[example]
    if planted == "RemoteAccess" and not Path("/sys/devices/system/node/node1").exists():
        print(f"{example:19} {planted:18} skipped: it needs two NUMA nodes")
        return True
    tops = [(properties_of(build, example, "slow") or ["nothing"])[0] for _ in range(runs)]
    in_twin = sum(planted in properties_of(build, example, "fixed") for _ in range(runs))
    gain = statistics.median(speed_up(build, example) for _ in range(runs))
    others = ", ".join(sorted(set(tops) - {planted}))
    print(f"{example:19} {planted:18} top in {tops.count(planted)} of {runs}; in the twin "
          f"{in_twin}; the twin is {gain:.2f}x as fast{others and '; else ' + others}", flush=True)
    return tops.count(planted) >= LEAST_SHARE_ON_TOP * runs and not in_twin and gain > 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--only", action="append", choices=[*PLANTED, TUNED], metavar="EXAMPLE")
    parser.add_argument("build", type=Path, help="the build directory")
    options = parser.parse_args()
    results = [passes(options.build.resolve(), example, options.runs)
               for example in options.only or [*PLANTED, TUNED]]
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
