#!/usr/bin/python3
"""Times `memwhere advise` on the database of a job that is made up from the given processes' files.
It needs `make test-programs`."""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

PER_RANK = """PROPERTY Busy(Rank r) {
    CONDITION: r.stall_seconds > AVG(s.stall_seconds WHERE s IN Rank);
    CONFIDENCE: 1; SEVERITY: r.stall_seconds / cpu_seconds; }"""


def seconds(*command: object) -> float:
    start = time.perf_counter()
    subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--ranks", type=int, default=10000)
    options = parser.parse_args()
    memwhere = options.build.resolve() / "memwhere"
    with tempfile.TemporaryDirectory() as scratch:
        job, database, own = (Path(scratch, name) for name in ("job", "job.mwdb", "own.asl"))
        seconds(options.build / "bench/ranks", "make", job, options.ranks, *options.files)
        seconds(memwhere, "merge", "-o", database, job)
        own.write_text(PER_RANK)
        cases: dict[str, list[str]] = {"the catalogue": [],
                                       "with each rank": [f"--properties={own}"]}
        for label, more in cases.items():
            times = [seconds(memwhere, "advise", *more, database) for _ in range(5)]
            print(f"{label}: {statistics.median(times):.2f} s "
                  f"({min(times):.2f} to {max(times):.2f})")


if __name__ == "__main__":
    main()
