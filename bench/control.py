#!/usr/bin/env python3
"""Times `memwhere ctl` from its start until all ranks of one node have answered.

Usage: bench/control.py MEMWHERE [RANKS]

The second node is a UTS namespace, in which ctl cannot wake the poller and so must wait for it.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time

ROUNDS = 20
IDLE_SECONDS = 1.0
ELSEWHERE = ["unshare", "--uts",
             *([] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"]),
             "sh", "-c", 'hostname elsewhere && exec "$@"', "sh"]


def seconds_of(command: list[str], is_idle: bool) -> float:
    time.sleep(IDLE_SECONDS * (1 + random.random()) if is_idle else 0)
    start = time.monotonic()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - start


def measure(memwhere: str, count: int, place: str, prefix: list[str]) -> None:
    with tempfile.TemporaryDirectory() as directory:
        ranks = [subprocess.Popen([*prefix, memwhere, "run", "--control", "-o", directory, "cat"],
                                  env={**os.environ, "PMI_RANK": str(rank), "PMI_SIZE": str(count)},
                                  stdin=subprocess.PIPE) for rank in range(count)]
        for is_idle in (True, False):
            times = [seconds_of([memwhere, "ctl", directory, "pause"], is_idle)
                     for _ in range(ROUNDS)]
            print(f"{place:14}{'after silence' if is_idle else 'in a row':15}"
                  f"median {statistics.median(times):.3f} s   worst {max(times):.3f} s")
        for process in ranks:
            process.communicate()


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    count = int(sys.argv[2]) if len(sys.argv) == 3 else 8
    measure(sys.argv[1], count, "same node", [])
    measure(sys.argv[1], count, "another node", ELSEWHERE)


if __name__ == "__main__":
    main()
